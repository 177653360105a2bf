"""Judge a port of MIL-kink stage by stage, each from the port's own output of the one before.

No fixed tolerance suits all data, so each stage allows the rounding of its own sums in any order.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import milkink
from conformance.faults import Fault, differs, miscounted, shown
from conformance.milkink_cases import bags, our_normal
from conformance.problems import Problem
from conformance.protocol import Array, Record

_ROUNDING = 4 * sys.float_info.epsilon  # allowed for each term of a sum


class Kinks(NamedTuple):
    alpha: Array
    beta: Array


def validate(p: Problem) -> None:
    if len(p["sizes"]) != len(p["y"]) or (p["sizes"] < 1).any() or p["sizes"].sum() != len(p["X"]):
        raise ValueError("sizes must give 1 or more rows for each label, and add up to those of X")
    if set(p["y"].tolist()) != {-1, 1}:
        raise ValueError("y must hold both -1 and 1 and nothing else")
    w = our_normal(p)
    milkink.kinks(bags(p), p["y"], w, formulation=p["formulation"])
    if "X_test" in p:
        sizes = p["sizes_test"]
        if min(sizes, default=0) < 1 or sizes.sum() != len(p["X_test"]):
            raise ValueError(
                "sizes_test must give 1 or more rows a bag, and add up to those of X_test"
            )
        if not np.isfinite(p["X_test"] @ w).all():
            raise ValueError("the scores of X_test must be finite")


def wrong_normal(p: Problem, w: Array, tol: float, expected: Array | None = None) -> Fault | None:
    if expected is None:
        expected = our_normal(p)
    allowed = (_ROUNDING * len(p["X"]) + tol) * p["M"] * abs(p["X"]).max(axis=0)
    return differs("normal", "w", expected, w, allowed)


def own_kinks(p: Problem, a: Record, formulation: int | None = None) -> Kinks:
    """The kinks of the port's w."""
    formulation = formulation or p["formulation"]
    return Kinks(*milkink.kinks(bags(p), p["y"], a["w"], formulation=formulation))


def allowed_error(p: Problem, a: Record, tol: float) -> float:
    """In a kink, and in the bias."""
    largest_sum = (abs(p["X"]) @ abs(a["w"])).max() + 1
    return float((_ROUNDING * (p["features"] + 1) + tol) * largest_sum)


def is_optimal(p: Problem, a: Record, tol: float, kinks: Kinks, sign: int = 1) -> bool:
    return milkink.certify(*kinks, sign * a["gamma"].item()).distance <= allowed_error(p, a, tol)


def _wrong_kinks(p: Problem, a: Record, tol: float, kinks: Kinks) -> Fault | None:
    for name, ours in kinks._asdict().items():
        if name not in a:
            continue
        fault = miscounted(a, **{name: len(ours)})
        fault = fault or differs("kinks", name, ours, a[name], allowed_error(p, a, tol))
        if fault:
            return fault._replace(stage="kinks")
    return None


def _wrong_bias(p: Problem, a: Record, tol: float, kinks: Kinks) -> Fault | None:
    kinks = Kinks(a.get("alpha", kinks.alpha), a.get("beta", kinks.beta))
    if is_optimal(p, a, tol, kinks):
        return None
    certificate = milkink.certify(*kinks, a["gamma"].item())
    low, high = map(float, certificate.interval)
    expected = f"gamma in [{shown(low)}, {shown(high)}]"
    distance = float(certificate.distance)
    detail = (
        f"gamma is off by {distance:.3g}, and {allowed_error(p, a, tol):.3g} is allowed\n"
        f"the kinks of its w are alpha = {shown(kinks.alpha)}; -beta = {shown(-kinks.beta)}"
    )
    return Fault("bias", expected, f"gamma = {shown(a['gamma'])}", detail)


def wrong_decisions(
    p: Problem, a: Record, tol: float, suffix: str = "", pool: Callable[[Array], float] = np.max
) -> Fault | None:
    """From the port's own w and gamma, on the training bags or, with "_test", on the test bags."""
    name = f"decision{suffix}"
    if name not in a:
        return None
    X, sizes = p[f"X{suffix}"], p[f"sizes{suffix}"]
    scores = np.split(X @ a["w"] - a["gamma"], np.cumsum(sizes)[:-1])
    expected = np.array([pool(bag) for bag in scores])
    allowed = allowed_error(p | {"X": X}, a, tol) + allowed_error(p, a, tol)  # in w.x and gamma
    return miscounted(a, **{name: len(sizes)}) or differs(name, name, expected, a[name], allowed)


def judge(p: Problem, a: Record, tol: float) -> Fault | None:
    fault = miscounted(a, w=p["features"], gamma=1)
    fault = fault or wrong_normal(p, a["w"], tol)
    if fault:
        return fault
    kinks = own_kinks(p, a)
    fault = _wrong_kinks(p, a, tol, kinks) or _wrong_bias(p, a, tol, kinks)
    return fault or wrong_decisions(p, a, tol) or wrong_decisions(p, a, tol, "_test")
