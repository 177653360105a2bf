"""What is wrong with an answer, and how it is shown."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from conformance.protocol import Record

_MOST_SHOWN = 8  # numbers


class Fault(NamedTuple):
    """The first stage of an answer that is wrong."""

    stage: str
    expected: str
    got: str
    detail: str = ""


def shown(values: ArrayLike, first: int = 0) -> str:
    """A few of the values, among them the one at `first`."""
    numbers = np.ravel(values).tolist()
    start = first if first >= _MOST_SHOWN else 0
    words = [f"{x + 0.0:.16g}" for x in numbers[start : start + _MOST_SHOWN]]
    if start > 0:
        words.insert(0, "...")
    if start + _MOST_SHOWN < len(numbers):
        words.append("...")
    return " ".join(words)


def malformed(answer: Record, required: tuple[str, ...]) -> Fault | None:
    for name in required:
        if name not in answer:
            return Fault("answer", f"a line {name}", ", ".join(answer) or "no lines")
    for name, values in answer.items():
        if not np.isfinite(values).all():
            return Fault("answer", f"finite numbers in {name}", shown(values), "NaN or infinity")
    if "seconds" in required and not (len(answer["seconds"]) == 1 and answer["seconds"] >= 0):
        return Fault("answer", "seconds as one number, 0 or more", shown(answer["seconds"]))
    return None


def miscounted(answer: Record, **counts: int) -> Fault | None:
    for name, count in counts.items():
        if name in answer and len(answer[name]) != count:
            return Fault("answer", f"a count of {count} for {name}", f"{len(answer[name])}")
    return None


def differs(stage: str, name: str, expected: Any, got: Any, allowed: Any) -> Fault | None:
    allowed, error = np.broadcast_arrays(allowed, np.atleast_1d(abs(got - expected)))
    wrong = ~(error <= allowed)
    if not wrong.any():
        return None
    i = int(wrong.argmax())
    detail = f"{name}[{i}] is off by {error[i]:.3g}, and {allowed[i]:.3g} is allowed"
    return Fault(stage, f"{name} = {shown(expected, i)}", f"{name} = {shown(got, i)}", detail)
