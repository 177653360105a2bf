"""References for code below the heads. None calls the code under test.

Those for the papers themselves are in tests/theorems/test_milkink.py and test_svmplus.py.
"""

import contextlib
import itertools
import warnings
from fractions import Fraction

import cvxpy as cp
import numpy as np

from test_svmplus import exact_primal, linear, poly, rbf, stationary_points

KERNELS = {
    "linear": lambda X: linear(X, X),
    "poly": lambda X: poly(X, X, 3),
    "rbf": lambda X: rbf(X, X, 1 / X.shape[1]),
}


def true_scores(Z, Z_star, y, C, gamma):
    """The primal's scores at any small C, or None if Clarabel cannot give them 12 digits.

    The unknowns are (w, b, w*, b* - 1) / min(C, 1). That takes the constant sum(C) out of the
    objective, so that a relative tolerance bears on the norms.
    """
    unit = min(C, 1)
    w, w_star = cp.Variable(Z.shape[1]), cp.Variable(Z_star.shape[1])
    scores = Z @ w + cp.Variable()
    excess = Z_star @ w_star + cp.Variable()  # (xi - 1) / unit
    norms = cp.sum_squares(w) / 2 + gamma * cp.sum_squares(w_star) / 2
    constraints = [cp.multiply(y, scores) + excess >= 0, unit * excess >= -1]
    problem = cp.Problem(cp.Minimize(norms + C / unit * cp.sum(excess)), constraints)
    with warnings.catch_warnings(), contextlib.suppress(cp.SolverError):
        warnings.simplefilter("ignore")
        step = {"max_step_fraction": 0.9}  # at its default of 0.99, old versions stall
        problem.solve("CLARABEL", tol_gap_abs=1e-12, tol_gap_rel=1e-12, tol_feas=1e-12, **step)
    return unit * scores.value if problem.status == "optimal" else None


def svmplus_dual_without_alpha_sign(K, K_star, y, C, gamma):
    """What a solver that forgot alpha >= 0 finds, if every beta is positive: KKT is then linear."""
    n, S = len(y), K_star / gamma
    A = np.block([[y, np.zeros(n)], [np.zeros(n), np.ones(n)]])
    H = np.block([[K * np.outer(y, y), 0 * S], [0 * S, S]])
    rhs = np.concatenate([np.ones(n), np.zeros(n + 2)])
    x = np.linalg.solve(np.block([[H, A.T], [A, np.zeros((2, 2))]]), rhs)
    return x[:n], C + x[n : 2 * n] - x[:n]


def points_without_a_bias(p, bias):
    """The stationary points with b (1) or b* (3) held at 0, whose dual lacks a balance."""
    R, c, G, h = exact_primal(p)
    kept = np.arange(4) != bias
    for point in stationary_points(R[kept][:, kept], c[kept], G[:, kept], h):
        yield point._replace(optimal=False)


def mixture_stationary_points(p, theta):
    """Those for each set of capped points, which pay theta C for their shortfall."""
    R, c, G, h = exact_primal(p)
    cap = Fraction(theta) * Fraction(p.C)
    for choice in itertools.product([False, True], repeat=len(p.y)):
        capped = np.array([*choice, *[False] * len(p.y)])
        with_zeta = c - cap * G[capped].sum(axis=0)
        for point in stationary_points(R, with_zeta, G[~capped], h[~capped]):
            x = np.full(len(G), cap)
            x[~capped] = point.multipliers
            consistent = max(x[: len(p.y)]) <= cap and (G[capped] @ point.u <= 1).all()
            value = point.value + cap * sum(choice)
            yield point._replace(value=value, multipliers=x, optimal=point.optimal and consistent)
