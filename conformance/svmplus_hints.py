"""Hints for a port of SVM+ that fails."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import svmplus
from conformance.hints import Cause, Evidence, Hint, Trait, only_cause, shared_trait
from conformance.problems import Problem
from conformance.protocol import Array, Record
from conformance.svmplus_cases import KERNELS
from conformance.svmplus_fair import USUAL_GAP
from conformance.svmplus_judge import Reference, gram, judge, reference, wrong_decisions

_STAGE = "decision values"
_EARLY = 10  # times tol, within which a solver may simply have stopped early
_ROWS_FOR_A_SHIFT = 5  # fewer test rows may be off by the same amount by chance
_LEEWAY = 0.1  # a misread problem may be too ill-conditioned for the port's solver
_RARE = 0.05  # a class's share of the points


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


def _is_shifted(p: Problem, a: Record, tol: float) -> bool:
    return _agrees_but_for_b(reference(p), a, tol)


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


def _distinct(*columns: Array) -> int:
    return len(np.unique(np.column_stack(columns), axis=0))


def _uses(kernel: str) -> Callable[[Problem], bool]:
    return lambda p: KERNELS.index(kernel) in (p["kernel_x"], p["kernel_xstar"])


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
_CAUSES_UP_TO_B = (  # with one test row, any answer is right but for b
    Cause(
        _STAGE,
        _is_shifted,
        "the values are off by a constant, so b is wrong:\n"
        "a support vector has y (f + b) = 1 - xi, unless its alpha is at the cap of theta C",
    ),
    Cause(
        _STAGE, _is_ordinary_svm, "this is an ordinary SVM: X* is ignored, or alpha is capped at C"
    ),
)
_TRAITS = (
    Trait(lambda p: min(np.mean(p["y"] > 0), np.mean(p["y"] < 0)) < _RARE, "a rare class"),
    Trait(lambda p: _distinct(p["X"]) < _distinct(p["X"], p["y"]), "a row of X under both labels"),
    Trait(lambda p: _distinct(p["X"]) < len(p["X"]), "repeated rows"),
    Trait(_uses("rbf"), "an RBF kernel"),
    Trait(_uses("poly"), "a polynomial kernel"),
)


def _error_beside_the_margin(p: Problem, a: Record) -> float:
    ours = reference(p).nearest(a["decision"], 0)
    return float((abs(a["decision"] - ours) / np.maximum(1, abs(ours))).max())


def _error_of_an_expanded_dual(p: Problem) -> float:
    """About how far off a solver may stop if delta' K* delta is multiplied out.

    The constant term is then lost from the objective, which grows by as much, and so does a gap
    that is measured against it. The decision values are off by a few times the root of that gap.
    """
    constant = p["C"] ** 2 * gram(p, "xstar", p["X_star"], p["X_star"]).sum() / (2 * p["gamma"])
    return float(5 * np.sqrt(USUAL_GAP * constant / reference(p).solution.certificate.primal))


def _is_within(p: Problem, a: Record, tol: float) -> bool:
    """Does the answer pass at this tol, if small decision values are judged by the margin?"""
    fault = judge(p, a, tol)
    return not fault or (fault.stage == _STAGE and _error_beside_the_margin(p, a) <= tol)


def _fits_an_expanded_dual(p: Problem, a: Record) -> bool:
    """An error that may be as large as the margin leaves the answer free."""
    tol = _error_of_an_expanded_dual(p)
    return tol >= 1 or _is_within(p, a, tol)


def _imprecision(evidence: Evidence) -> Hint | None:
    """A loose solver explains each failure. It is the likely cause if most answers pass."""
    most_pass = len(evidence.passed) > len(evidence.failed)
    large = [(p, a) for p, a in evidence.failed if not _is_within(p, a, _EARLY * evidence.tol)]
    if not large:
        worst = max(_error_beside_the_margin(p, a) for p, a in evidence.failed)
        text = (
            f"observed: no decision value is off by more than {worst:.2g} of the margin or of "
            "itself.\nSee if a tighter tolerance in the port helps"
        )
        return Hint(text, most_pass)
    if most_pass and all(_fits_an_expanded_dual(p, a) for p, a in large):
        text = (
            "observed: the errors are large only where C^2 sum(K*) / gamma dwarfs the optimum.\n"
            "If the port multiplies out delta' K* delta and drops that constant, a relative\n"
            "tolerance stops too early: make delta a variable, or use an absolute tolerance.\n"
            "Otherwise look for a fixed threshold on alpha"
        )
        return Hint(text, is_precision=True)
    return None


def hint(evidence: Evidence) -> Hint:
    """A solver that stops early can mimic any cause that makes so little difference."""
    imprecision = _imprecision(evidence)
    if imprecision:
        return imprecision
    shows_a_shift = any(len(p["X_test"]) >= _ROWS_FOR_A_SHIFT for p, _ in evidence.failed)
    causes = _CAUSES + _CAUSES_UP_TO_B if shows_a_shift else _CAUSES
    return Hint(only_cause(causes, evidence, _LEEWAY) or shared_trait(_TRAITS, evidence))
