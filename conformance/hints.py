"""What can truly be said of why a port fails. A hint never turns a failure into a pass."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from conformance.problems import Problem
from conformance.protocol import Record

Answered = tuple[Problem, Record]
_BY_CHANCE = 1e-3  # the most likely that failures may be to share a trait by chance


class Evidence(NamedTuple):
    """A port's well-formed answers, and the stage at which it first fails."""

    stage: str
    failed: list[Answered]
    passed: list[Answered]
    tol: float


class Hint(NamedTuple):
    text: str = ""
    is_precision: bool = False  # every error is of a size that right mathematics can give


class Cause(NamedTuple):
    """A mistake, with a test of whether it reproduces the numbers in (problem, answer, tol)."""

    stage: str
    reproduces: Callable[[Problem, Record, float], object]
    text: str


class Trait(NamedTuple):
    """A property that some problems have."""

    holds: Callable[[Problem], object]
    text: str


def _explains(cause: Cause, evidence: Evidence, leeway: float) -> bool:
    answers = evidence.failed + evidence.passed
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


def shared_trait(traits: Iterable[Trait], evidence: Evidence) -> str:
    """The rarest trait of all the problems that fail, unless chance may account for it."""
    failures = len(evidence.failed)
    counts = {
        trait.text: failures + sum(bool(trait.holds(p)) for p, _ in evidence.passed)
        for trait in traits
        if all(trait.holds(p) for p, _ in evidence.failed)
    }
    if not counts:
        return ""
    text = min(counts, key=counts.__getitem__)
    share = counts[text] / (failures + len(evidence.passed))
    if share**failures > _BY_CHANCE:
        return ""
    return f"observed: only problems with {text} fail, {failures} of the {counts[text]}"
