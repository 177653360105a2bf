"""How often the dual solvers of SVM+ certify an optimum, over a wide grid of costs."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Iterator

import numpy as np

import svmplus
from benchmarks.report import Array, Row


def _awkward_points(seed: int) -> tuple[Array, Array, Array]:
    """70 standardised points, of which 6 repeat others. Odd seeds have unequal classes."""
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(64) < (0.3 if seed % 2 else 0.5), 1, -1)
    noise = rng.normal(size=(64, 5))
    X_star = np.column_stack([y * noise.sum(axis=1), rng.normal(size=(64, 2))])
    i = np.arange(70) % 64
    X, X_star = (
        (A[i] - A[i].mean(axis=0)) / A[i].std(axis=0) for A in (noise + 0.6 * y[:, None], X_star)
    )
    return X, X_star, y[i]


def certified_share(seeds: int = 6) -> Iterator[Row]:
    """Try C and gamma in each decade from 1e-3 to 1e3."""
    kernels = ("linear", "rbf", "poly")
    grid = list(itertools.product(10.0 ** np.arange(-3, 4), repeat=2))
    for solver, kernel_star in itertools.product(("cvxpy", "numpy"), kernels):
        row: Row = {"solver and K*": f"{solver}, {kernel_star}"}
        for kernel in kernels:
            certified = 0
            for X, X_star, y in map(_awkward_points, range(seeds)):
                K = svmplus.gram(X, X, kernel=kernel, gamma=1 / 5)
                K_star = svmplus.gram(X_star, X_star, kernel=kernel_star, gamma=1 / 3)
                for C, gamma in grid:
                    with warnings.catch_warnings(), contextlib.suppress(svmplus.ConvergenceError):
                        warnings.filterwarnings("ignore", "w = 0")
                        svmplus.solve(K, K_star, y, C=C, gamma=gamma, solver=solver)
                        certified += 1
            row[kernel] = round(100 * certified / (seeds * len(grid)), 1)
        yield row
