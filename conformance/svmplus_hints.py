"""Hints for a port of SVM+ that fails."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import svmplus
from conformance.hints import Cause, Evidence, only_cause
from conformance.problems import Problem
from conformance.protocol import Record
from conformance.svmplus_judge import Reference, reference, theta_of, wrong_decisions

_STAGE = "decision values"
_EARLY = 10  # times tol, within which a solver may simply have stopped early
_ROWS_FOR_A_SHIFT = 5  # fewer test rows may be off by the same amount by chance
_LEEWAY = 0.1  # a misread problem may be too ill-conditioned for the port's solver


def _solves(misread: Callable[[Problem], Problem], text: str) -> Cause:
    """The cause for a port that is right about another problem."""

    def fits(p: Problem, a: Record, tol: float) -> bool:
        try:
            return not wrong_decisions(reference(p | misread(p)), a["decision"], tol)
        except svmplus.ConvergenceError:
            return False

    return Cause(_STAGE, fits, text)


def _is_negated(p: Problem, a: Record, tol: float) -> bool:
    return not wrong_decisions(reference(p), -a["decision"], tol)


def _agrees_but_for_b(ours: Reference, a: Record, tol: float) -> bool:
    shift = np.median(a["decision"] - ours.decision)
    return not wrong_decisions(ours, a["decision"] - shift, tol)


def _has_a_wrong_b(p: Problem, a: Record, tol: float) -> bool:
    """Would our b in place of the port's mend its values? If it gives none, any constant may."""
    ours = reference(p)
    if len(a.get("b", ())) != 1:
        return _agrees_but_for_b(ours, a, tol)
    return not wrong_decisions(ours, a["decision"] - a["b"] + ours.solution.b, tol)


def _is_ordinary_svm(p: Problem, a: Record, tol: float) -> bool:
    """Its b need not be unique."""
    try:
        return _agrees_but_for_b(reference(p | {"theta": 1}), a, tol)
    except svmplus.ConvergenceError:
        return False


def _swapped_kernels(p: Problem) -> Problem:
    return {
        "gamma_x": p["gamma_xstar"],
        "gamma_xstar": p["gamma_x"],
        "degree_x": p["degree_xstar"],
        "degree_xstar": p["degree_x"],
    }


def _capped_degrees(p: Problem) -> Problem:
    return {name: min(p[name], 3) for name in ("degree_x", "degree_xstar")}


def _first_columns(count: int) -> Cause:
    return _solves(
        lambda p: {"X_star": p["X_star"][:, :count]},
        f"this is right for the first {count} of the columns of X*: read all features_star of them",
    )


_CAUSES = (
    Cause(
        _STAGE,
        _is_negated,
        "the sign is opposite, which is a convention: decision = w.z + b is positive for y = 1",
    ),
    _solves(lambda p: {"gamma": 1 / p["gamma"]}, "gamma is inverted: the dual divides K* by it"),
    _solves(lambda p: {"C": p["gamma"], "gamma": p["C"]}, "C and gamma have changed places"),
    _solves(_swapped_kernels, "the parameters of the two kernels have changed places"),
    _solves(_capped_degrees, "this is right for a degree of 3, but the degree may be higher"),
    _solves(lambda p: {"theta": math.inf}, "theta is ignored: the dual needs alpha <= theta C"),
    _first_columns(1),
    _first_columns(2),
)


def _causes_up_to_b(shown: Problem) -> tuple[Cause, Cause]:
    """Their words suit the problem that the report shows."""
    rule = "a support vector has y (f + b) = 1 - xi"
    if theta_of(shown) < math.inf:
        rule += ", unless its alpha is at the cap of theta C"
    ordinary = "this is an ordinary SVM: X* is ignored, or alpha is capped at C"
    return (
        Cause(_STAGE, _has_a_wrong_b, f"the values are off by a constant, so b is wrong:\n{rule}"),
        Cause(_STAGE, _is_ordinary_svm, ordinary),
    )


def _error_beside_the_margin(p: Problem, a: Record) -> float:
    ours = reference(p).nearest(a["decision"], 0)
    return float((abs(a["decision"] - ours) / np.maximum(1, abs(ours))).max())


def hint(evidence: Evidence) -> str:
    """A solver that stops early can mimic any cause that makes so little difference."""
    if all(_error_beside_the_margin(p, a) <= _EARLY * evidence.tol for p, a in evidence.failed):
        return ""
    shows_a_shift = any(len(p["X_test"]) >= _ROWS_FOR_A_SHIFT for p, _ in evidence.failed)
    first, _ = evidence.failed[0]
    causes = _CAUSES + _causes_up_to_b(first) if shows_a_shift else _CAUSES
    return only_cause(causes, evidence, _LEEWAY)
