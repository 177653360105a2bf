"""Hints for a port of SVM+ that fails."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import svmplus
from conformance.hints import Cause, Evidence, Trait, only_cause, shared_trait
from conformance.problems import Problem
from conformance.protocol import Array, Record
from conformance.svmplus_cases import KERNELS
from conformance.svmplus_judge import Reference, reference, wrong_decisions

_STAGE = "decision values"
_EARLY = 10  # times tol, within which a solver may simply have stopped early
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
        return _agrees_but_for_b(reference(p, theta=1), a, tol)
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
    Cause(
        _STAGE,
        _is_shifted,
        "the values are off by a constant, so b is wrong: a support vector has y (f + b) = 1 - xi",
    ),
    _solves(lambda p: {"gamma": 1 / p["gamma"]}, "gamma is inverted: the dual divides K* by it"),
    _solves(lambda p: {"C": p["gamma"], "gamma": p["C"]}, "C and gamma have changed places"),
    _solves(_swapped_kernels, "the parameters of the two kernels have changed places"),
    Cause(
        _STAGE, _is_ordinary_svm, "this is an ordinary SVM: X* is ignored, or alpha is capped at C"
    ),
    _solves(_capped_degrees, "this is right for a degree of 3, but the degree may be higher"),
    _first_columns(1),
    _first_columns(2),
)
_TRAITS = (
    Trait(lambda p: min(np.mean(p["y"] > 0), np.mean(p["y"] < 0)) < _RARE, "a rare class"),
    Trait(lambda p: _distinct(p["X"]) < _distinct(p["X"], p["y"]), "a row of X under both labels"),
    Trait(lambda p: _distinct(p["X"]) < len(p["X"]), "repeated rows"),
    Trait(_uses("rbf"), "an RBF kernel"),
    Trait(_uses("poly"), "a polynomial kernel"),
)


def _error_beside_the_margin(p: Problem, a: Record) -> float:
    ours = reference(p).decision
    return float((abs(a["decision"] - ours) / np.maximum(1, abs(ours))).max())


def hint(evidence: Evidence) -> str:
    """A solver that stops early can mimic any cause that makes so little difference."""
    worst = max(_error_beside_the_margin(p, a) for p, a in evidence.failed)
    if evidence.stage == _STAGE and worst <= _EARLY * evidence.tol:
        return (
            f"observed: no value is off by more than {worst:.2g} of the margin or of itself. "
            "See if a tighter tolerance in the port helps"
        )
    return only_cause(_CAUSES, evidence) or shared_trait(_TRAITS, evidence)
