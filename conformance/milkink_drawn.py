"""Problems for a port of MIL-kink that are drawn at random, across all that users bring.

The classes overlap, so that the bias is a kink, and a wrong training score moves it.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import RandomState

import milkink
from conformance import draws
from conformance.milkink_cases import bags, dimensions, our_normal, problem
from conformance.problems import Case, Problem, by_size
from conformance.protocol import Array

_PROBLEMS = 200
_MOST_KINKS = 5000  # so that a port may try each
_MOST_NUMBERS = 50_000  # in X
_HARD_KINKS = 70_000  # more than a 16-bit counter holds


def _one_witness(rng: RandomState, sizes: Array, y: Array) -> Array:
    """One row, anywhere in its bag, stands out in most positive bags and some negative ones."""
    signal: Array = rng.normal(size=sizes.sum()) + 0.3 * np.repeat(y, sizes)
    places = [rng.randint(sizes), np.zeros_like(sizes), sizes - 1]
    place = np.choose(rng.choice(3, len(y), p=[0.8, 0.1, 0.1]), places)
    has_witness = rng.rand(len(y)) < np.where(y > 0, 0.8, 0.3)
    witnesses = (np.cumsum(sizes) - sizes + place)[has_witness]
    signal[witnesses] = rng.uniform(4, 10, len(witnesses))
    return signal / 2


def _many_witnesses(rng: RandomState, sizes: Array, y: Array) -> Array:
    """Whole bags lean towards their class."""
    centres = rng.uniform(0.1, 0.8) * y + 0.5 * rng.normal(size=len(y))
    signal: Array = np.repeat(centres, sizes) + 0.7 * rng.normal(size=sizes.sum())
    return signal


def _sizes(rng: RandomState, rows: int) -> Array:
    """Bags of up to about that many rows in all, alike in size or among many small ones."""
    largest = draws.count(rng, 1, rows // 4)
    smallest = rng.choice([1, largest // 2 + 1, largest], p=[0.6, 0.3, 0.1])
    alike = rng.randint(smallest, largest + 1, draws.count(rng, 4, rows // largest))
    small = rng.randint(1, 4, rng.choice([0, rng.randint(rows // 10)], p=[0.7, 0.3]))
    return rng.permutation(np.append(alike, small))


def _draw(rng: RandomState) -> Problem:
    features = draws.count(rng, 1, 200)
    sizes = _sizes(rng, _MOST_NUMBERS // max(features, 3))
    y = draws.labels(rng, len(sizes))
    signal = (_one_witness if rng.rand() < 0.5 else _many_witnesses)(rng, sizes, y)
    X = draws.recorded(rng, draws.correlated(rng, signal, features))
    X = X + rng.choice([0, 1, 30]) * rng.randint(-3, 4, features)
    M = rng.choice([1e6, draws.between(rng, 0.001, 1e6)])
    return problem(X.round(3), sizes, y, M, rng.randint(1, 3))


def _overlaps(p: Problem) -> bool:
    try:
        w = our_normal(p)
    except ValueError:  # the barycenters coincide
        return False
    alpha, beta = milkink.kinks(bags(p), p["y"], w, formulation=p["formulation"])
    return not milkink.solve(alpha, beta).separable


def cases(seed: int) -> Iterator[Case]:
    drawn = (_draw(draws.stream(seed, "milkink", number)) for number in itertools.count())
    kept = (p for p in drawn if dimensions(p)["kinks"] <= _MOST_KINKS and _overlaps(p))
    return (Case(draws.DRAWN, p) for p in itertools.islice(kept, _PROBLEMS))


# The problems of --hard, in each of which over 65,536 kinks lie among the other class's.


def _many_bags(rng: RandomState) -> Problem:
    """Each class has that many kinks, in either formulation."""
    y = rng.permutation(np.repeat([-1.0, 1], [2 * _HARD_KINKS, _HARD_KINKS]))
    sizes = rng.randint(1, 3, len(y))
    X = _many_witnesses(rng, sizes, y)[:, None] + 3
    return problem(X.round(6), sizes, y, M=2)


def _equal_kinks(rng: RandomState) -> Problem:
    """A feature that is a small count, so that one kink occurs that often."""
    y = rng.permutation(np.repeat([-1.0, 1], [2 * _HARD_KINKS, _HARD_KINKS]))
    X = rng.binomial(3, np.where(y > 0, 0.3, 0.15))[:, None]
    return problem(X.astype(float), np.ones(len(y), dtype=int), y, M=50)


def _large_negative_bags(rng: RandomState) -> Problem:
    """Formulation 1 has a kink for each of their rows."""
    y = rng.permutation(np.resize([-1.0, 1], 80))
    sizes = np.where(y < 0, rng.randint(2000, 6000, 80), rng.randint(1, 10, 80))
    X = draws.correlated(rng, _many_witnesses(rng, sizes, y), 2) + 3
    return problem(X.round(4), sizes, y, M=0.5)


def hard_cases() -> list[Case]:
    families: list[tuple[str, Callable[[RandomState], Problem], int]] = [
        ("many bags", _many_bags, 1),
        ("many bags", _many_bags, 2),
        ("many equal kinks", _equal_kinks, 2),
        ("large negative bags", _large_negative_bags, 1),
    ]
    return by_size(
        Case(name, draw(draws.stream(formulation, name)) | {"formulation": formulation})
        for name, draw, formulation in families
    )
