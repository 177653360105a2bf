"""What the oracle needs to know of an algorithm, and the terms in which it reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from conformance.protocol import Record

Problem = dict[str, Any]  # the lines after `problem`, in order and in their natural shapes


class Case(NamedTuple):
    family: str
    problem: Problem


class Fault(NamedTuple):
    """The first stage of an answer that is wrong."""

    stage: str
    expected: str
    got: str
    detail: str = ""


class Hint(NamedTuple):
    """A cause, which is named if it `fits` (problem, answer, tol) at every fault of its stage."""

    stage: str
    fits: Callable[[Problem, Record, float], object]
    text: str
    passes_too: bool = False  # it must fit those as well, as it would fit many a fault by chance


@dataclass(frozen=True)
class Kit:
    name: str
    cases: Callable[[], list[Case]]
    required: tuple[str, ...]
    optional: tuple[str, ...]
    tol: float
    judge: Callable[[Problem, Record, float], Fault | None]  # gets finite, required lines
    hints: tuple[Hint, ...]

    def timed(self) -> Kit:
        return replace(self, required=(*self.required, "seconds"))

    def fault(self, problem: Problem, answer: Record, tol: float) -> Fault | None:
        if missing := [name for name in self.required if name not in answer]:
            return Fault("answer", f"a line {missing[0]}", ", ".join(answer) or "no lines")
        for name, values in answer.items():
            if not np.isfinite(values).all():
                return Fault(
                    "answer", f"finite numbers in {name}", shown(values), "NaN or infinity"
                )
        if "seconds" in self.required and not (
            len(answer["seconds"]) == 1 and answer["seconds"] >= 0
        ):
            return Fault("answer", "seconds as one number, 0 or more", shown(answer["seconds"]))
        with np.errstate(all="ignore"):
            return self.judge(problem, answer, tol)


def by_size(cases: Iterable[Case]) -> list[Case]:
    """Smallest first, so that the first failure can be worked by hand."""
    return sorted(cases, key=lambda case: sum(map(np.size, case.problem.values())))


def miscounted(answer: Record, **counts: int) -> Fault | None:
    for name, count in counts.items():
        if name in answer and len(answer[name]) != count:
            return Fault("answer", f"a count of {count} for {name}", f"{len(answer[name])}")
    return None


def shown(values: ArrayLike, first: int = 0, most: int = 8) -> str:
    """Up to `most` of the values, among them the one at `first`."""
    numbers, start = np.ravel(values).tolist(), first if first >= most else 0
    text = " ".join(f"{x + 0.0:.16g}" for x in numbers[start : start + most])
    return "... " * (start > 0) + text + " ..." * (start + most < len(numbers))


def differs(stage: str, name: str, expected: Any, got: Any, allowed: Any) -> Fault | None:
    allowed, error = np.broadcast_arrays(allowed, abs(got - expected))
    if not (wrong := ~(error <= allowed)).any():
        return None
    i = int(wrong.argmax())
    detail = f"{name}[{i}] is off by {error[i]:.3g}, and {allowed[i]:.3g} is allowed"
    return Fault(stage, f"{name} = {shown(expected, i)}", f"{name} = {shown(got, i)}", detail)
