"""Judge a port of SVM+ by its decision values, which are unique though alpha and beta are not."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import svmplus
from conformance.kit import Fault, Hint, Kit, Problem, differs, miscounted
from conformance.protocol import Array, Record
from conformance.svmplus_cases import KERNELS, cases

_PARAMETERS = ("C", "gamma", "degree_x", "gamma_x", "degree_xstar", "gamma_xstar")
_EARLY = 10  # times tol, within which a solver may simply have stopped early


def model(p: Problem, **changes: Any) -> svmplus.SVMPlus:
    """Our estimator for a problem, with the fastest solver that needs NumPy alone."""
    kernels = {name: KERNELS[p[name]] for name in ("kernel_x", "kernel_xstar")}
    settings: dict[str, Any] = kernels | {name: p[name] for name in _PARAMETERS} | changes
    linear = settings["kernel_x"] == settings["kernel_xstar"] == "linear"
    return svmplus.SVMPlus(**settings, solver="primal" if linear else "numpy")


def _decision(p: Problem, **changes: Any) -> Array:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*w = 0")  # as a misread problem may have
        fitted = model(p, **changes).fit(p["X"], p["y"], X_star=p["X_star"])
    return fitted.decision_function(p["X_test"])


def _differs(expected: Array, got: Array, tol: float) -> Fault | None:
    allowed = tol * np.maximum(1, abs(expected))
    return differs("decision values", "decision", expected, got, allowed)


def _certificate(p: Problem, a: Record, tol: float) -> svmplus.Certificate:
    K, K_star = (
        svmplus.gram(
            X, X, kernel=KERNELS[p[f"kernel_{x}"]], degree=p[f"degree_{x}"], gamma=p[f"gamma_{x}"]
        )
        for X, x in ((p["X"], "x"), (p["X_star"], "xstar"))
    )
    b, b_star = (a[name].item() if name in a else None for name in ("b", "b_star"))
    answer = a["alpha"], a["beta"], b, b_star
    return svmplus.certify(K, K_star, p["y"], *answer, C=p["C"], gamma=p["gamma"], tol=tol)


def _judge(p: Problem, a: Record, tol: float) -> Fault | None:
    n = len(p["y"])
    if fault := miscounted(a, decision=len(p["X_test"]), alpha=n, beta=n, b=1, b_star=1):
        return fault
    if (fault := _differs(_decision(p), a["decision"], tol)) and {"alpha", "beta"} <= a.keys():
        verdict = _certificate(p, a, tol) if tol else "not judged at --tol 0"
        return fault._replace(detail=f"{fault.detail}\nits alpha and beta are {verdict}")
    return fault


def _solves(changes: Callable[[Problem], dict[str, Any]], text: str) -> Hint:
    """The hint for a port that is right about another problem."""

    def fits(p: Problem, a: Record, tol: float) -> bool:
        try:
            return not _differs(_decision(p, **changes(p)), a["decision"], tol)
        except svmplus.ConvergenceError:
            return False

    return Hint("decision values", fits, text)


def _is_shifted(p: Problem, a: Record, tol: float) -> bool:
    expected = _decision(p)
    return not _differs(expected, a["decision"] - np.median(a["decision"] - expected), tol)


def _exchanged(p: Problem, *pairs: tuple[str, str]) -> dict[str, Any]:
    return {ours: p[theirs] for pair in pairs for ours, theirs in (pair, pair[::-1])}


_HINTS = (
    Hint(
        "decision values",
        lambda p, a, tol: not _differs(_decision(p), -a["decision"], tol),
        "the sign is opposite, which is a convention: decision = w.z + b is positive for y = 1",
    ),
    Hint(
        "decision values",
        _is_shifted,
        "the values are off by a constant, so b is wrong: a support vector has y (f + b) = 1 - xi",
    ),
    _solves(lambda p: {"gamma": 1 / p["gamma"]}, "gamma is inverted: the dual divides K* by it"),
    _solves(lambda p: _exchanged(p, ("C", "gamma")), "C and gamma have changed places"),
    _solves(
        lambda p: _exchanged(p, ("gamma_x", "gamma_xstar"), ("degree_x", "degree_xstar")),
        "the parameters of the two kernels have changed places",
    ),
    _solves(
        lambda p: {"kernel_xstar": lambda A, B: np.eye(len(A)), "gamma": 1e-4},
        "this is an ordinary SVM, which ignores X*",
    ),
    Hint(
        "decision values",
        lambda p, a, tol: not _differs(_decision(p), a["decision"], _EARLY * tol),
        f"all are within {_EARLY} times the tolerance: tighten the port's own, or loosen --tol",
    ),
)
KIT = Kit("svmplus", cases, ("decision",), ("alpha", "beta", "b", "b_star"), 1e-2, _judge, _HINTS)
