"""Naive references, written from the sources. Nothing here imports the code under test."""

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


def error_8(alpha, beta, gamma):
    gamma = Fraction(gamma)
    terms = [Fraction(a) - gamma for a in alpha] + [Fraction(b) + gamma for b in beta]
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


def svmplus_primal(Z, Z_star, y, C, gamma):
    """The optimal value, w and w* of the primal, from explicit features."""
    w, w_star = cp.Variable(Z.shape[1]), cp.Variable(Z_star.shape[1])
    xi = Z_star @ w_star + cp.Variable()
    objective = cp.sum_squares(w) / 2 + gamma * cp.sum_squares(w_star) / 2 + C * cp.sum(xi)
    constraints = [cp.multiply(y, Z @ w + cp.Variable()) >= 1 - xi, xi >= 0]
    value = cp.Problem(cp.Minimize(objective), constraints).solve(solver="CLARABEL")
    return value, w.value, w_star.value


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
    return norms / 2 + C * xi.sum(), alpha.sum() - norms / 2, surplus, xi


def mehrotra_step(H, A, x, z, surplus, imbalance):
    """The predictor and the corrector, each from the whole Newton system in (dx, dz, db)."""
    n, zeros = len(x), np.zeros((len(x), 2))
    J = np.block(
        [[H, -np.eye(n), A], [np.diag(z), np.diag(x), zeros], [A.T, zeros.T, np.zeros((2, 2))]]
    )

    def direction(target):
        d = np.linalg.solve(J, np.concatenate([z - surplus, target - x * z, -imbalance]))
        room = [-v / dv for v, dv in zip([*x, *z], d[:-2], strict=True) if dv < 0]
        return d, min([1, *(0.995 * r for r in room)])

    d, t = direction(0)
    mu, reached = np.mean(x * z), np.mean((x + t * d[:n]) * (z + t * d[n:-2]))
    d, t = direction(reached**3 / mu**2 - t * d[:n] * d[n:-2])
    return t * d
