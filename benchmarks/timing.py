"""How results are checked, timed and judged."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import milkink

Array = NDArray[Any]
Row = dict[str, Any]
_Result = TypeVar("_Result")


class WrongResult(RuntimeError):
    """A result failed its check, so its time would mean nothing."""


def check(correct: object, what: str) -> None:
    if not correct:
        raise WrongResult(f"wrong result: {what}")


def check_fit(model: milkink.MILKink, X: Array, sizes: Array, y: Array) -> None:
    """Hold a fit on bags of consecutive rows to (5), (6) and (7), written out here."""
    ends = np.cumsum(sizes)
    sums = np.array([bag.sum(axis=0, dtype=float) for bag in np.split(X, ends[:-1])])
    a, b = sums[~y].sum(axis=0) / sizes[~y].sum(), (sums[y] / sizes[y, None]).mean(axis=0)
    w = model.M * (b - a)
    check(abs(model.coef_ - w).max() <= 1e-9 * abs(w).max(), "the normal is not (5)")
    scores = X @ w
    top = np.maximum.reduceat(scores, ends - sizes)
    alpha = 1 + (scores[np.repeat(~y, sizes)] if model.formulation == 1 else top[~y])
    check(
        milkink.certify(alpha, 1 - top[y], -model.intercept_, tol=1e-9), "the bias is not optimal"
    )


def timed(call: Callable[[], _Result]) -> tuple[_Result, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def best_times(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """Return the least seconds of each call. They take turns, so that noise reaches all alike."""
    runs = [[seconds for _, seconds in map(timed, calls)] for _ in range(repeats)]
    return [min(times) for times in zip(*runs, strict=True)]


def peak_bytes(call: Callable[[], object]) -> int:
    """Return the most memory that the call held at once in Python objects and NumPy arrays."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def verdict(met: object) -> str:
    return "ok" if met else "MISSED"


def judge(name: str, value: float, sense: str, target: float, seconds: list[float]) -> Row:
    """A figure beside its target. `seconds` are the two times, if the figure is their ratio."""
    return {
        "figure": name,
        "value": round(value, 2),
        "target": f"{sense} {target}",
        "verdict": verdict(value <= target if sense == "<=" else value >= target),
        "seconds": seconds,
    }
