"""The problems of --full for SVM+: each has a finite theta, whose cap binds in most."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.random import RandomState

from conformance import draws, svmplus_cases, svmplus_drawn, svmplus_judge
from conformance.problems import ONE_CHANGE, Case, Problem
from conformance.svmplus_fair import is_fair

_THETAS = (1.2, 1.5, 1.1, 1.0, 2.0, 1.3, 1.75)  # for the made problems, in turn
_OF_A_FAMILY = {ONE_CHANGE: 1.4, "one positive in 50": 4.5, "one negative in 50": 8.0}


def with_theta(p: Problem, theta: float) -> Problem:
    return {"C": p["C"], "gamma": p["gamma"], "theta": theta} | p


def extended(cases: Iterable[Case]) -> Iterator[Case]:
    """Made problems. The first of those that change one line at a time changes theta alone."""
    has_changed = False
    for (family, p), theta in zip(cases, itertools.cycle(_THETAS)):
        if family == ONE_CHANGE and not has_changed:
            has_changed = True
            yield Case(family, with_theta(p, 1.1))
        yield Case(family, with_theta(p, _OF_A_FAMILY.get(family, theta)))


def _many_optimal_b(rng: RandomState) -> Problem:
    """Equal classes at a small C: every alpha is at its cap, and no margin pins b down."""
    return with_theta(
        svmplus_cases.problem(rng, ("rbf", "rbf"), (20, 20), share=0.5) | {"C": 0.2}, 1.0
    )


def _draw(rng: RandomState) -> Problem:
    """Some labels are flipped, as the cap binds at points that neither X nor X* explains."""
    p = svmplus_drawn.draw(rng)
    y = np.where(rng.rand(len(p["y"])) < 0.1, -p["y"], p["y"])
    C = rng.choice([p["C"], draws.between(rng, 1.1, 10)])
    thetas = [1, draws.between(rng, 1.1, 3), draws.between(rng, 3, 20)]
    theta = rng.choice(thetas, p=[0.15, 0.75, 0.1])
    gamma = max(p["gamma"], C / 1000)
    return with_theta(p | {"y": y, "C": float(C), "gamma": float(f"{gamma:.2g}")}, float(theta))


def _binds(p: Problem) -> bool:
    if not svmplus_drawn.is_promising(p):
        return False
    return bool(svmplus_judge.reference(p).solution.alpha.max() > 0.999 * p["theta"] * p["C"])


_WANTED: svmplus_drawn.Wanted = [
    (18, lambda p: p["C"] < 1 and _binds(p)),
    (18, lambda p: p["C"] > 1 and _binds(p)),
    (4, lambda p: p["C"] >= 300 * p["gamma"] and is_fair(p)),
    (10, is_fair),
]


def cases(seed: int) -> Iterator[Case]:
    yield from extended(svmplus_cases.cases())
    yield from svmplus_cases.family("many optimal b", 3, _many_optimal_b)
    yield from svmplus_drawn.kept(seed, _draw, _WANTED)
