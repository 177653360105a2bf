"""Naive references, written from the sources. Nothing here imports the code under test."""

import itertools
import math
from fractions import Fraction

import cvxpy as cp
import numpy as np


def dot(w, x):
    return sum(Fraction(a) * Fraction(b) for a, b in zip(w, x, strict=True))


def mean(rows):
    return [sum(map(Fraction, column)) / len(rows) for column in zip(*rows, strict=True)]


def split(bags, y):
    """The negative bags and the positive bags."""
    return [[bag for bag, label in zip(bags, y, strict=True) if label == c] for c in (0, 1)]


def barycenters(bags, y):
    """a and b of (5)."""
    negative, positive = split(bags, y)
    return mean([x for bag in negative for x in bag]), mean([mean(bag) for bag in positive])


def error_3(bags, y, w, gamma, formulation):
    negative, positive = split(bags, y)
    combine = sum if formulation == 1 else max
    return sum(combine(max(0, dot(w, x) - gamma + 1) for x in bag) for bag in negative) + sum(
        max(0, min(-dot(w, x) + gamma + 1 for x in bag)) for bag in positive
    )


def separates(bags, y, w, gamma):
    """(1) and (2)."""
    negative, positive = split(bags, y)
    return all(dot(w, x) <= gamma - 1 for bag in negative for x in bag) and all(
        any(dot(w, x) >= gamma + 1 for x in bag) for bag in positive
    )


def kinks_6_7(bags, y, w, formulation):
    negative, positive = split(bags, y)
    rows = [[dot(w, x) + 1 for x in bag] for bag in negative]
    alpha = [a for row in rows for a in row] if formulation == 1 else [max(row) for row in rows]
    return alpha, [min(-dot(w, x) + 1 for x in bag) for bag in positive]


def all_kinks(alpha, beta):
    return sorted([*alpha, *(-b for b in beta)])


def exact(x):
    """Integers are exact as they are, and far quicker than Fractions."""
    return x if type(x) is int else Fraction(x)


def error_8(alpha, beta, gamma):
    gamma = exact(gamma)
    terms = [exact(a) - gamma for a in alpha] + [exact(b) + gamma for b in beta]
    return sum(max(0, term) for term in terms)


def subdifferential_10_11(alpha, beta, gamma):
    """The Minkowski sum of the subdifferentials of the single terms."""
    r = [(-1, -1) if gamma < a else (-1, 0) if gamma == a else (0, 0) for a in alpha]
    q = [(0, 0) if gamma < -b else (0, 1) if gamma == -b else (1, 1) for b in beta]
    return tuple(map(sum, zip(*r, *q, strict=True)))


def brute_force(alpha, beta):
    """The least error, and the first and the last kink that reach it."""
    errors = {t: error_8(alpha, beta, t) for t in all_kinks(alpha, beta)}
    least = min(errors.values())
    best = [t for t, e in errors.items() if e == least]
    return least, (best[0], best[-1])


def linear_program(alpha, beta):
    """The value and the gamma of the LP that the paper states after (9)."""
    gamma, xi, zeta = cp.Variable(), cp.Variable(len(alpha)), cp.Variable(len(beta))
    constraints = [xi >= alpha - gamma, zeta >= beta + gamma, xi >= 0, zeta >= 0]
    problem = cp.Problem(cp.Minimize(cp.sum(xi) + cp.sum(zeta)), constraints)
    return problem.solve(solver="CLARABEL"), float(gamma.value)


def rbf(A, B, gamma):
    A, B = np.asarray(A, dtype=float), np.asarray(B, dtype=float)
    return np.exp(-gamma * ((A[:, None] - B[None]) ** 2).sum(axis=2))


KERNELS = {
    "linear": lambda X: X @ X.T,
    "poly": lambda X: (1 + X @ X.T) ** 3,
    "rbf": lambda X: rbf(X, X, 1 / X.shape[1]),
}


def svmplus_primal(Z, Z_star, y, C, gamma, theta=np.inf):
    """The optimal value, w and w* of the primal, from explicit features."""
    w, w_star = cp.Variable(Z.shape[1]), cp.Variable(Z_star.shape[1])
    xi = Z_star @ w_star + cp.Variable()
    objective = (
        cp.sum_squares(w) / 2 + gamma * cp.sum_squares(w_star) / 2 + cp.sum(cp.multiply(C, xi))
    )
    zeta = 0
    if theta < np.inf:
        zeta = cp.Variable(len(y), nonneg=True)
        objective += theta * cp.sum(cp.multiply(C, zeta))
    constraints = [cp.multiply(y, Z @ w + cp.Variable()) >= 1 - xi - zeta, xi >= 0]
    value = cp.Problem(cp.Minimize(objective), constraints).solve(solver="CLARABEL")
    return value, w.value, w_star.value


def least_cost_of_slack(y, f, s, C, theta, b=None, b_star=None):
    """The LP in the biases that are not given: the least sum(C xi) + theta sum(C zeta)."""
    b, b_star = (cp.Variable() if given is None else cp.Constant(given) for given in (b, b_star))
    xi, zeta = s + b_star, cp.Variable(len(y), nonneg=True)
    constraints = [cp.multiply(y, f + b) >= 1 - xi - zeta, xi >= 0]
    return cp.Problem(cp.Minimize(C @ xi + theta * C @ zeta), constraints).solve("CLARABEL")


def svmplus_dual_without_alpha_sign(K, K_star, y, C, gamma):
    """What a solver that forgot alpha >= 0 finds, if every beta is positive: KKT is then linear."""
    n, S = len(y), K_star / gamma
    A = np.block([[y, np.zeros(n)], [np.zeros(n), np.ones(n)]])
    H = np.block([[K * np.outer(y, y), 0 * S], [0 * S, S]])
    rhs = np.concatenate([np.ones(n), np.zeros(n + 2)])
    x = np.linalg.solve(np.block([[H, A.T], [A, np.zeros((2, 2))]]), rhs)
    return x[:n], C + x[n : 2 * n] - x[:n]


def svmplus_values(K, K_star, y, alpha, beta, b, b_star, C, gamma):
    """Primal and dual objectives, and the surplus in each of the primal's two constraints."""
    delta = alpha + (beta - C)
    norms = (alpha * y) @ K @ (alpha * y) + delta @ K_star @ delta / gamma
    xi = K_star @ delta / gamma + b_star
    surplus = y * (K @ (alpha * y) + b) - 1 + xi
    return norms / 2 + (C * xi).sum(), alpha.sum() - norms / 2, surplus, xi


def exact_solution(rows):
    """Bareiss's Gauss-Jordan on an augmented matrix of Fractions. None if it is singular."""
    scales = [math.lcm(*(v.denominator for v in row)) for row in rows]
    rows = [
        [v.numerator * (scale // v.denominator) for v in row]
        for row, scale in zip(rows, scales, strict=True)
    ]
    divisor = 1
    for i in range(len(rows)):
        pivot = next((row for row in rows[i:] if row[i]), None)
        if pivot is None:
            return None
        rows = [
            [(a * pivot[i] - row[i] * b) // divisor for a, b in zip(row, pivot, strict=True)]
            for row in rows
            if row is not pivot
        ]
        rows.insert(i, pivot)
        divisor = pivot[i]
    return [Fraction(row[-1], row[i]) for i, row in enumerate(rows)]


def svmplus_stationary_points(Z, Z_star, y, C, gamma, pinned=None, theta=None, capped=()):
    """In Fractions, for one feature each: the primal with each set of constraints as equations.

    Yield its value, its 2l multipliers and whether it is the optimum, which has no negative surplus
    or multiplier. `pinned` holds b (1) or b* (3) at 0, which leaves a balance out of the dual.
    The points `capped` pay theta C for their shortfall, and the others have none.
    """
    z, z_star, y = ([Fraction(v) for v in np.ravel(a)] for a in (Z, Z_star, y))
    G = [[c * a, c, b, 1] for a, b, c in zip(z, z_star, y, strict=True)]
    G, h = G + [[0, 0, b, 1] for b in z_star], [1] * len(y) + [0] * len(y)
    R, c = [1, 0, Fraction(gamma), 0], [0, 0, Fraction(C) * sum(z_star), Fraction(C) * len(y)]
    cap = Fraction(theta) * Fraction(C) if theta else None
    c = [c[j] - sum(cap * G[i][j] for i in capped) for j in range(4)]
    others = [i for i in range(len(G)) if i not in capped]
    for size in range(1, 5):
        for active in itertools.combinations(others, size):
            rows = [
                [R[j] * (j == k) for k in range(4)] + [-G[i][j] for i in active] + [-c[j]]
                for j in range(4)
            ] + [G[i] + [0] * size + [h[i]] for i in active]
            if pinned:
                rows[pinned] = [k == pinned for k in range(size + 5)]
            u = exact_solution(rows)
            if u is None:
                continue
            known = dict(zip(active, u[4:], strict=True)) | dict.fromkeys(capped, cap)
            x = [known.get(i, 0) for i in range(len(G))]
            optimal = (
                not pinned
                and min(x) >= 0
                and (cap is None or max(x[: len(y)]) <= cap)
                and all(dot(G[i], u[:4]) >= h[i] for i in others)
                and all(dot(G[i], u[:4]) <= h[i] for i in capped)
            )
            value = dot(R, [v * v / 2 for v in u[:4]]) + dot(c, u[:4]) + sum(cap for _ in capped)
            yield value, x, optimal


def mixture_stationary_points(Z, Z_star, y, C, gamma, theta):
    """The same for every set of capped points."""
    for size in range(len(y) + 1):
        for capped in itertools.combinations(range(len(y)), size):
            yield from svmplus_stationary_points(Z, Z_star, y, C, gamma, None, theta, capped)
