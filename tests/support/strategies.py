"""Generators of problems. test_strategies.py shows that they reach the hard cases."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import strategies as st

import references as ref

formulations = st.sampled_from([1, 2])
methods = st.sampled_from(["scan", "select"])
seeds = st.integers(0, 2**32 - 1)
biases = st.integers(-80, 80).map(lambda n: Fraction(n, 4))
fractions = st.integers(-4, 4).map(lambda n: Fraction(n, 3)) | st.fractions()
floats = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(
    [sign * x for x in (0.0, 5e-324, 1e-300, 1.0, 1e308, np.finfo(float).max) for sign in (-1, 1)]
).map(float)


def kink_lists(numbers):
    return st.tuples(*[st.lists(numbers, min_size=1, max_size=8)] * 2)


class MIL(NamedTuple):
    bags: list
    y: list
    w: list


@st.composite
def integer_bags(draw):
    """Small integers throughout, so that float64 is exact and ties are common."""
    n = draw(st.integers(1, 3))
    vector = st.lists(st.integers(-3, 3), min_size=n, max_size=n)
    y = draw(st.permutations([0, 1, *draw(st.lists(st.integers(0, 1), max_size=5))]))
    bags = [draw(st.lists(vector, min_size=1, max_size=4)) for _ in y]
    return MIL(bags, y, draw(vector))


@st.composite
def exact_kinks(draw, formulation, separable=None):
    """Fraction kinks of a formulation, with beta moved to give the case asked for."""
    alpha, beta = ref.kinks_6_7(*draw(integer_bags()), formulation)
    overlap = max(alpha) + max(beta)  # gamma_alpha - gamma_beta
    if separable is None or separable == (overlap <= 0):
        return alpha, beta
    wanted = -draw(st.integers(0, 3)) if separable else draw(st.integers(1, 9))
    return alpha, [b - overlap + wanted for b in beta]


def gaussian_bags(seed, n=3, bags=12, largest=5):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(bags) % 2)
    return [rng.normal(0.7 * label, size=(rng.integers(1, largest + 1), n)) for label in y], y


class Dataset:
    """No more than a PyTorch Dataset promises: it is not iterable, and has no IndexError."""

    __iter__ = None

    def __init__(self, load, length):
        self.load, self.length, self.reads = load, length, []

    def __len__(self):
        return self.length

    def __getitem__(self, i):
        self.reads.append(i)
        return self.load(i)


class LUPI(NamedTuple):
    """An SVM+ problem with explicit features."""

    Z: np.ndarray
    Z_star: np.ndarray
    y: np.ndarray
    C: float
    gamma: float

    @property
    def data(self):
        return self.Z @ self.Z.T, self.Z_star @ self.Z_star.T, self.y

    @property
    def costs(self):
        return {"C": self.C, "gamma": self.gamma}


@st.composite
def lupi_problems(draw):
    """Features on a coarse grid, or Gaussian ones, with fewer or more columns than points."""
    y = draw(st.permutations([-1, 1, *draw(st.lists(st.sampled_from([-1, 1]), max_size=10))]))
    rng = np.random.default_rng(draw(seeds))

    def features():
        Z = rng.normal(size=(len(y), draw(st.sampled_from([1, 2, 3, 14]))))
        return Z.round() if draw(st.booleans()) else Z

    cost = st.sampled_from([0.1, 0.5, 1.0, 3.0, 10.0])
    return LUPI(features(), features(), np.array(y, dtype=float), draw(cost), draw(cost))


def noisy_points(seed, n=40, shift=0.7, n_star=2):
    """X, y and an X* whose first column is the noise across the boundary."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.where(np.arange(n) % 5 < 2, 1, -1))
    noise = rng.normal(size=(n, 4))
    X_star = np.column_stack([y * noise.mean(axis=1) * 2, rng.normal(size=(n, n_star - 1))])
    return noise + shift * y[:, None], y, X_star


def cancer():
    """scikit-learn's breast cancer set, standardised: ten columns, labels, and the other twenty."""
    X, y = pytest.importorskip("sklearn.datasets").load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return X[:, :10], 2.0 * y - 1, X[:, 10:]


class Large(NamedTuple):
    """A problem of `noisy_points` that is large enough for a working set."""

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


def path(solution, C):
    """How solver="numpy" came by an answer on over 200 points, from the marks that it leaves."""
    if not (solution.alpha + (solution.beta - C)).any():
        return "no slack"
    return "retry" if solution.alpha.all() and solution.beta.all() else "working set"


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
    return LUPI(column(np.array(y)), column(0), np.array(y, dtype=float), C, gamma)
