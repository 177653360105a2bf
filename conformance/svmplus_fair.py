"""Is a problem of SVM+ a fair test, which a right port passes at its solver's usual settings?

Each rule reads our optimum alone, so that no port has a say in which problems are kept.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from conformance import svmplus_judge
from conformance.problems import Problem
from conformance.protocol import Array

_LEAST_SPREAD = 0.2  # of the training rows' decision values, beside the margin of 1
_MOST_STIFFNESS = 1000  # an SMO solver then takes about 10,000 steps
_USUAL_GAP = 1e-6  # CVXOPT's, as a share of the objective that it is given
_LEAST_GAP = 1e-7  # at which CVXOPT stops, whatever the optimum
_MOST_REACH = 0.02  # a bound, of which CVXOPT uses up to a third
_USUAL_VIOLATION = 1e-3  # LIBSVM's, of the optimality conditions
_MOST_SENSITIVITY = 10  # a bound, of which an SMO solver uses up to a half


class _Solved(NamedTuple):
    p: Problem
    ours: svmplus_judge.Reference
    K: Array
    S: Array  # K* / gamma
    K_test: Array


def variance(K: Array) -> float:
    """The mean squared distance of a kernel's features from their centre."""
    return float(K.diagonal().mean() - K.mean())


def _is_spread(s: _Solved) -> bool:
    return bool(s.ours.scores.std() > _LEAST_SPREAD)


def _is_quick(s: _Solved) -> bool:
    stiffness = s.ours.solution.alpha.sum() * (variance(s.K) + variance(s.S))
    return bool(stiffness < _MOST_STIFFNESS)


def _bears_the_usual_gap(s: _Solved) -> bool:
    """A gap leaves w off by up to its root, which counts more for a test row that lies far out."""
    gap = max(_LEAST_GAP, _USUAL_GAP * s.ours.solution.certificate.primal)
    K_own = svmplus_judge.gram(s.p, "x", s.p["X_test"], s.p["X_test"])
    squared_distances = K_own.diagonal() - 2 * s.K_test.mean(axis=1) + s.K.mean()
    reach = np.sqrt(2 * gap * abs(squared_distances)) / s.ours.scale(s.ours.decision)
    return bool(reach.max() < _MOST_REACH)


def _bears_the_usual_violation(s: _Solved) -> bool:
    """How far the decision values move when each active constraint is off by a little."""
    y = s.p["y"]
    solution = s.ours.solution
    xi = s.S @ (solution.alpha + solution.beta - s.p["C"]) + solution.b_star
    margin = y * (s.K @ (solution.alpha * y) + solution.b)
    active = abs(np.append(margin - 1 + xi, xi)) < 2 * _USUAL_VIOLATION  # less is a capped alpha

    # The unknowns are alpha, beta, b and b*, and the equations are the constraints and balances.
    H = np.block([[s.K * np.outer(y, y) + s.S, s.S], [s.S, s.S]])[np.ix_(active, active)]
    A = np.column_stack([np.append(y, 0 * y), np.ones(2 * len(y))])[active]
    system = np.block([[H, A], [A.T, np.zeros((2, 2))]])
    by_multiplier = np.hstack([s.K_test * y, 0 * s.K_test])[:, active]
    by_bias = np.tile([1, 0], (len(s.K_test), 1))
    response = np.hstack([by_multiplier, by_bias]) @ np.linalg.pinv(system, 1e-11, hermitian=True)
    sensitivity = abs(response[:, :-2]).sum(axis=1) / s.ours.scale(s.ours.decision)
    return bool(sensitivity.max() < _MOST_SENSITIVITY)


def is_fair(p: Problem) -> bool:
    try:
        svmplus_judge.validate(p)
    except ValueError:
        return False
    K, K_star = svmplus_judge.training_grams(p)
    K_test = svmplus_judge.gram(p, "x", p["X_test"], p["X"])
    solved = _Solved(p, svmplus_judge.reference(p), K, K_star / p["gamma"], K_test)
    rules = (_is_spread, _is_quick, _bears_the_usual_gap, _bears_the_usual_violation)
    return all(rule(solved) for rule in rules)
