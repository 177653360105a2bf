"""The likely causes when a port of SVM+ fails, with the most specific first."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

import svmplus
from conformance.hints import Hint
from conformance.problems import Problem
from conformance.protocol import Array, Record
from conformance.svmplus_cases import KERNELS
from conformance.svmplus_judge import Reference, reference, wrong_decisions

_STAGE = "decision values"
_EARLY = 10  # times tol, within which a solver may simply have stopped early
_RARE = 0.05  # a class's share of the points


def _solves(misread: Callable[[Problem], Problem], text: str) -> Hint:
    """The hint for a port that is right about another problem."""

    def fits(p: Problem, a: Record, tol: float) -> bool:
        try:
            return not wrong_decisions(reference(p | misread(p)), a["decision"], tol)
        except svmplus.ConvergenceError:
            return False

    return Hint(_STAGE, fits, text)


def _only(has: Callable[[Problem], object], text: str) -> Iterator[Hint]:
    """The hints for a port that fails on one kind of problem alone."""
    for stage in (_STAGE, "answer"):
        yield Hint(stage, lambda p, a, tol: has(p), f"only problems with {text}")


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


def _is_near(p: Problem, a: Record, tol: float) -> bool:
    return not wrong_decisions(reference(p), a["decision"], _EARLY * tol)


def _swapped_kernels(p: Problem) -> Problem:
    return {
        "gamma_x": p["gamma_xstar"],
        "gamma_xstar": p["gamma_x"],
        "degree_x": p["degree_xstar"],
        "degree_xstar": p["degree_x"],
    }


def _capped_degrees(p: Problem) -> Problem:
    return {name: min(p[name], 3) for name in ("degree_x", "degree_xstar")}


def _first_columns(count: int) -> Hint:
    return _solves(
        lambda p: {"X_star": p["X_star"][:, :count]},
        f"this is right for the first {count} of the columns of X*: read all features_star of them",
    )


def _distinct(*columns: Array) -> int:
    return len(np.unique(np.column_stack(columns), axis=0))


def _uses(kernel: str) -> Callable[[Problem], bool]:
    return lambda p: KERNELS.index(kernel) in (p["kernel_x"], p["kernel_xstar"])


HINTS = (
    Hint(
        _STAGE,
        _is_negated,
        "the sign is opposite, which is a convention: decision = w.z + b is positive for y = 1",
    ),
    Hint(
        _STAGE,
        _is_shifted,
        "the values are off by a constant, so b is wrong: a support vector has y (f + b) = 1 - xi",
    ),
    _solves(lambda p: {"gamma": 1 / p["gamma"]}, "gamma is inverted: the dual divides K* by it"),
    _solves(lambda p: {"C": p["gamma"], "gamma": p["C"]}, "C and gamma have changed places"),
    _solves(_swapped_kernels, "the parameters of the two kernels have changed places"),
    Hint(
        _STAGE, _is_ordinary_svm, "this is an ordinary SVM: X* is ignored, or alpha is capped at C"
    ),
    _solves(_capped_degrees, "this is right for a degree of 3, but the degree may be higher"),
    _first_columns(1),
    _first_columns(2),
    *_only(
        lambda p: min(np.mean(p["y"] > 0), np.mean(p["y"] < 0)) < _RARE,
        "a rare class fail: one point of a class is enough to train on",
    ),
    *_only(
        lambda p: _distinct(p["X"]) < _distinct(p["X"], p["y"]),
        "a row of X under both labels fail: keep both, as the slack pays for them",
    ),
    *_only(
        lambda p: _distinct(p["X"]) < len(p["X"]),
        "repeated rows fail: keep every copy, as each one adds its cost",
    ),
    Hint(
        _STAGE,
        _is_near,
        f"all are within {_EARLY} times the tolerance: tighten the port's own, or loosen --tol",
    ),
    *_only(_uses("rbf"), "an RBF kernel fail: it is exp(-g |a - b|^2), with each problem's own g"),
    *_only(_uses("poly"), "a polynomial kernel fail: it is (1 + a.b)^d, with each problem's own d"),
)
