"""All that `check` knows of each algorithm."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from conformance import (
    milkink_cases,
    milkink_drawn,
    milkink_hints,
    milkink_judge,
    milkink_new_bags,
    svmplus_cases,
    svmplus_drawn,
    svmplus_hard,
    svmplus_hints,
    svmplus_judge,
    svmplus_theta,
)
from conformance.faults import Fault
from conformance.hints import Evidence
from conformance.problems import FULL_LINES, LINES, Case, Problem, by_size
from conformance.protocol import Record


class Oracle(NamedTuple):
    name: str
    lines: tuple[str, ...]  # of a problem
    cases: Callable[[int], list[Case]]  # for a seed
    hard_cases: Callable[[], list[Case]]
    required: tuple[str, ...]  # lines of an answer
    optional: tuple[str, ...]
    tol: float
    validate: Callable[[Problem], object]  # raises ValueError for a problem that has no answer
    judge: Callable[[Problem, Record, float], Fault | None]  # gets finite, required lines
    options: Callable[[Problem], list[str]]  # what a port must support to take a problem
    dimensions: Callable[[Problem], dict[str, int]]
    hint: Callable[[Evidence], str]
    unseen: str  # what no problem can test
    full_adds: str  # what --full would test as well


@functools.cache
def _milkink_cases(seed: int) -> list[Case]:
    return by_size([*milkink_cases.cases(), *milkink_drawn.cases(seed)])


@functools.cache
def _svmplus_cases(seed: int) -> list[Case]:
    return by_size([*svmplus_cases.cases(), *svmplus_drawn.cases(seed)])


@functools.cache
def _full_svmplus_cases(seed: int) -> list[Case]:
    return by_size(svmplus_theta.cases(seed))


ORACLES = {
    "milkink": Oracle(
        name="milkink",
        lines=LINES["milkink"],
        cases=_milkink_cases,
        hard_cases=milkink_drawn.hard_cases,
        required=("w", "gamma"),
        optional=("alpha", "beta", "decision"),
        tol=0.0,
        validate=milkink_judge.validate,
        judge=milkink_judge.judge,
        options=milkink_cases.options,
        dimensions=milkink_cases.dimensions,
        hint=milkink_hints.hint,
        unseen="the default M",
        full_adds="prediction on new bags",
    ),
    "svmplus": Oracle(
        name="svmplus",
        lines=LINES["svmplus"],
        cases=_svmplus_cases,
        hard_cases=svmplus_hard.cases,
        required=("decision",),
        optional=("alpha", "beta", "b", "b_star"),
        tol=1e-2,
        validate=svmplus_judge.validate,
        judge=svmplus_judge.judge,
        options=svmplus_cases.options,
        dimensions=svmplus_cases.dimensions,
        hint=svmplus_hints.hint,
        unseen="one C for each point",
        full_adds="theta",
    ),
}
FULL_ORACLES = {
    "milkink": ORACLES["milkink"]._replace(
        lines=FULL_LINES["milkink"],
        cases=lambda seed: list(milkink_new_bags.extended(_milkink_cases(seed), seed)),
        hard_cases=lambda: list(milkink_new_bags.extended(milkink_drawn.hard_cases())),
        required=("w", "gamma", "decision_test"),
        full_adds="",
    ),
    "svmplus": ORACLES["svmplus"]._replace(
        lines=FULL_LINES["svmplus"],
        cases=_full_svmplus_cases,
        hard_cases=lambda: list(svmplus_theta.extended(svmplus_hard.cases())),
        full_adds="",
    ),
}
