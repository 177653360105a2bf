"""No time counts unless its result is right."""

from __future__ import annotations

import numpy as np

import milkink
from benchmarks.report import Array


class WrongResult(RuntimeError):
    """A result failed its check, so its time would mean nothing."""


def check(correct: object, what: str) -> None:
    if not correct:
        raise WrongResult(f"wrong result: {what}")


def check_fit(model: milkink.MILKink, X: Array, sizes: Array, y: Array) -> None:
    """Hold a fit on bags of consecutive rows to (5), and to the error (3). No kink is formed."""
    bags = np.split(X, np.cumsum(sizes)[:-1])
    sums = np.array([bag.sum(axis=0, dtype=float) for bag in bags])
    a = sums[~y].sum(axis=0) / sizes[~y].sum()
    b = (sums[y] / sizes[y, None]).mean(axis=0)
    squared_distance = np.square(b - a).sum()
    default_M = 1e6 if squared_distance >= 1e-4 else 100 / squared_distance
    w = (model.M or default_M) * (b - a)
    check(abs(model.coef_ - w).max() <= 1e-9 * abs(w).max(), "the normal is not (5)")

    scores = X @ w
    bag_of_row = np.repeat(np.arange(len(y)), sizes)

    def slope(gamma: float) -> int:
        """Each positive bag that violates (2) adds 1, and each violation of (1) takes 1 away."""
        witnesses = np.bincount(bag_of_row[scores >= gamma + 1], minlength=len(y))[y]
        offenders = np.bincount(bag_of_row[scores > gamma - 1], minlength=len(y))[~y]
        violations = offenders.sum() if model.formulation == 1 else np.count_nonzero(offenders)
        return int(np.count_nonzero(witnesses == 0) - violations)

    gamma = -model.intercept_
    rounding = 1e-9 * (abs(scores).max() + 1)
    check(slope(gamma - rounding) <= 0 <= slope(gamma + rounding), "the bias is not optimal")
