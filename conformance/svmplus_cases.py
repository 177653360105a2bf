"""The problems for a port of SVM+ that random draws would miss: special values, and large sizes.

They are well conditioned, with an X* that matters. NumPy never changes the stream of RandomState,
so the set is the same everywhere.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import RandomState

from conformance.draws import between
from conformance.problems import ONE_CHANGE, Case, Problem
from conformance.protocol import Array

KERNELS = ("linear", "poly", "rbf")  # numbered as in LIBSVM
Draw = Callable[[RandomState], Problem]

# These draws are passed over. Either their decision values are nearly flat, which tells little, or
# a correct port at its usual tolerance (CVXOPT, or an SMO at 1e-3) uses a third of what is allowed,
# or the SMO needs a great many steps.
_DELICATE = {
    "few points": (0, 1),
    "many points": (1,),
    "high degrees": (1, 2, 3, 4, 6, 7, 8, 9),
    "contradictory duplicates": (0, 1, 2, 3, 5, 8),
    "contradictory X, other X*": (1, 3, 4),
    "zeros and constant columns": (0,),
    "one test point": (0,),
    "a thousand privileged features": (0,),
    "constant column, poly": (2,),
    "a privileged column of years": (2,),
}


def options(p: Problem) -> list[str]:
    return [f"{KERNELS[p['kernel_x']]} on X", f"{KERNELS[p['kernel_xstar']]} on X*"]


def dimensions(p: Problem) -> dict[str, int]:
    return {
        "points": len(p["y"]),
        "test rows": len(p["X_test"]),
        "features": p["features"],
        "privileged features": p["features_star"],
    }


def _rows(rng: RandomState, y: Array, signs: Array) -> Array:
    """Two overlapping Gaussians, of about unit length however many features they have."""
    n = len(signs)
    X: Array = (0.75 * rng.normal(size=(len(y), n)) + 0.2 + 0.5 * np.outer(y, signs)) / n**0.5
    return X


def problem(
    rng: RandomState,
    kernels: tuple[str, str] | None = None,
    points: tuple[int, int] = (16, 40),
    features: tuple[int, int] = (1, 6),
    features_star: tuple[int, int] = (1, 5),
    degrees: tuple[int, int] = (1, 5),
    tests: tuple[int, int] = (5, 14),
    share: float | None = None,
) -> Problem:
    """Each pair of numbers is a range. `share` of the points are positive."""

    def within(bounds: tuple[int, int]) -> int:
        return int(rng.randint(bounds[0], bounds[1] + 1))

    count, n, n_star = within(points), within(features), within(features_star)
    positives = np.clip(round(count * (share or rng.uniform(0.35, 0.65))), 1, count - 1)
    y = rng.permutation(np.where(np.arange(count) < positives, 1.0, -1.0))
    signs = rng.choice([-1, 1], n)
    X = _rows(rng, y, signs)
    slack = np.maximum(0, 1 - 1.5 * y * (X @ signs) / n**0.5)
    X_star = 0.35 * rng.normal(size=(count, n_star)) / n_star**0.5
    X_star[:, rng.randint(n_star)] = 0.5 * slack + 0.2 * rng.rand(count)  # the column that tells
    codes = rng.randint(3, size=2) if kernels is None else [KERNELS.index(k) for k in kernels]
    return {
        "C": between(rng, 0.2, 6),
        "gamma": between(rng, 0.15, 8),
        "kernel_x": int(codes[0]),
        "degree_x": within(degrees),
        "gamma_x": between(rng, 0.15, 4),
        "kernel_xstar": int(codes[1]),
        "degree_xstar": within(degrees),
        "gamma_xstar": between(rng, 0.3, 8),
        "features": n,
        "features_star": n_star,
        "y": y,
        "X": X.round(2),
        "X_star": X_star.round(2),
        "X_test": (0.8 * _rows(rng, rng.choice([-1, 1], within(tests)), signs)).round(2),
    }


def _with_rows(p: Problem, rows: Array) -> Problem:
    return p | {name: p[name][rows] for name in ("y", "X", "X_star")}


def _repeated(rng: RandomState) -> Problem:
    """Some rows occur several times, with their labels and their X*."""
    p = problem(rng, points=(10, 16))
    rows = np.arange(len(p["y"]))
    return _with_rows(p, rng.permutation(np.repeat(rows, rng.choice([1, 1, 2, 5], len(rows)))))


def _twins(rng: RandomState, label: int, same_x_star: bool) -> Problem:
    """A few rows of X occur again, with `label` times their label."""
    p = problem(rng, points=(14, 24))
    count = len(p["y"])
    p = _with_rows(p, np.append(np.arange(count), rng.choice(count, 3, replace=False)))
    p["y"][count:] *= label
    if not same_x_star:
        p["X_star"][count:] = (p["X_star"][count:] + 0.6).round(2)
    return _with_rows(p, rng.permutation(len(p["y"])))


def _flat(rng: RandomState) -> Problem:
    """Many zeros, a row of zeros and a column that is constant on the other rows."""
    p = problem(rng, features=(3, 6), features_star=(3, 5))
    for name in ("X", "X_star"):
        p[name][abs(p[name]) < 0.15] = 0
        p[name][:, rng.randint(p[name].shape[1])] = rng.choice([0, 0.5])
        p[name][rng.randint(len(p[name]))] = 0
    return p


def _constant_column(rng: RandomState, kernels: tuple[str, str]) -> Problem:
    """It counts in a polynomial kernel, and in an RBF kernel once a test row has another value."""
    p = problem(rng, kernels, features=(3, 4), features_star=(2, 3), degrees=(2, 3))
    for name in ("X", "X_star"):
        p[name][:, p[name].std(axis=0).argmin()] = rng.choice([1, -1.5])
    return p


def _years(rng: RandomState, names: tuple[str, ...]) -> Problem:
    """Beside the square of a year, float32 loses what the other columns add to a distance."""
    p = problem(rng, ("rbf", "rbf"), features=(2, 4), features_star=(2, 3))
    for name in names:
        years = 2020 + rng.randint(2, size=len(p[name]))
        p[name] = np.column_stack([years, p[name]])
    return p | {"features": p["X"].shape[1], "features_star": p["X_star"].shape[1]}


def _coincidences(rng: RandomState) -> Problem:
    """C = gamma = 1, whole numbers, a square X and X*, and the training rows as the test rows."""
    n = rng.randint(6, 10)
    p = problem(rng, points=(n, n), features=(n, n), features_star=(n, n), degrees=(1, 2))
    X, X_star = (np.round(2 * p[name]) for name in ("X", "X_star"))
    return p | {"C": 1.0, "gamma": 1.0, "X": X, "X_star": X_star, "X_test": X}


def _wide_x_star(rng: RandomState) -> Problem:
    """The column that tells comes last."""
    p = problem(rng, ("rbf", "rbf"), (16, 20), (2, 2), (1100, 1100))
    after_it = p["X_star"].std(axis=0).argmax() + 1
    return p | {"X_star": np.roll(p["X_star"], -after_it, axis=1)}


def _full_rank(rng: RandomState) -> Problem:
    """Hundreds of points, nearly all of them support vectors, with Gram matrices of full rank."""
    p = problem(rng, ("rbf", "rbf"), (290, 310), (6, 6), (8, 8), tests=(40, 40))
    return p | {"C": 0.5, "gamma": 2.0, "gamma_x": 8.0, "gamma_xstar": 6.0}


def _large_alpha(rng: RandomState) -> Problem:
    """One point, which X* does not mark, stands against all others. Its alpha is half of sum(C)."""
    p = problem(rng, ("rbf", "rbf"), (250, 250), (2, 2), (1, 1), share=0.004)
    X_star = np.where(p["y"][:, None] > 0, np.median(p["X_star"]).round(2), p["X_star"])
    X_test = np.vstack([p["X"][p["y"] > 0], p["X_test"]])
    return p | {"C": 0.004, "gamma": 5.0, "gamma_x": 8.0, "X_star": X_star, "X_test": X_test}


def _changes(rng: RandomState) -> Iterator[Case]:
    """Each problem differs from the one before in one line, so that no stale result is right."""
    p = problem(rng, ("rbf", "rbf"), (24, 24), (3, 3), (2, 2), (2, 2), (12, 12))
    p |= {"C": 1.5, "gamma": 2.0, "gamma_x": 0.8, "gamma_xstar": 1.2}
    middle = np.r_[0:4, 4 + rng.permutation(16), 20:24]  # other rows, with the same ends and sums
    changes: list[Problem] = [
        {},
        {"C": 0.6},
        {"gamma": 0.4},
        {"gamma_x": 2.0},
        {"gamma_xstar": 5.0},
        {"X_star": p["X_star"][middle]},
        {"X": p["X"][middle]},
        {"y": p["y"][middle]},
        {"X_test": p["X_test"][::-1]},
        {"kernel_x": KERNELS.index("poly")},
        {"degree_x": 1},
        {"kernel_xstar": KERNELS.index("poly")},
        {"degree_xstar": 3},
    ]
    for change in changes:
        p = p | change
        yield Case(ONE_CHANGE, p)


def family(name: str, count: int, draw: Draw) -> Iterator[Case]:
    numbers = (i for i in itertools.count() if i not in _DELICATE.get(name, ()))
    for i in itertools.islice(numbers, count):
        yield Case(name, draw(RandomState([i, *name.encode()])))


def _families() -> Iterator[Iterator[Case]]:
    small = partial(problem, points=(12, 16), features=(2, 2), degrees=(1, 3))
    yield family("few points", 8, partial(problem, points=(2, 7), features=(1, 2), tests=(3, 4)))
    yield family("one positive in 50", 3, partial(problem, points=(50, 60), share=0.02))
    yield family("one negative in 50", 3, partial(problem, points=(50, 60), share=0.98))
    yield family("many points", 3, partial(problem, points=(105, 140), degrees=(1, 3)))
    yield family("high degrees", 4, partial(problem, kernels=("poly", "poly"), degrees=(4, 6)))
    yield family("repeated rows", 5, _repeated)
    yield family("repeated X, other X*", 3, partial(_twins, label=1, same_x_star=False))
    yield family("contradictory duplicates", 4, partial(_twins, label=-1, same_x_star=True))
    yield family("contradictory X, other X*", 3, partial(_twins, label=-1, same_x_star=False))
    yield family("zeros and constant columns", 4, _flat)
    yield family("constant column, poly", 3, partial(_constant_column, kernels=("poly", "poly")))
    yield family("constant column, rbf", 2, partial(_constant_column, kernels=("rbf", "poly")))
    yield family("a column of years", 3, partial(_years, names=("X", "X_test")))
    yield family("a privileged column of years", 3, partial(_years, names=("X_star",)))
    yield family("coincidences", 3, _coincidences)
    yield family("one test point", 2, partial(problem, tests=(1, 1)))
    yield family("thousands of test points", 1, partial(small, tests=(2050, 2200)))
    yield family("a thousand features", 1, partial(small, features=(1100, 1100)))
    yield family("a thousand privileged features", 1, _wide_x_star)
    yield family("300 points of full rank", 1, _full_rank)
    yield _changes(RandomState(7))  # screened as the other draws are
    yield family("an alpha above 100 C", 1, _large_alpha)


def cases() -> Iterator[Case]:
    return itertools.chain.from_iterable(_families())
