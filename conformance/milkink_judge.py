"""Judge a port of MIL-kink stage by stage, each from the port's own output of the one before.

No fixed tolerance suits all data, so each stage allows the rounding of its own sums in any order.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import milkink
from conformance.kit import Fault, Hint, Kit, Problem, differs, miscounted, shown
from conformance.milkink_cases import bags, cases
from conformance.protocol import Array, Record

_ROUNDING = 4 * sys.float_info.epsilon  # allowed for each term of a sum
_FEW_DIGITS = 1e-5  # the tol at which float32, or six printed digits, pass


class _Kinks(NamedTuple):
    alpha: Array
    beta: Array


def _normal_fault(p: Problem, w: Array, tol: float, expected: Array | None = None) -> Fault | None:
    if expected is None:
        expected = milkink.barycenter_normal(bags(p), p["y"], M=p["M"])
    allowed = (_ROUNDING * len(p["X"]) + tol) * p["M"] * abs(p["X"]).max(axis=0)
    return differs("normal", "w", expected, w, allowed)


def _kinks(p: Problem, a: Record, formulation: int | None = None) -> _Kinks:
    return _Kinks(
        *milkink.kinks(bags(p), p["y"], a["w"], formulation=formulation or p["formulation"])
    )


def _allowed(p: Problem, a: Record, tol: float) -> float:
    return float((_ROUNDING * (p["features"] + 1) + tol) * ((abs(p["X"]) @ abs(a["w"])).max() + 1))


def _is_optimal(p: Problem, a: Record, tol: float, kinks: _Kinks, sign: int = 1) -> bool:
    return milkink.certify(*kinks, sign * a["gamma"].item()).distance <= _allowed(p, a, tol)


def _judge(p: Problem, a: Record, tol: float) -> Fault | None:
    if fault := miscounted(a, w=p["features"], gamma=1) or _normal_fault(p, a["w"], tol):
        return fault
    kinks, allowed = _kinks(p, a), _allowed(p, a, tol)
    for name, ours in kinks._asdict().items():
        if fault := miscounted(a, **{name: len(ours)}):
            return fault._replace(stage="kinks")
        if fault := differs("kinks", name, ours, a.get(name, ours), allowed):
            return fault
    kinks = _Kinks(a.get("alpha", kinks.alpha), a.get("beta", kinks.beta))
    if _is_optimal(p, a, tol, kinks):
        return None
    low, high = map(float, milkink.solve(*kinks).interval)
    detail = f"the kinks of its w are alpha = {shown(kinks.alpha)}; -beta = {shown(-kinks.beta)}"
    return Fault(
        "bias", f"gamma in [{shown(low)}, {shown(high)}]", f"gamma = {shown(a['gamma'])}", detail
    )


def _has_other_barycenters(p: Problem, a: Record, tol: float, pooled: bool) -> bool:
    """Is w the normal with both classes pooled, or with both averaged bag by bag?"""
    labels = np.repeat(p["y"], p["sizes"])
    weights = np.repeat(np.ones(len(p["y"])) if pooled else 1 / p["sizes"], p["sizes"])
    b, a_ = (np.average(p["X"], axis=0, weights=weights * (labels == c)) for c in (1, -1))
    return not _normal_fault(p, a["w"], tol, p["M"] * (b - a_))


def _is_parallel(p: Problem, a: Record, tol: float) -> bool:
    w = milkink.barycenter_normal(bags(p), p["y"])
    return bool(w @ a["w"] > (1 - _FEW_DIGITS) * np.linalg.norm(w) * np.linalg.norm(a["w"]))


def _from_zero(p: Problem, a: Record) -> _Kinks:
    """The kinks if each bag's largest score is sought from 0."""
    alpha, beta = _kinks(p, a)
    return _Kinks(np.maximum(alpha, 1) if p["formulation"] == 2 else alpha, np.minimum(beta, 1))


def _without_margin(p: Problem, a: Record) -> _Kinks:
    return _Kinks(*(values - 1 for values in _kinks(p, a)))


def _swapped(p: Problem, a: Record) -> _Kinks:
    return _kinks(p, a, 3 - p["formulation"])


def _explained_by(variant: Callable[[Problem, Record], _Kinks], text: str) -> tuple[Hint, Hint]:
    """The hints for a port whose kinks are a variant's, whether it shows them or not."""

    def shows(p: Problem, a: Record, tol: float) -> bool:
        pairs = [(a[name], ours) for name, ours in variant(p, a)._asdict().items() if name in a]
        return all(len(x) == len(y) and abs(x - y).max() <= _allowed(p, a, tol) for x, y in pairs)

    return Hint("kinks", shows, text), Hint(
        "bias", lambda p, a, tol: _is_optimal(p, a, tol, variant(p, a)), text
    )


def _has_ties(p: Problem, a: Record, tol: float) -> bool:
    alpha, beta = _kinks(p, a)
    return len({*alpha, *-beta}) < len(alpha) + len(beta)


def _has_minus_beta(p: Problem, a: Record) -> _Kinks:
    alpha, beta = _kinks(p, a)
    return _Kinks(alpha, -beta)


_DIGITS = "it is right to about six digits: print with %.17g, or for float32 pass --tol 1e-5"
_HINTS = (
    *(
        Hint(stage, lambda p, a, tol: not _judge(p, a, tol + _FEW_DIGITS), _DIGITS)
        for stage in ("normal", "kinks", "bias")
    ),
    Hint(
        "normal",
        lambda p, a, tol: not _normal_fault(p, -a["w"], tol),
        "w has the opposite sign: it points from the negative barycenter a to the positive b",
    ),
    Hint(
        "normal",
        partial(_has_other_barycenters, pooled=True),
        "b pools the positive instances, but it is the mean of the positive bags' means",
    ),
    Hint(
        "normal",
        partial(_has_other_barycenters, pooled=False),
        "a is the mean of the negative bags' means, but it pools all negative instances",
    ),
    Hint("normal", _is_parallel, "w has the right direction, but its length must be M |b - a|"),
    Hint(
        "bias",
        lambda p, a, tol: _is_optimal(p, a, tol, _kinks(p, a), sign=-1),
        "gamma has the opposite sign: the hyperplane is w.x = gamma, so the intercept is -gamma",
        passes_too=True,
    ),
    Hint(
        "bias",
        lambda p, a, tol: milkink.solve(*_kinks(p, a)).separable,
        "only separable bags fail: Step 0 must stop with any gamma in [gamma_alpha, gamma_beta]",
    ),
    *_explained_by(
        _swapped, "this is right for the other formulation: 1 has an alpha per instance"
    ),
    *_explained_by(_without_margin, "the margin is missing: alpha = w.x + 1, beta = 1 - max w.x"),
    *_explained_by(_from_zero, "a bag's largest score starts from 0, but scores can be negative"),
    *(
        hint._replace(passes_too=True)
        for hint in _explained_by(
            _has_minus_beta, "beta has the opposite sign: its kinks lie at -beta"
        )
    ),
    Hint("bias", _has_ties, "only problems with equal kinks fail: each one raises the slope by 1"),
)
KIT = Kit("milkink", cases, ("w", "gamma"), ("alpha", "beta"), 0.0, _judge, _HINTS)
