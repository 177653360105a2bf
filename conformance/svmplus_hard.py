"""Problems that grade the numerical strength of a port of SVM+. A correct port may fail them."""

from __future__ import annotations

import functools
import itertools
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from numpy.random import RandomState

from conformance import svmplus_judge
from conformance.problems import Case, Problem, by_size
from conformance.protocol import Record
from conformance.svmplus_cases import Draw, family, problem


class _Family(NamedTuple):
    problems: int
    draw: Draw
    meaning: str  # of a failure, for the port's users


def _stiff(rng: RandomState, points: tuple[int, int]) -> Problem:
    p = problem(rng, (rng.choice(["linear", "rbf", "rbf"]), "linear"), points, features=(2, 5))
    return p | {"C": rng.choice([100, 1000, 1000]), "gamma": rng.choice([0.01, 0.01, 0.1])}


def _offset(rng: RandomState, offset: float) -> Problem:
    p = problem(rng, ("rbf", "rbf"))
    return p | {name: p[name] + offset for name in ("X", "X_star", "X_test")}


def _large_features(rng: RandomState) -> Problem:
    """Classes that a hyperplane separates, so that alpha falls with the square of the scale."""
    p = problem(rng, ("linear", "rbf"), features=(2, 5))
    p["X"][:, 0] = p["y"] * (0.2 + abs(p["X"][:, 0]))
    scale = rng.choice([1000, 3000])
    return p | {name: (scale * p[name]).round() for name in ("X", "X_test")}


def _tiny_cost(rng: RandomState) -> Problem:
    p = problem(rng, (rng.choice(["linear", "rbf"]), "rbf"), (20, 30), share=0.5)
    return p | {"C": rng.choice([1e-5, 2e-5])}


_FAMILIES = {
    "large C, small gamma": _Family(
        8,
        partial(_stiff, points=(40, 120)),
        "A search over C and gamma will reach settings at which the model is wrong. Look for a "
        "cap on the steps, a ridge on the diagonal, or Gram matrices in float32.",
    ),
    "large C, small gamma, many points": _Family(
        3,
        partial(_stiff, points=(200, 300)),
        "The same settings fail on a few hundred points, where rounding counts for more.",
    ),
    "offset of 1e3": _Family(
        4,
        partial(_offset, offset=1e3),
        "Features such as years must be centred first. Distances computed as |a|^2 + |b|^2 - 2 a.b "
        "in float32 do this.",
    ),
    "offset of 1e7": _Family(
        4,
        partial(_offset, offset=1e7),
        "Features such as timestamps must be centred first. Distances computed as "
        "|a|^2 + |b|^2 - 2 a.b do this, even in float64.",
    ),
    "large features": _Family(
        4,
        _large_features,
        "Features in the thousands must be scaled first. They make every alpha tiny, so a fixed "
        "threshold for support vectors drops them all.",
    ),
    "tiny C": _Family(
        4,
        _tiny_cost,
        "At the small end of a search over C, predictions are noise. All decision values are "
        "below 1e-3 there, so an absolute tolerance stops the solver too early.",
    ),
}


@functools.cache
def cases() -> list[Case]:
    families = (family(name, count, draw) for name, (count, draw, _) in _FAMILIES.items())
    return by_size(itertools.chain.from_iterable(families))


def graded(
    rows: list[dict[str, Any]], asked: list[Case], answers: list[Record]
) -> Iterator[dict[str, Any]]:
    """Add to each family's row its worst error, in the units of --tol."""
    for row in rows:
        errors = [
            svmplus_judge.error(case.problem, answer)
            for case, answer in zip(asked, answers, strict=False)
            if case.family == row["family"] and "skip" not in answer
        ]
        yield row | {"worst error": float(f"{max(errors):.2g}") if errors else None}


def meaning(rows: list[dict[str, Any]]) -> str:
    """What the families with a failure mean for the people who use the port."""
    failed = [row["family"] for row in rows if row["failed"]]
    if not failed:
        return ""
    paragraphs = ["A port whose mathematics is right may fail here. For its users, this means:"]
    for name in failed:
        paragraphs.append(textwrap.fill(f"{name}: {_FAMILIES[name].meaning}", 100))
    return "".join(f"\n{paragraph}\n" for paragraph in paragraphs)
