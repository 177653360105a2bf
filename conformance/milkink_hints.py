"""Hints for a port of MIL-kink that fails."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from conformance.hints import Cause, Evidence, only_cause
from conformance.milkink_cases import our_normal
from conformance.milkink_judge import (
    Kinks,
    allowed_error,
    is_optimal,
    own_kinks,
    wrong_decisions,
    wrong_normal,
)
from conformance.problems import Problem
from conformance.protocol import Record


def _has_other_barycenters(p: Problem, a: Record, tol: float, pooled: bool) -> bool:
    """Is w the normal with both classes pooled, or with both averaged bag by bag?"""
    labels = np.repeat(p["y"], p["sizes"])
    weights = np.repeat(np.ones(len(p["y"])) if pooled else 1 / p["sizes"], p["sizes"])
    b, a_ = (np.average(p["X"], axis=0, weights=weights * (labels == c)) for c in (1, -1))
    return not wrong_normal(p, a["w"], tol, p["M"] * (b - a_))


def _lacks_m(p: Problem, a: Record, tol: float) -> bool:
    return not wrong_normal(p, p["M"] * a["w"], tol)


def _from_zero(p: Problem, a: Record) -> Kinks:
    """The kinks if each bag's largest score is sought from 0."""
    alpha, beta = own_kinks(p, a)
    return Kinks(np.maximum(alpha, 1) if p["formulation"] == 2 else alpha, np.minimum(beta, 1))


def _without_margin(p: Problem, a: Record) -> Kinks:
    return Kinks(*(values - 1 for values in own_kinks(p, a)))


def _swapped(p: Problem, a: Record) -> Kinks:
    return own_kinks(p, a, 3 - p["formulation"])


def _minus_beta(p: Problem, a: Record) -> Kinks:
    alpha, beta = own_kinks(p, a)
    return Kinks(alpha, -beta)


def _explained_by(variant: Callable[[Problem, Record], Kinks], text: str) -> tuple[Cause, Cause]:
    """The causes for a port whose kinks are a variant's, whether it shows them or not."""

    def shows(p: Problem, a: Record, tol: float) -> bool:
        pairs = [(a[name], ours) for name, ours in variant(p, a)._asdict().items() if name in a]
        return all(
            len(x) == len(y) and abs(x - y).max() <= allowed_error(p, a, tol) for x, y in pairs
        )

    def implies(p: Problem, a: Record, tol: float) -> bool:
        return is_optimal(p, a, tol, variant(p, a))

    return Cause("kinks", shows, text), Cause("bias", implies, text)


def _has_zeroed_entries(p: Problem, a: Record, tol: float) -> bool:
    w = our_normal(p)
    return not wrong_normal(p, a["w"], tol, np.where(a["w"] == 0, 0, w))


def _pools_by_the_mean(suffix: str) -> Cause:
    return Cause(
        f"decision{suffix}",
        lambda p, a, tol: not wrong_decisions(p, a, tol, suffix, np.mean),
        "these are the mean scores of the bags, but a bag's largest score decides",
    )


_CAUSES = (
    Cause("normal", _has_zeroed_entries, "w is right but for entries of 0, which should not be 0"),
    Cause(
        "normal",
        lambda p, a, tol: not wrong_normal(p, -a["w"], tol),
        "w has the opposite sign: it points from the negative barycenter a to the positive b",
    ),
    Cause(
        "normal",
        partial(_has_other_barycenters, pooled=True),
        "b pools the positive instances, but it is the mean of the positive bags' means",
    ),
    Cause(
        "normal",
        partial(_has_other_barycenters, pooled=False),
        "a is the mean of the negative bags' means, but it pools all negative instances",
    ),
    Cause("normal", _lacks_m, "w is b - a, but it must be M (b - a)"),
    Cause(
        "bias",
        lambda p, a, tol: is_optimal(p, a, tol, own_kinks(p, a), sign=-1),
        "gamma has the opposite sign: the hyperplane is w.x = gamma, so the intercept is -gamma",
    ),
    *_explained_by(_swapped, "the formulations have changed places: 1 has an alpha per instance"),
    *_explained_by(partial(own_kinks, formulation=1), "every answer is that of Formulation 1"),
    *_explained_by(partial(own_kinks, formulation=2), "every answer is that of Formulation 2"),
    *_explained_by(_without_margin, "the margin is missing: alpha = w.x + 1, beta = 1 - max w.x"),
    *_explained_by(_from_zero, "a bag's largest score starts from 0, but scores can be negative"),
    *_explained_by(_minus_beta, "beta has the opposite sign: its kinks lie at -beta"),
    _pools_by_the_mean(""),
    _pools_by_the_mean("_test"),
)


def hint(evidence: Evidence) -> str:
    return only_cause(_CAUSES, evidence)
