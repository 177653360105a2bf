"""The problems for a port of SVM+: well conditioned, with an X* that matters.

No two parameters of a problem are equal, so that a port cannot pass with one in another's place.
NumPy never changes the stream of RandomState, so the set is the same everywhere.
"""

from __future__ import annotations

import itertools

import numpy as np
from numpy.random import RandomState

from conformance.kit import Case, Problem, by_size

KERNELS = ("linear", "poly", "rbf")  # numbered as in LIBSVM
_COSTS = ((0.4, 0.15), (0.7, 2.5), (4.0, 0.6), (1.6, 7.0))  # (C, gamma) on both sides of 1


def problem(
    seed: int, points: int, kernels: tuple[str, str], costs: tuple[float, float], share: float = 0.5
) -> Problem:
    """Two Gaussians, with `share` of the points positive. X* is the slack with noise, and more."""
    rng, n = RandomState(seed), 2 if points < 20 else 3
    y = rng.permutation(np.where(np.arange(points) < share * points, 1.0, -1.0))
    X = 0.6 * rng.normal(size=(points, n)) + 0.35 * y[:, None] + 0.2
    slack = np.maximum(0, 1 - y * (X - 0.2).sum(axis=1))
    X_star = np.column_stack(
        [slack + 0.3 * rng.rand(points), *0.5 * rng.normal(size=(n % 2, points))]
    )
    return {
        **dict(zip(("C", "gamma"), costs, strict=True)),
        **{"kernel_x": KERNELS.index(kernels[0]), "degree_x": 2 + seed % 2, "gamma_x": 0.45},
        **{"kernel_xstar": KERNELS.index(kernels[1]), "degree_xstar": 3 - seed % 2},
        **{"gamma_xstar": 1.3, "features": n, "features_star": X_star.shape[1], "y": y},
        **{"X": X.round(2), "X_star": X_star.round(2)},
        "X_test": (0.7 * rng.normal(size=(min(points, 12), n)) + 0.2).round(2),
    }


def cases() -> list[Case]:
    pairs, alike = itertools.product(KERNELS, KERNELS), [("linear", "linear"), ("rbf", "rbf")]
    families = [
        *((f"{pair[0]} X, {pair[1]} X*", 30, [pair], 0.5) for pair in pairs),
        ("few points", 6, alike, 0.5),
        ("few positives", 40, alike, 0.2),
        ("few negatives", 40, alike, 0.8),
        ("many points", 120, alike, 0.45),
    ]
    seeds = itertools.count()
    return by_size(
        Case(name, problem(next(seeds), points, kernels, costs, share))
        for name, points, choices, share in families
        for kernels, costs in itertools.product(choices, _COSTS)
    )
