"""What a call costs in time and in memory."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")


def timed(call: Callable[[], _Result]) -> tuple[_Result, float]:
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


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
