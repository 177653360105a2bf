"""Judge a port of SVM+ by its decision values, and then by whatever else it returns.

alpha and beta need not be unique, so they are held to their conditions and not to ours.
"""

from __future__ import annotations

import functools
import math
import pickle
import sys
import warnings
from typing import Any, NamedTuple

import numpy as np

import svmplus
from conformance.faults import Fault, differs, miscounted, shown
from conformance.problems import Problem
from conformance.protocol import Array, Record
from conformance.svmplus_biases import Leeway, leeway
from conformance.svmplus_cases import KERNELS

_PARAMETERS = ("C", "gamma", "degree_x", "gamma_x", "degree_xstar", "gamma_xstar")
_LONE_BIAS = 10  # times tol: a bias can trade against alpha with little change in the decisions
_ROUNDING = 100 * sys.float_info.epsilon  # of the terms of a sum
_CLEAR_OF_ZERO = 100  # times the gap, from which on |w|^2 is known not to be 0
_AS_GOOD = 1e-6  # the share of the optimum by which another bias may be worse
_WORST = 1e300  # the error of an answer that has no usable decision values


class Reference(NamedTuple):
    decision: Array
    scores: Array  # the same at the training rows
    unit: float  # 1, which is the margin, or the size of the decision values if that is less
    solution: svmplus.Solution
    leeway: Leeway

    def scale(self, values: Any) -> Any:
        """What tol is a share of."""
        return np.maximum(self.unit, abs(values))

    def nearest(self, got: Array, tol: float) -> Array:
        """The decision values with the optimal b that suits those of a port best."""
        allowed = tol * self.scale(self.decision)
        errors = got - self.decision
        shift = ((errors - allowed).max() + (errors + allowed).min()) / 2
        return np.asarray(self.decision + np.clip(shift, *self.leeway.b))


def theta_of(p: Problem) -> float:
    return float(p.get("theta", math.inf))


def model(p: Problem) -> svmplus.SVMPlus:
    """Our estimator for a problem."""
    settings = {name: p[name] for name in _PARAMETERS}
    return svmplus.SVMPlus(
        **settings,
        theta=theta_of(p),
        kernel_x=KERNELS[p["kernel_x"]],
        kernel_xstar=KERNELS[p["kernel_xstar"]],
    )


def _may_be_zero(solution: svmplus.Solution, y: Array, scores: Array) -> bool:
    """Is w within the solution's error of 0? That error is at most the root of twice the gap."""
    w_squared = (solution.alpha * y) @ (scores - scores.mean())
    gap = max(abs(solution.certificate.gap), _ROUNDING) * solution.certificate.primal
    return bool(w_squared <= _CLEAR_OF_ZERO * gap)


def _unrounded(p: Problem, fitted: svmplus.SVMPlus, rows: Array) -> Array:
    """What decision_function gives, but with all its digits where w = 0."""
    if fitted.kernel_x == "linear":
        f = rows @ fitted.coef_[0]
    else:
        f = gram(p, "x", rows, fitted.support_vectors_) @ fitted.dual_coef_[0]
    return np.asarray(f + fitted.intercept_)


@functools.cache
def _reference(pickled: bytes) -> Reference:
    p = pickle.loads(pickled)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fitted = model(p).set_params(keep_slack=True).fit(p["X"], p["y"], X_star=p["X_star"])
    (solution,) = fitted.solutions_
    values = _unrounded(p, fitted, np.vstack([p["X_test"], p["X"]]))
    decision, scores = np.split(values, [len(p["X_test"])])
    size = max(np.ptp(values), abs(values).max())
    if _may_be_zero(solution, p["y"], scores):  # the values are noise, so take the size of alpha
        size = max(size, solution.alpha.sum())
    allowance = _AS_GOOD * solution.certificate.primal / p["C"]
    biases = leeway(p["y"], scores, fitted.slack(p["X_star"]), theta_of(p), allowance)
    return Reference(decision, scores, float(min(1, size)), solution, biases)


def reference(p: Problem) -> Reference:
    """Our certified answer, which is found once for each problem."""
    return _reference(pickle.dumps(p))


def validate(p: Problem) -> None:
    if not {p["kernel_x"], p["kernel_xstar"]} <= {0, 1, 2}:
        raise ValueError("a kernel must be 0, 1 or 2")
    if set(p["y"].tolist()) != {-1, 1} or not len(p["X_test"]):
        raise ValueError("y must hold both -1 and 1 and nothing else, and X_test at least one row")
    finite = np.isfinite(p["X_test"]).all(axis=1)
    if not finite.all():
        raise ValueError(f"X_test holds NaN or infinity in row {finite.argmin()}; drop that row")
    try:
        reference(p)
    except svmplus.ConvergenceError:
        raise ValueError("we cannot certify an optimum; standardise it, or lower C") from None


def wrong_decisions(ours: Reference, got: Array, tol: float) -> Fault | None:
    allowed = tol * ours.scale(ours.decision)
    return differs("decision values", "decision", ours.nearest(got, tol), got, allowed)


def error(p: Problem, a: Record) -> float:
    """The least tol at which the decision values pass."""
    ours = reference(p)
    got = a.get("decision", np.empty(0))
    if got.shape != ours.decision.shape or not np.isfinite(got).all():
        return _WORST
    return float((abs(got - ours.nearest(got, 0)) / ours.scale(ours.decision)).max())


def gram(p: Problem, side: str, A: Array, B: Array) -> Array:
    """The problem's kernel on "x" or "xstar", between the rows of A and B."""
    kernel = KERNELS[p[f"kernel_{side}"]]
    return svmplus.gram(A, B, kernel=kernel, degree=p[f"degree_{side}"], gamma=p[f"gamma_{side}"])


def training_grams(p: Problem) -> tuple[Array, Array]:
    """K and K*."""
    return gram(p, "x", p["X"], p["X"]), gram(p, "xstar", p["X_star"], p["X_star"])


def _certificate(p: Problem, a: Record, tol: float) -> svmplus.Certificate:
    """Of alpha and beta alone, with the biases that suit them best."""
    K, K_star = training_grams(p)
    costs = {"C": p["C"], "gamma": p["gamma"], "theta": theta_of(p)}
    return svmplus.certify(K, K_star, p["y"], a["alpha"], a["beta"], **costs, tol=tol)


def _infeasible(p: Problem, a: Record, tol: float) -> Fault | None:
    """A multiplier that is left out is taken to be ours."""
    ours = reference(p).solution
    alpha = a.get("alpha", ours.alpha)
    beta = a.get("beta", ours.beta)
    total = p["C"] * len(alpha)
    violations = {
        "alpha >= 0": -alpha.min() / ours.alpha.max(),
        "alpha <= theta C": alpha.max() / (theta_of(p) * p["C"]) - 1,
        "beta >= 0": -beta.min() / p["C"],
        "sum(alpha y) = 0": abs(alpha @ p["y"]) / ours.alpha.sum(),
        "sum(alpha + beta - C) = 0": abs(alpha.sum() + beta.sum() - total) / total,
    }
    for condition, violation in violations.items():
        if not violation <= tol:
            got = "; ".join(f"{name} = {shown(a[name])}" for name in ("alpha", "beta") if name in a)
            detail = f"it fails by a share of {violation:.3g}, and {tol:.3g} is allowed"
            return Fault("multipliers", condition, got, detail)
    return None


def _not_its_own_decisions(p: Problem, a: Record, tol: float) -> Fault | None:
    """alpha and b must give the port's decision values. Without b, up to a constant."""
    K_test = gram(p, "x", p["X_test"], p["X"])
    f = K_test @ (a["alpha"] * p["y"])
    b = a.get("b", np.median(a["decision"] - f))
    allowed = tol * reference(p).scale(a["decision"]) + _ROUNDING * abs(K_test) @ abs(a["alpha"])
    fault = differs("alpha and b", "decision", f + b, a["decision"], allowed)
    if fault:
        return fault._replace(expected=f"{fault.expected}, from its own alpha and b")
    return None


def _not_optimal(p: Problem, a: Record, tol: float) -> Fault | None:
    """The dual at alpha and beta must be near the optimum."""
    optimum = reference(p).solution.certificate.dual
    dual = _certificate(p, a, tol).dual
    if dual >= (1 - tol) * optimum:
        return None
    return Fault("multipliers", f"a dual objective of {optimum:.6g}", f"{dual:.6g}")


def _traded_for_w_star(p: Problem, a: Record) -> float:
    """How far b* must differ from ours, for the port's alpha and beta to give our mean slack."""
    ours = reference(p).solution
    _, K_star = training_grams(p)
    return float(np.mean(K_star @ (ours.alpha + ours.beta - a["alpha"] - a["beta"])) / p["gamma"])


def _wrong_bias(p: Problem, a: Record, tol: float, name: str, traded: float = 0) -> Fault | None:
    ours = reference(p)
    least, most = getattr(ours.solution, name) + np.array(getattr(ours.leeway, name))
    nearest = np.clip(a[name], least + min(traded, 0), most + max(traded, 0)).item()
    return differs("biases", name, nearest, a[name], _LONE_BIAS * tol * max(1, abs(nearest)))


def _wrong_part(p: Problem, a: Record, tol: float) -> str:
    """Why the decision values are wrong, as far as the port's multipliers show it."""
    if "beta" in a and (_infeasible(p, a, tol) or _not_optimal(p, a, tol)):
        certificate = _certificate(p, a, tol)
        return "" if certificate else f"its alpha and beta are {certificate}"
    ours = reference(p)
    K = gram(p, "x", np.vstack([p["X_test"], p["X"]]), p["X"])
    f = K @ (a["alpha"] * p["y"])
    expected = np.append(ours.decision, ours.scores)
    b = np.median(expected - f)
    if not (abs(f + b - expected) <= tol * ours.scale(expected)).all():
        return "its alpha is wrong: no b gives the right values with it"
    if _not_its_own_decisions(p, a, tol):
        return "its alpha is right, but the decision values are not K (alpha y) + b"
    return f"its alpha is right, but its b is wrong: b = {b:.6g} gives the right values"


def judge(p: Problem, a: Record, tol: float) -> Fault | None:
    n = len(p["y"])
    fault = miscounted(a, decision=len(p["X_test"]), alpha=n, beta=n, b=1, b_star=1)
    if fault:
        return fault
    has_both = "alpha" in a and "beta" in a
    fault = wrong_decisions(reference(p), a["decision"], tol)
    if fault and "alpha" in a and tol:
        return fault._replace(detail=f"{fault.detail}\n{_wrong_part(p, a, tol)}".strip())
    if not fault and ("alpha" in a or "beta" in a):
        fault = _infeasible(p, a, tol)
    if not fault and "alpha" in a:
        fault = _not_its_own_decisions(p, a, tol)
    if not fault and has_both and tol:
        fault = _not_optimal(p, a, tol)
    if not fault and "b" in a and "alpha" not in a:
        fault = _wrong_bias(p, a, tol, "b")
    if not fault and "b_star" in a:
        fault = _wrong_bias(p, a, tol, "b_star", _traded_for_w_star(p, a) if has_both else 0)
    return fault
