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
    svmplus_cases,
    svmplus_drawn,
    svmplus_hard,
    svmplus_hints,
    svmplus_judge,
)
from conformance.faults import Fault
from conformance.hints import Evidence, Hint
from conformance.problems import Case, Problem, by_size
from conformance.protocol import Record


class Oracle(NamedTuple):
    name: str
    cases: Callable[[int], list[Case]]  # for a seed
    hard_cases: Callable[[], list[Case]]
    required: tuple[str, ...]  # lines of an answer
    optional: tuple[str, ...]
    tol: float
    validate: Callable[[Problem], object]  # raises ValueError for a problem that has no answer
    judge: Callable[[Problem, Record, float], Fault | None]  # gets finite, required lines
    options: Callable[[Problem], list[str]]  # what a port must support to take a problem
    dimensions: Callable[[Problem], dict[str, int]]
    hint: Callable[[Evidence], Hint]


@functools.cache
def _milkink_cases(seed: int) -> list[Case]:
    return by_size([*milkink_cases.cases(), *milkink_drawn.cases(seed)])


@functools.cache
def _svmplus_cases(seed: int) -> list[Case]:
    return by_size([*svmplus_cases.cases(), *svmplus_drawn.cases(seed)])


ORACLES = {
    "milkink": Oracle(
        name="milkink",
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
    ),
    "svmplus": Oracle(
        name="svmplus",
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
    ),
}
