"""Generators of problems for code below the heads.

test_strategies.py shows that they, and those of the papers' test files, reach the hard cases.
"""

import functools
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import strategies as st

import references as ref
import svmplus
from measures import calls
from test_svmplus import Problem, noisy_points, seeds


@functools.cache
def real_task(name, standardised=True):
    """X, y and X* from one of scikit-learn's sets, with the rows shuffled."""
    load = getattr(pytest.importorskip("sklearn.datasets"), f"load_{name}")
    A, target = load(return_X_y=True)
    columns, positive = {
        "breast_cancer": (10, target == 1),
        "diabetes": (4, target > np.median(target)),
        "digits": (32, target > 4),
        "wine": (4, target == 1),
    }[name]
    if standardised:
        A = (A - A.mean(axis=0)) / np.where(A.std(axis=0) > 0, A.std(axis=0), 1)
    rows = np.random.default_rng(0).permutation(len(A))
    return A[rows, :columns], np.where(positive, 1.0, -1.0)[rows], A[rows, columns:]


def first_rows(count, name, standardised=True):
    return [A[:count] for A in real_task(name, standardised)]


def cancer():
    return real_task("breast_cancer")


class Large(NamedTuple):
    """A problem of `noisy_points` whose free set has to grow."""

    seed: int
    n: int
    shift: float
    kernel: str
    kernel_star: str
    C: float
    gamma: float

    @property
    def data(self):
        X, y, X_star = noisy_points(self.seed, self.n, self.shift)
        return ref.KERNELS[self.kernel](X), ref.KERNELS[self.kernel_star](X_star), y

    @property
    def costs(self):
        return {"C": self.C, "gamma": self.gamma}


def large_problems(shifts, kernels, kernels_star, costs):
    choices = map(st.sampled_from, (shifts, kernels, kernels_star))
    parts = st.tuples(st.integers(0, 999), st.integers(201, 240), *choices, st.sampled_from(costs))
    return parts.map(lambda p: Large(*p[:-1], *p[-1]))


ordinary_problems = large_problems(
    [0.3, 0.7], ["linear", "rbf"], ["linear", "rbf"], [(1, 1), (10, 0.1), (0.1, 10)]
)
separable_problems = large_problems([2.5], ["linear", "poly"], ["linear", "poly"], [(1e3, 1e-3)])
extreme_problems = large_problems([0.5, 0.7], ["linear"], ["linear"], [(3e3, 1e-3)])


def solved(data, **costs):
    """The solution of solver="numpy", and the last of its tries that ran."""
    with calls(svmplus, "_working_set") as handed, calls(svmplus, "_restricted") as solves:
        solution = svmplus.solve(*data, **costs, solver="numpy")
    if not handed:
        return solution, "pivoting"
    _, free, start, _ = solves[-1]
    is_last_try = len(solves) > 1 and start is handed[0][2] and free.all()
    return solution, "last try" if is_last_try else "working set"


@st.composite
def hostile_problems(draw, labels=([-1, 1, 1], [-1, -1, 1], [-1, 1, -1, 1])):
    """Three or four points on a line, at any scale and offset, perhaps with an outlier."""
    y = draw(st.sampled_from(labels))
    rng = np.random.default_rng(draw(seeds))

    def column(centre):
        x = centre + rng.integers(-8, 9, len(y)) / rng.choice([8, 10])
        x[-1] *= 10.0 ** rng.choice([0, 0, 4, 7, 10])
        return (x + rng.choice([0, 0, 1e3, 1e6, 1e7, 1e9]))[:, None] * rng.choice([1, 1, 1e-4, 1e4])

    C, gamma = 10.0 ** rng.integers(-2, 4, 2)
    return Problem(column(np.array(y)), column(0), np.array(y, dtype=float), C, gamma)
