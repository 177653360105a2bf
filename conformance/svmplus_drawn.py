"""Problems for a port of SVM+ that are drawn at random, across all that users bring."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import RandomState

from conformance import draws, svmplus_judge
from conformance.problems import Case, Problem
from conformance.protocol import Array
from conformance.svmplus_cases import Draw
from conformance.svmplus_fair import is_fair, variance


def _kernel(rng: RandomState, A: Array, side: str) -> Problem:
    """The degree keeps the kernel's values within reason, and the width suits the data."""
    squared_length = (A**2).sum(axis=1).mean()
    highest_degree = int(np.clip(np.log(3000) / np.log(2 + squared_length), 1, 6))
    spread = A.var(axis=0).sum() or 1
    return {
        f"kernel_{side}": int(rng.randint(3)),
        f"degree_{side}": int(rng.randint(1, highest_degree + 1)),
        f"gamma_{side}": draws.between(rng, 0.1 / spread, 10 / spread),
    }


def draw(rng: RandomState) -> Problem:
    points = draws.count(rng, 10, 120)
    tests = rng.choice([points, draws.count(rng, 1, 60)], p=[0.3, 0.7])
    y = draws.labels(rng, points)
    signal = draws.between(rng, 0.4, 2) * y + 0.7 * rng.normal(size=points)
    test_signal = rng.normal(size=tests) * rng.choice([1, 2, 300], p=[0.5, 0.3, 0.2])

    both = draws.correlated(rng, np.append(signal, test_signal), draws.count(rng, 1, 64))
    X, X_test = np.split(draws.recorded(rng, both), [points])
    difficulty = 1 - y * signal + rng.uniform(0, 0.5) * rng.normal(size=points)
    X_star = draws.recorded(rng, draws.correlated(rng, 2 * difficulty, draws.count(rng, 1, 40)))
    X_star = (X_star * rng.choice([1, 0.1], p=[0.7, 0.3])).round(4)

    C = float(np.clip(draws.between(rng, 0.0003, 200), 0.001, 100))  # so that the ends occur
    gamma = float(np.clip(draws.between(rng, C / 5000, 200), max(C / 1000, 0.001), 100))
    return {
        "C": C,
        "gamma": float(f"{gamma:.2g}"),
        **_kernel(rng, X, "x"),
        **_kernel(rng, X_star, "xstar"),
        "features": X.shape[1],
        "features_star": X_star.shape[1],
        "y": y,
        "X": X,
        "X_star": X_star,
        "X_test": X_test,
    }


def _cost(p: Problem) -> float:
    """How far multipliers of the size of C can move the decision values and the slacks."""
    K, K_star = svmplus_judge.training_grams(p)
    spread = variance(K) + variance(K_star) / p["gamma"]
    return float(p["C"] * len(K) * spread)


def is_promising(p: Problem) -> bool:
    """The cost rules out most draws unsolved."""
    return 3 < _cost(p) < 1500 and is_fair(p)


def _x_star_matters(p: Problem) -> bool:
    """Does the slack vary by a tenth of the margin?"""
    if not is_promising(p):
        return False
    ours = svmplus_judge.reference(p).solution
    K_star = svmplus_judge.gram(p, "xstar", p["X_star"], p["X_star"])
    slack = K_star @ (ours.alpha + ours.beta - p["C"]) / p["gamma"]
    return bool(slack.std() > 0.1)


# How many draws are kept of each kind. Most fair draws are separable, and X* has no say in those.
Wanted = list[tuple[int, Callable[[Problem], bool]]]
_WANTED: Wanted = [
    (50, _x_star_matters),
    (4, lambda p: p["C"] >= 100 * p["gamma"] and _x_star_matters(p)),
    (12, lambda p: p["C"] >= 300 * p["gamma"] and is_fair(p)),
    (8, lambda p: p["X"].max() >= 100 and is_fair(p)),  # raw pixels, counts or measurements
    (16, is_fair),
]


def kept(seed: int, draw_one: Draw, wanted: Wanted) -> Iterator[Case]:
    drawn = (draw_one(draws.stream(seed, "svmplus", number)) for number in itertools.count())
    for count, is_wanted in wanted:
        for p in itertools.islice(filter(is_wanted, drawn), count):
            yield Case(draws.DRAWN, p)


def cases(seed: int) -> Iterator[Case]:
    return kept(seed, draw, _WANTED)
