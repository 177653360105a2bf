"""Problems in their natural shapes, to and from the protocol's text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from conformance import protocol

Problem = dict[str, Any]  # the lines after `problem`, in order and in their natural shapes

FULL_LINES = {
    "milkink": ("formulation", "M", "features", "sizes", "y", "sizes_test", "X_test", "X"),
    "svmplus": (
        *("C", "gamma", "theta", "kernel_x", "degree_x", "gamma_x"),
        *("kernel_xstar", "degree_xstar", "gamma_xstar"),
        *("features", "features_star", "y", "X", "X_star", "X_test"),
    ),
}
_ONLY_IN_FULL = {"milkink": ("sizes_test", "X_test"), "svmplus": ("theta",)}
LINES = {
    algorithm: tuple(name for name in lines if name not in _ONLY_IN_FULL[algorithm])
    for algorithm, lines in FULL_LINES.items()
}
ONE_CHANGE = "one change at a time"  # a family, in which no stale result is right
_WIDTHS = {"X": "features", "X_test": "features", "X_star": "features_star"}
_VECTORS = ("sizes", "sizes_test", "y")
_REAL = ("M", "C", "gamma", "theta", "gamma_x", "gamma_xstar", "y")


class Case(NamedTuple):
    family: str
    problem: Problem


def by_size(cases: Iterable[Case]) -> list[Case]:
    """Smallest first, so that the first failure can be worked by hand."""
    return sorted(cases, key=lambda case: sum(map(np.size, case.problem.values())))


def text(problems: Iterable[Problem]) -> Iterator[str]:
    for number, problem in enumerate(problems, 1):
        yield from protocol.written(number, problem)


def shaped(record: protocol.Record) -> Problem:
    """Make numbers, vectors and matrices of a problem's flat lines, which are in order."""
    problem: Problem = {}
    for name, values in record.items():
        if name in _WIDTHS:
            width = problem[_WIDTHS[name]]
            if width < 1 or len(values) % width:
                raise ValueError(f"{name} has {len(values)} numbers, which are no rows of {width}")
            problem[name] = values.reshape(-1, width)
            continue
        if name not in _REAL:
            if not (np.isfinite(values) & (values == values.round())).all():
                raise ValueError(f"{name} must be whole")
            values = values.astype(int)
        if name not in _VECTORS and len(values) != 1:
            raise ValueError(f"{name} must be one number")
        problem[name] = values if name in _VECTORS else values.item()
    return problem
