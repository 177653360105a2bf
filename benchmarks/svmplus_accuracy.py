"""How often SVM+ is right beside an ordinary SVM, and how often it is certified."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC

import svmplus
from benchmarks.timing import Array, Row

_Task = tuple[Array, Array, Array]  # X, X_star and y, in random order


def _coarse_digits(images: Array, digits: Array, rng: np.random.Generator) -> _Task:
    """5 against 8. X is the image averaged down to 4 x 4 pixels, and X* all 8 x 8."""
    i = rng.permutation(np.flatnonzero((digits == 5) | (digits == 8)))
    return images[i].reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4)).reshape(-1, 16), images[i], digits[i]


def _explained_noise(rng: np.random.Generator) -> _Task:
    """X is a clean point plus noise. X* is its clean margin, and what the noise added to that."""
    clean, noise = rng.normal(size=(2, 2200, 10))
    normal = np.full(10, 10**-0.5)
    y = np.sign(clean @ normal)
    return (
        clean + 0.7 * noise,
        np.column_stack([clean @ normal, 0.7 * noise @ normal]) * y[:, None],
        y,
    )


def _tuned_accuracies(X: Array, X_star: Array, y: Array) -> list[float]:
    """Train on 100 points, choose the settings on the next 100, and test on the rest.

    Return the accuracies of SVM and SVM+, and how many SVM+ settings failed to be certified.
    """
    train, validation, test = slice(100), slice(100, 200), slice(200, None)
    scale = 1 / (X.shape[1] * X[train].var())
    widths = (scale / 10, scale)  # each method tries 40 settings
    grid = itertools.product(np.geomspace(0.1, 100, 20), widths)
    plain = [SVC(C=C, gamma=width).fit(X[train], y[train]) for C, width in grid]
    plus, settings = [], [*itertools.product((0.1, 1, 10, 100), widths, (0.01, 0.1, 1, 10, 100))]
    for C, width, gamma in settings:
        with warnings.catch_warnings(), contextlib.suppress(svmplus.ConvergenceError):
            warnings.filterwarnings("ignore", ".*w = 0")  # such a model loses on validation
            model = svmplus.SVMPlus(C=C, gamma=gamma, gamma_x=width)
            plus.append(model.fit(X[train], y[train], X_star=X_star[train]))
    best = [
        max(models, key=lambda m: m.score(X[validation], y[validation])) for models in (plain, plus)
    ]
    return [100 * model.score(X[test], y[test]) for model in best] + [len(settings) - len(plus)]


def svm_comparison(splits: int) -> Iterator[Row]:
    images, digits = load_digits(return_X_y=True)
    for name, task in (
        ("digits 5 and 8, coarse (real)", partial(_coarse_digits, images, digits)),
        ("explained noise (synthetic)", _explained_noise),
    ):
        tasks = (task(np.random.default_rng(seed)) for seed in range(splits))
        plain, plus, failed = np.array([_tuned_accuracies(*t) for t in tasks]).T
        row: Row = {"task": name, "splits": splits}
        for column, values in (("SVM", plain), ("SVM+", plus), ("gain", plus - plain)):
            row[column] = round(float(values.mean()), 2)
            row[f"{column} se"] = round(float(values.std(ddof=1) / splits**0.5), 2)
        yield row | {"uncertified": int(failed.sum())}


def _awkward_points(seed: int) -> _Task:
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
                    with contextlib.suppress(svmplus.ConvergenceError):
                        svmplus.solve(K, K_star, y, C=C, gamma=gamma, solver=solver)
                        certified += 1
            row[kernel] = round(100 * certified / (seeds * len(grid)), 1)
        yield row
