"""What can truly be said of why a port fails. A hint never turns a failure into a pass."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from conformance.problems import Problem
from conformance.protocol import Record

Answered = tuple[Problem, Record]


class Evidence(NamedTuple):
    """A port's well-formed answers: those that fail at one stage, and all the others."""

    stage: str
    failed: list[Answered]
    others: list[Answered]
    tol: float


class Cause(NamedTuple):
    """A mistake, with a test of whether it reproduces the numbers in (problem, answer, tol)."""

    stage: str
    reproduces: Callable[[Problem, Record, float], object]
    text: str


def _explains(cause: Cause, evidence: Evidence, leeway: float) -> bool:
    answers = evidence.failed + evidence.others
    allowed = int(leeway * len(evidence.failed))
    misses = (p for p, a in answers if not cause.reproduces(p, a, evidence.tol))
    first_misses = list(itertools.islice(misses, allowed + 1))
    return len(first_misses) <= allowed


def only_cause(causes: Iterable[Cause], evidence: Evidence, leeway: float = 0) -> str:
    """The cause that reproduces the answers, right or wrong, if no other cause does.

    It may miss as many of them as `leeway` times the number of failures.
    """
    texts = [
        cause.text
        for cause in causes
        if cause.stage == evidence.stage and _explains(cause, evidence, leeway)
    ]
    return texts[0] if len(texts) == 1 else ""
