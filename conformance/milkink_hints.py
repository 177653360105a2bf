"""The likely causes when a port of MIL-kink fails, with the most specific first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

import milkink
from conformance.hints import Hint
from conformance.milkink_cases import bags
from conformance.milkink_judge import (
    Kinks,
    allowed_error,
    is_optimal,
    judge,
    own_kinks,
    wrong_normal,
)
from conformance.problems import Problem
from conformance.protocol import Record

_FEW_DIGITS = 1e-5  # the tol at which float32, or six printed digits, pass
_SENTINEL = 1e6  # a score below minus this may be below a port's idea of minus infinity


def _has_other_barycenters(p: Problem, a: Record, tol: float, pooled: bool) -> bool:
    """Is w the normal with both classes pooled, or with both averaged bag by bag?"""
    labels = np.repeat(p["y"], p["sizes"])
    weights = np.repeat(np.ones(len(p["y"])) if pooled else 1 / p["sizes"], p["sizes"])
    b, a_ = (np.average(p["X"], axis=0, weights=weights * (labels == c)) for c in (1, -1))
    return not wrong_normal(p, a["w"], tol, p["M"] * (b - a_))


def _is_nearly_right(p: Problem, a: Record, tol: float) -> bool:
    return not judge(p, a, tol + _FEW_DIGITS)


def _is_parallel(p: Problem, a: Record, tol: float) -> bool:
    w = milkink.barycenter_normal(bags(p), p["y"])
    return bool(w @ a["w"] > (1 - _FEW_DIGITS) * np.linalg.norm(w) * np.linalg.norm(a["w"]))


def _from_zero(p: Problem, a: Record) -> Kinks:
    """The kinks if each bag's largest score is sought from 0."""
    alpha, beta = own_kinks(p, a)
    return Kinks(np.maximum(alpha, 1) if p["formulation"] == 2 else alpha, np.minimum(beta, 1))


def _without_margin(p: Problem, a: Record) -> Kinks:
    return Kinks(*(values - 1 for values in own_kinks(p, a)))


def _swapped(p: Problem, a: Record) -> Kinks:
    return own_kinks(p, a, 3 - p["formulation"])


def _explained_by(variant: Callable[[Problem, Record], Kinks], text: str) -> tuple[Hint, Hint]:
    """The hints for a port whose kinks are a variant's, whether it shows them or not."""

    def shows(p: Problem, a: Record, tol: float) -> bool:
        pairs = [(a[name], ours) for name, ours in variant(p, a)._asdict().items() if name in a]
        return all(
            len(x) == len(y) and abs(x - y).max() <= allowed_error(p, a, tol) for x, y in pairs
        )

    def implies(p: Problem, a: Record, tol: float) -> bool:
        return is_optimal(p, a, tol, variant(p, a))

    return Hint("kinks", shows, text), Hint("bias", implies, text)


def _has_ties(p: Problem, a: Record, tol: float) -> bool:
    alpha, beta = own_kinks(p, a)
    return len({*alpha, *-beta}) < len(alpha) + len(beta)


def _has_very_low_scores(p: Problem, a: Record, tol: float) -> bool:
    return bool((p["X"] @ a["w"]).min() < -_SENTINEL)


def _has_zeroed_entries(p: Problem, a: Record, tol: float) -> bool:
    w = milkink.barycenter_normal(bags(p), p["y"], M=p["M"])
    return not wrong_normal(p, a["w"], tol, np.where(a["w"] == 0, 0, w))


def _has_minus_beta(p: Problem, a: Record) -> Kinks:
    alpha, beta = own_kinks(p, a)
    return Kinks(alpha, -beta)


_DIGITS = "it is right to about six digits: print with %.17g, or for float32 pass --tol 1e-5"
_CLOSE = (
    "it is right to about six digits: compare and sort the kinks in float64, with no tolerance "
    "for ties, and print with %.17g. For a port in float32 pass --tol 1e-5"
)
HINTS = (
    Hint("normal", _has_zeroed_entries, "some entries of w are 0, but small ones must be kept"),
    Hint("normal", _is_nearly_right, _DIGITS),
    Hint("kinks", _is_nearly_right, _DIGITS),
    Hint("bias", _is_nearly_right, _CLOSE),
    Hint(
        "normal",
        lambda p, a, tol: not wrong_normal(p, -a["w"], tol),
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
        lambda p, a, tol: is_optimal(p, a, tol, own_kinks(p, a), sign=-1),
        "gamma has the opposite sign: the hyperplane is w.x = gamma, so the intercept is -gamma",
        passes_too=True,
    ),
    Hint(
        "bias",
        lambda p, a, tol: milkink.solve(*own_kinks(p, a)).separable,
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
    Hint(
        "bias",
        _has_very_low_scores,
        "only problems with very low scores fail: start a bag's maximum from its first score",
    ),
)
