"""The problems of --full for MIL-kink: each gains test bags that are unlike its training bags."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState

from conformance import draws
from conformance.problems import ONE_CHANGE, Case, Problem
from conformance.protocol import Array


def _sizes(rng: RandomState, training_sizes: Array) -> Array:
    """Fewer or more bags than in training, of up to twice the size."""
    bags = len(training_sizes)
    fewer = draws.count(rng, 1, bags - 1)
    more = bags + draws.count(rng, 1, bags)
    alike = np.resize(rng.permutation(training_sizes), rng.choice([fewer, more]))
    return np.asarray(rng.randint(1, 2 * alike + 2))


def _rows(rng: RandomState, X: Array, count: int) -> Array:
    """Training rows, all moved by the difference of two, and a few of zeros.

    So they suit X at any scale, reach beyond its range, and are whole if it is.
    """
    other = X[rng.choice(np.flatnonzero((X[0] != X).any(axis=1)))]
    rows = X[rng.randint(len(X), size=count)] + rng.choice([-1, 1]) * (other - X[0])
    return np.asarray(np.where(rng.rand(count, 1) < 0.02, 0.0, rows))


def with_test_bags(rng: RandomState, p: Problem) -> Problem:
    while True:
        sizes = _sizes(rng, p["sizes"])
        X_test = _rows(rng, p["X"], sizes.sum())
        if {*sizes} != {*p["sizes"]} and (X_test.mean(axis=0) != p["X"].mean(axis=0)).any():
            before_X = {name: value for name, value in p.items() if name != "X"}
            return before_X | {"sizes_test": sizes, "X_test": X_test, "X": p["X"]}


def extended(cases: list[Case], seed: int = 0) -> Iterator[Case]:
    for number, (family, training) in enumerate(cases):
        p = with_test_bags(draws.stream(seed, "test bags", number), training)
        yield Case(family, p)
        if family == ONE_CHANGE:  # the same model, asked about other bags
            p = p | {"X_test": p["X_test"][::-1]}
            yield Case(family, p)
            yield Case(family, p | {"sizes_test": p["sizes_test"][::-1]})
