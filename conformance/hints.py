"""Guesses at the cause of a failure. A hint never changes a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from conformance.problems import Problem
from conformance.protocol import Record

Answered = tuple[Problem, Record]


class Hint(NamedTuple):
    """A cause, which is named if it `fits` (problem, answer, tol) at every fault of its stage."""

    stage: str
    fits: Callable[[Problem, Record, float], object]
    text: str
    passes_too: bool = False  # it must fit those as well, as it would fit many a fault by chance


def explanation(
    hints: Iterable[Hint], stage: str, failed: list[Answered], passed: list[Answered], tol: float
) -> str:
    """The first cause that explains all the answers that failed at a stage, or nothing."""
    with np.errstate(all="ignore"):
        for hint in hints:
            to_fit = failed + passed if hint.passes_too else failed
            if hint.stage == stage and all(hint.fits(*pair, tol) for pair in to_fit):
                return hint.text
    return ""
