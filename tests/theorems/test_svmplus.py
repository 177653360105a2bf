"""The statements of SVM+, as tests of svmplus.py or of its head.

    Vapnik and Vashist, Neural Networks 22, 2009, 544-557, doi:10.1016/j.neunet.2009.06.042,
    in the form and with the parameters of the R package svmplus.

Put this file beside the module and run pytest. It needs numpy, hypothesis and cvxpy. The module
solves the dual, so every reference here works from the primal:

    minimise  |w|^2 / 2 + gamma |w*|^2 / 2 + sum(C xi),  where xi = w*.z* + b*,
    such that y (w.z + b) >= 1 - xi  and  xi >= 0.

The first tests, in part 4, are the source's statements. They run on every implementation that the
module has. Parts 7 to 10 tie all that is below the head to the same references.

From milkink-svmplus. SPDX-License-Identifier: MIT
"""

import itertools
import math
import pickle
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import svmplus  # in a package, change this line alone: from yours import svmplus

# 1. References. None calls the module.


class Problem(NamedTuple):
    """Training points by their features z and z*, labels of -1 and 1, and the two parameters."""

    Z: np.ndarray
    Z_star: np.ndarray
    y: np.ndarray
    C: float
    gamma: float

    @property
    def data(self):
        return self.Z @ self.Z.T, self.Z_star @ self.Z_star.T, self.y

    @property
    def costs(self):
        return {"C": self.C, "gamma": self.gamma}


def linear(A, B):
    return (np.asarray(A, dtype=float)[:, None] * B).sum(axis=2)


def poly(A, B, degree):
    return (1 + linear(A, B)) ** degree


def rbf(A, B, width):
    return np.exp(-width * ((np.asarray(A, dtype=float)[:, None] - B) ** 2).sum(axis=2))


def features(K):
    """Rows z whose products are the Gram matrix K."""
    values, vectors = np.linalg.eigh(K)
    return (vectors * np.sqrt(values.clip(0)))[:, values > 1e-10]


def primal_optimum(Z, Z_star, y, C, gamma, theta=math.inf):
    """The optimal value, w, w* and b. A finite theta gives each point a slack zeta as well."""
    w = cp.Variable(Z.shape[1])
    w_star = cp.Variable(Z_star.shape[1])
    b = cp.Variable()
    xi = Z_star @ w_star + cp.Variable()
    norms = cp.sum_squares(w) / 2 + gamma * cp.sum_squares(w_star) / 2
    objective = norms + cp.sum(cp.multiply(C, xi))
    zeta = 0
    if theta < math.inf:
        zeta = cp.Variable(len(y), nonneg=True)
        objective += theta * cp.sum(cp.multiply(C, zeta))
    constraints = [cp.multiply(y, Z @ w + b) >= 1 - xi - zeta, xi >= 0]
    value = cp.Problem(cp.Minimize(objective), constraints).solve(solver="CLARABEL")
    return value, w.value, w_star.value, b.value


def ordinary_svm(Z, y, C):
    """The decision values at the training points, when each has a slack of its own."""
    w = cp.Variable(Z.shape[1])
    decision = Z @ w + cp.Variable()
    xi = cp.pos(1 - cp.multiply(y, decision))
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(cp.multiply(C, xi))))
    problem.solve(solver="CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10)
    return decision.value


def objectives(K, K_star, y, alpha, beta, b, b_star, C, gamma):
    """The primal and the dual objective, and the surplus in the primal's two constraints."""
    delta = alpha + (beta - C)
    norms = (alpha * y) @ K @ (alpha * y) / 2 + delta @ K_star @ delta / (2 * gamma)
    xi = K_star @ delta / gamma + b_star
    surplus = y * (K @ (alpha * y) + b) - 1 + xi
    return norms + (C * xi).sum(), alpha.sum() - norms, surplus, xi


def least_cost_of_slack(y, f, s, C, theta=math.inf, b=None, b_star=None):
    """With w and w* fixed, the primal is this linear program in the biases that are not given."""
    b, b_star = (cp.Variable() if given is None else cp.Constant(given) for given in (b, b_star))
    xi = s + b_star
    zeta = cp.Variable(len(y), nonneg=True)
    constraints = [cp.multiply(y, f + b) >= 1 - xi - zeta, xi >= 0]
    if theta == math.inf:
        return cp.Problem(cp.Minimize(C @ xi), [*constraints, zeta == 0]).solve(solver="CLARABEL")
    return cp.Problem(cp.Minimize(C @ (xi + theta * zeta)), constraints).solve(solver="CLARABEL")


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
    return np.array([Fraction(row[-1], row[i]) for i, row in enumerate(rows)])


def exact_primal(p):
    """For one feature each, in u = (w, b, w*, b*): minimise u' R u / 2 + c' u with G u >= h."""
    z, z_star, y = (np.array([*map(Fraction, np.ravel(a).tolist())]) for a in p[:3])
    ones = y * y
    margin_rows = np.column_stack([y * z, y, z_star, ones])
    xi_rows = np.column_stack([0 * z, 0 * y, z_star, ones])
    R = np.diag([1, 0, Fraction(p.gamma), 0])
    c = Fraction(p.C) * xi_rows.sum(axis=0)
    return R, c, np.vstack([margin_rows, xi_rows]), np.concatenate([ones, 0 * ones])


class Stationary(NamedTuple):
    value: Fraction
    u: np.ndarray
    multipliers: np.ndarray  # alpha, then beta
    optimal: bool  # no constraint is violated and no multiplier is negative


def stationary_points(R, c, G, h):
    """Solve that program in Fractions, with each set of its constraints taken as equations."""
    n = len(c)
    for size in range(1, n + 1):
        for active in map(list, itertools.combinations(range(len(G)), size)):
            no_gradient = np.column_stack([R, -G[active].T, -c])
            equations = np.column_stack([G[active], np.zeros((size, size), int), h[active]])
            solution = exact_solution([*no_gradient.tolist(), *equations.tolist()])
            if solution is not None:
                u = solution[:n]
                multipliers = np.zeros(len(G), dtype=object)
                multipliers[active] = solution[n:]
                optimal = min(multipliers) >= 0 and (G @ u >= h).all()
                yield Stationary(R.diagonal() * u @ u / 2 + c @ u, u, multipliers, optimal)


def exact_optimum(p):
    return next(point for point in stationary_points(*exact_primal(p)) if point.optimal)


# 2. Strategies: what "for all" ranges over.


def for_all(effort=1.0, /, **strategies):
    """Make a property test. It is seeded, unless --hypothesis-seed or a profile says otherwise."""
    has_no_profile = settings.default is settings.get_profile("default")
    is_seeded = has_no_profile or settings.default.derandomize
    given_seed = getattr(sys.modules.get("hypothesis.core"), "global_force_seed", None)  # private
    examples = 60 if has_no_profile else settings.default.max_examples
    chosen = settings(
        max_examples=round(effort * examples),
        derandomize=is_seeded and given_seed is None,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    return lambda test: chosen(given(**strategies)(test))


seeds = st.integers(0, 2**32 - 1)
COSTS = [0.1, 0.5, 1.0, 3.0, 10.0]
costs = st.sampled_from(COSTS)


@st.composite
def problems(draw):
    """Features on a coarse grid, or Gaussian ones, with fewer or more columns than points."""
    y = draw(st.permutations([-1, 1, *draw(st.lists(st.sampled_from([-1, 1]), max_size=10))]))
    rng = np.random.default_rng(draw(seeds))

    def points():
        Z = rng.normal(size=(len(y), draw(st.sampled_from([1, 2, 3, 14]))))
        return Z.round() if draw(st.booleans()) else Z

    return Problem(points(), points(), np.array(y, dtype=float), draw(costs), draw(costs))


@st.composite
def problems_with_slack(draw):
    """Classes that lie apart, but for one mislabelled point that X* marks. So w* is seldom 0."""
    p = draw(problems())
    Z = p.Z + 2 * p.y[:, None]
    Z = np.vstack([Z, Z[0]])
    Z_star = np.vstack([p.Z_star / 4, p.Z_star[0] + 4])
    return Problem(Z, Z_star, np.append(p.y, -p.y[0]), p.C, p.gamma)


@st.composite
def problems_on_a_line(draw, C=costs):
    """Up to four points with one feature each, in eighths, so that their products are exact."""
    y = np.array(draw(st.sampled_from([[-1, 1], [-1, 1, 1], [-1, -1, 1], [-1, 1, -1, 1]])))
    z, z_star = np.random.default_rng(draw(seeds)).integers(-12, 13, (2, len(y), 1)) / 8
    return Problem(z + y[:, None], z_star, y, draw(C), draw(costs))


def noisy_points(seed, n=40, shift=0.7, n_star=2):
    """X, y and an X* whose first column is the noise across the boundary."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.where(np.arange(n) % 5 < 2, 1, -1))
    noise = rng.normal(size=(n, 4))
    X_star = np.column_stack([y * noise.mean(axis=1) * 2, rng.normal(size=(n, n_star - 1))])
    return noise + shift * y[:, None], y, X_star


# Two clean points (x = -1, 1; x* = 0) and two on the boundary (x = 0; x* = 1).
#
# By symmetry b = 0. The constraints give w = w* = 1 - b*, so with C = 1 and gamma = 3 the primal is
# 2 (1 - b*)^2 + 2 (b* + 1), which is least at b* = 1/2. No slack is 0, so beta = 0. Then
# w = 2 alpha gives alpha = 1/4 for the clean points, and sum(delta) = 0 gives 7/4 for the others.
EXAMPLE = Problem(np.c_[[-1, 1, 0, 0]], np.c_[[0, 0, 1, 1]], np.array([-1, 1, -1, 1]), 1, 3)

# 3. The implementations.

IS_WHOLE = hasattr(svmplus, "SVMPlus")  # a head has no estimator


def each(name, in_the_head, below_the_head):
    """Run a test on each implementation that the module has."""
    present = in_the_head | (below_the_head if IS_WHOLE else {})
    return pytest.mark.parametrize(name, list(present.values()), ids=list(present))


def unless_a_head(test):
    return test if IS_WHOLE else None


class Answer(NamedTuple):
    value: float  # of the dual
    alpha: np.ndarray
    beta: np.ndarray
    decision: np.ndarray  # w.z + b at the training points
    xi: np.ndarray


def answer_of(p, value, alpha, beta, b, b_star, w=None, w_star=None):
    """w and w* follow from alpha and beta, unless a solver has its own."""
    if w is None:
        w = (alpha * p.y) @ p.Z
        w_star = (alpha + beta - p.C) @ p.Z_star / p.gamma
    return Answer(value, alpha, beta, p.Z @ w + b, p.Z_star @ w_star + b_star)


def by_the_dual(p):
    problem = svmplus._dual(*p.data, p.C, p.gamma, partial(cp.quad_form, assume_PSD=True))
    alpha, beta = svmplus._clarabel(problem, tol_gap_abs=1e-13, tol_gap_rel=1e-13)
    f, s = svmplus._f_and_s(*p.data, p.gamma, alpha, alpha + beta - p.C)
    for variable, value in zip(problem.variables(), (alpha, beta), strict=True):
        variable.value = value
    return answer_of(p, problem.objective.value, alpha, beta, *svmplus._biases(p.y, f, s))


def solution_by(solver, p, **options):
    if solver == "primal":
        return svmplus.solve_linear(p.Z, p.Z_star, p.y, **p.costs, **options)
    return svmplus.solve(*p.data, **p.costs, solver=solver, **options)


def by_a_solver(p, solver):
    s = solution_by(solver, p)
    return answer_of(p, s.certificate.dual, s.alpha, s.beta, s.b, s.b_star, s.w, s.w_star)


class Model(NamedTuple):
    alpha: np.ndarray
    scores: Callable  # of rows of X
    labels: Callable


KERNELS = {  # the reference and the module's, by name
    "linear": (linear, svmplus.linear),
    "poly": (partial(poly, degree=2), partial(svmplus.poly, degree=2)),
    "rbf": (partial(rbf, width=0.3), partial(svmplus.rbf, gamma=0.3)),
}


def by_train(X, X_star, y, on_x="linear", on_x_star="linear", **costs):
    _, kernel = KERNELS[on_x]
    _, kernel_star = KERNELS[on_x_star]
    alpha, b = svmplus.train(kernel(X, X), kernel_star(X_star, X_star), y, **costs)

    def scores(new):
        return svmplus.decide(kernel(new, X), y, alpha, b)

    return Model(alpha, scores, lambda new: np.sign(scores(new)))


def by_estimator(X, X_star, y, on_x="linear", on_x_star="linear", **options):
    model = svmplus.SVMPlus(kernel_x=on_x, kernel_xstar=on_x_star, **options)
    model.set_params(degree_x=2, degree_xstar=2, gamma_x=0.3, gamma_xstar=0.3)
    model.fit(X, y, X_star=X_star)
    return Model(model.solutions_[0].alpha, model.decision_function, model.predict)


def each_fit_by(*solvers):
    estimators = {f"SVMPlus {name}": partial(by_estimator, solver=name) for name in solvers}
    return each("fit", {"train": by_train}, estimators)


SOLVERS = ["cvxpy", "numpy", "primal"]
each_solve = each(
    "solve", {"head": by_the_dual}, {name: partial(by_a_solver, solver=name) for name in SOLVERS}
)
each_fit = each_fit_by(*SOLVERS)
each_fit_with_kernels = each_fit_by("auto")
w_may_be_zero = pytest.mark.filterwarnings("ignore:w = 0")

# 4. The statements, in the source's order.


@for_all(seed=seeds, degree=st.integers(1, 5), width=st.sampled_from([0.01, 0.5, 3]))
def test_the_three_kernels_follow_their_definitions(seed, degree, width):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 5)
    A, B = (rng.normal(size=(rng.integers(1, 6), n)) for _ in "AB")
    assert svmplus.linear(A, B) == pytest.approx(linear(A, B))
    assert svmplus.poly(A, B, degree) == pytest.approx(poly(A, B, degree))
    assert svmplus.rbf(A, B, width) == pytest.approx(rbf(A, B, width))


@each_solve
@w_may_be_zero
def test_the_dual_agrees_with_the_primal_in_value_w_and_w_star(solve):
    """The primal is strongly convex in (w, w*), so the error in its value bounds theirs."""
    has_w_star = []

    @for_all(p=problems_with_slack())
    def check(p):
        dual_value, alpha, beta, _, _ = solve(p)
        value, w, w_star, _ = primal_optimum(*p)
        error = (alpha * p.y) @ p.Z - w
        error_star = (alpha + beta - p.C) @ p.Z_star / p.gamma - w_star
        assert dual_value == pytest.approx(value, rel=2e-6, abs=1e-7)
        assert error @ error + p.gamma * error_star @ error_star <= 4e-6 * value + 1e-7
        has_w_star.append(p.gamma * w_star @ w_star > 1e-3 * value)

    check()
    assert np.mean(has_w_star) >= 2 / 3


@for_all(0.5, p=problems_on_a_line())
def test_the_dual_reaches_the_exact_rational_optimum(p):
    assert by_the_dual(p).value == pytest.approx(float(exact_optimum(p).value), rel=1e-7)


@each_solve
@w_may_be_zero
@for_all(p=problems() | problems_with_slack())
def test_the_kkt_conditions_hold(solve, p):
    value, alpha, beta, decision, xi = solve(p)
    surplus = p.y * decision - 1 + xi
    assert min(surplus.min(), xi.min()) >= -1e-10  # the primal is feasible
    assert min(alpha.min(), beta.min()) >= -1e-8  # and so is the dual
    assert abs(alpha @ p.y) <= 1e-6 * alpha.sum()  # no gradient in b
    assert (alpha + beta).mean() == pytest.approx(p.C, rel=2e-6)  # nor in b*
    assert abs(alpha * surplus).sum() + abs(beta * xi).sum() <= 2e-6 * value  # complementarity
    if solve is by_the_dual:  # which runs far beyond the tol that the solvers certify
        assert alpha @ p.y == pytest.approx(0, abs=1e-7)
        assert (alpha + beta).mean() == pytest.approx(p.C, rel=1e-7)


@for_all(p=problems(), seed=seeds)
def test_the_biases_solve_their_linear_program(p, seed):
    """b need not be unique, so it is held to the constraints."""
    f, s = np.random.default_rng(seed).normal(size=(2, len(p.y)))
    f += seed % 4 * p.y  # so that either kind of constraint may bind
    b, b_star = svmplus._biases(p.y, f, s)
    least = least_cost_of_slack(p.y, f, s, np.ones(len(f)))
    assert sum(s + b_star) == pytest.approx(least, abs=1e-5)
    assert (p.y * (f + b) >= 1 - (s + b_star) - 1e-12).all()


@each_fit_with_kernels
def test_identity_k_star_and_small_gamma_give_the_ordinary_svm(fit):
    """With K* = I each point has a slack of its own, whose norm costs nothing as gamma falls."""
    X, y, _ = noisy_points(1)
    svm = ordinary_svm(features(rbf(X, X, 0.3)), y, C=2)

    def distance(gamma):
        model = fit(X, np.eye(len(y)), y, on_x="rbf", C=2, gamma=gamma)
        return abs(model.scores(X) - svm).max()

    assert distance(1e-4) < 1e-3 < distance(1e-1)


# 5. From end to end.


@each_fit
def test_worked_example(fit):
    model = fit(*EXAMPLE[:3], **EXAMPLE.costs)
    assert model.alpha == pytest.approx([0.25, 0.25, 1.75, 1.75], abs=1e-5)
    assert model.scores([[4], [-1]]) == pytest.approx([2, -0.5], abs=1e-5)
    assert model.labels([[4], [-1]]).tolist() == [1, -1]


@each_fit_with_kernels
@pytest.mark.parametrize("given_costs", [{}, {"C": 0.3, "gamma": 2}, {"C": 4, "gamma": 0.5}])
@pytest.mark.parametrize("on_x_star", KERNELS)
@pytest.mark.parametrize("on_x", KERNELS)
def test_new_points_get_the_primals_decision(fit, on_x, on_x_star, given_costs):
    n = 25
    X, y, X_star = noisy_points(0, n=n + 10, shift=0.5)
    y, X_star = y[:n], X_star[:n]
    reference, _ = KERNELS[on_x]
    reference_star, _ = KERNELS[on_x_star]
    Z = features(reference(X, X))
    Z_star = features(reference_star(X_star, X_star))
    _, w, _, b = primal_optimum(Z[:n], Z_star, y, **{"C": 1, "gamma": 1} | given_costs)
    expected = Z[n:] @ w + b

    model = fit(X[:n], X_star, y, on_x, on_x_star, **given_costs)
    assert model.scores(X[n:]) == pytest.approx(expected, abs=1e-3)
    assert model.labels(X[n:]).tolist() == np.sign(expected).tolist()


@each_fit
def test_training_gives_the_exact_scores(fit):
    """At a small C, w is a tiny share of the objective. "w = 0" promises four decimals alone."""
    silent = []

    @for_all(0.5, p=problems_on_a_line(C=st.sampled_from([*COSTS, *COSTS, 1e-2, 1e-4, 1e-8])))
    def check(p):
        w, b, _, _ = exact_optimum(p).u.astype(float)
        exact_scores = p.Z[:, 0] * w + b
        with warnings.catch_warnings(record=True) as seen:
            warnings.filterwarnings("always", "w = 0")
            model = fit(*p[:3], **p.costs)
        error = abs(model.scores(p.Z) - exact_scores).max()
        assert error <= (1e-4 if seen else 0.01 * np.ptp(exact_scores))
        assert not seen or abs(w) < 1e-3
        silent.append(not seen)

    check()
    assert np.mean(silent) >= 2 / 3


@each_fit
@pytest.mark.parametrize(
    ("p", "b"),
    [
        # The slack is one number, which must cover both labels at x = 0, and so covers every point.
        (EXAMPLE._replace(Z_star=np.zeros((4, 1))), 0),
        # X says nothing, and X* marks the one negative point, which takes a slack of 2.
        (Problem(np.zeros((4, 1)), np.c_[[1, 0, 0, 0]], np.array([-1, 1, 1, 1]), 1, 0.1), 1),
    ],
)
def test_where_w_is_zero_training_warns_once_and_gives_the_constant_optimum(fit, p, b):
    assert exact_optimum(p).u[:2].tolist() == [0, b]
    with pytest.warns(UserWarning, match="^w = 0") as seen:
        model = fit(*p[:3], **p.costs)
    assert [warning.filename for warning in seen] == [__file__]
    assert model.scores(p.Z) == pytest.approx(np.full(4, b), abs=1e-5)


def test_train_raises_when_the_solver_ends_far_from_the_optimum(monkeypatch):
    monkeypatch.setattr(svmplus, "_clarabel", partial(svmplus._clarabel, max_iter=2))
    with pytest.raises(svmplus.ConvergenceError, match="did not reach the optimum; standardise"):
        svmplus.train(*EXAMPLE.data)


# 6. Where the source has no answer, the module gives none.

Y = np.array([-1, 1, 1])
EYE = np.eye(3)
ALPHA = np.array([2, 1, 1])


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("both -1 and 1", lambda: svmplus.train(EYE, EYE, [1, 1, 1])),
        ("both -1 and 1", lambda: svmplus.train(EYE, EYE, Y > 0)),
        ("y must be a vector", lambda: svmplus.train(EYE, EYE, Y[:, None])),
        (r"K_star has shape \(2, 2\)", lambda: svmplus.train(EYE, np.eye(2), Y)),
        (r"K has shape \(3, 4\)", lambda: svmplus.train(np.eye(3, 4), EYE, Y)),
        ("K holds NaN", lambda: svmplus.train(np.diag([1, 1, np.nan]), EYE, Y)),
        ("K is not positive semi.* clip the negative", lambda: svmplus.train(1 - EYE, EYE, Y)),
        ("K_star is not symmetric", lambda: svmplus.train(EYE, np.tri(3).T, Y)),
        ("must each be one finite", lambda: svmplus.train(EYE, EYE, Y, C=0)),
        ("must each be one finite", lambda: svmplus.train(EYE, EYE, Y, C=np.inf)),
        ("must each be one finite", lambda: svmplus.train(EYE, EYE, Y, gamma=0)),
        ("must each be one finite", lambda: svmplus.train(EYE, EYE, Y, gamma=np.inf)),
        ("must each be one finite", lambda: svmplus.train(EYE, EYE, Y, C=ALPHA)),
        ("must each be one finite", lambda: svmplus.train(EYE, EYE, Y, gamma=ALPHA)),
        ("K_new holds NaN", lambda: svmplus.decide(EYE * np.nan, Y, ALPHA, 0)),
        ("K_new a column", lambda: svmplus.decide(EYE[:, :2], Y, ALPHA, 0)),
        ("K_new a column", lambda: svmplus.decide(np.eye(3, 4), Y, ALPHA, 0)),
        ("alpha an entry", lambda: svmplus.decide(EYE, Y, [1] * 4, 0)),
        ("alpha an entry", lambda: svmplus.decide(EYE, Y, [1], 0)),
        ("alpha or b holds NaN", lambda: svmplus.decide(EYE, Y, [1, 1, np.nan], 0)),
        ("alpha or b holds NaN", lambda: svmplus.decide(EYE, Y, ALPHA, np.nan)),
        ("both -1 and 1", lambda: svmplus.decide(EYE, Y > 0, ALPHA, 0)),
        ("width gamma must be one positive", lambda: svmplus.rbf(EYE, EYE, 0)),
        ("width gamma must be one positive", lambda: svmplus.rbf(EYE, EYE, np.inf)),
        ("width gamma must be one positive", lambda: svmplus.rbf(EYE, EYE, ALPHA)),
        ("give both the same columns", lambda: svmplus.rbf(EYE, EYE[:, :2], 1)),
        ("give both the same columns", lambda: svmplus.poly(EYE[:, :2], EYE, 2)),
        ("a row for each point", lambda: svmplus.rbf(Y, EYE, 1)),
        ("a row for each point", lambda: svmplus.linear(EYE[None], EYE)),
        ("a row for each point", lambda: svmplus.linear(EYE[:0], EYE)),
        ("B holds .* masked", lambda: svmplus.linear(EYE, np.ma.masked_equal(EYE, 1))),
    ],
)
def test_bad_input_is_named(message, call):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "B", [[["1"]], [[b"1"]], [[1j]], np.ones((1, 1), "m8[s]"), np.array([["1"]], dtype=object)]
)
def test_only_real_numbers_are_features(B):
    with pytest.raises(TypeError, match="B must hold real numbers; encode text, divide durations"):
        svmplus.linear([[1]], B)


def test_narrow_types_are_widened_and_an_empty_mask_is_no_obstacle():
    A = np.ma.array([[100]], dtype=np.int8, mask=False)
    scores = svmplus.decide(EYE, Y.astype("i1"), np.int8([[-128], [1], [1]]), Fraction(1))
    assert svmplus.linear(A, A).tolist() == [[10_000]]
    assert scores.tolist() == [129, 2, 2]


def test_an_ordinary_gram_matrix_of_low_rank_is_accepted():
    """cvxpy's own test of definiteness would reject it for its rounding."""
    X, y, X_star = noisy_points(0, n=30, shift=2)
    X = 1e2 * X
    K = linear(X, X)
    model = svmplus.train(K, rbf(X_star, X_star, 1), y, C=1e-2)
    assert np.sign(svmplus.decide(K, y, *model)).tolist() == y.tolist()


# 7. The solvers. A module that is cut at "End of the paper" leaves out all tests from here on.

each_solver = pytest.mark.parametrize("solver", SOLVERS)
thetas = st.sampled_from([1, 1.25, 2, math.inf])


def with_unequal_costs(p, seed):
    return p._replace(C=p.C * np.random.default_rng(seed).choice([0.5, 1, 4], len(p.y)))


def assert_optimal(p, theta, s):
    """A Solution is feasible in the primal and in the dual, and optimal in both."""
    optimum, *_ = primal_optimum(*p, theta)
    delta = s.alpha + s.beta - p.C
    w, w_star = (s.alpha * p.y) @ p.Z, delta @ p.Z_star / p.gamma
    dual = s.alpha.sum() - w @ w / 2 - p.gamma * w_star @ w_star / 2
    if s.w is not None:
        w, w_star = s.w, s.w_star
    xi = p.Z_star @ w_star + s.b_star
    zeta = np.maximum(1 - xi - p.y * (p.Z @ w + s.b), 0)
    price = min(theta, np.mean(p.C) * len(p.y) / np.min(p.C))  # no alpha can reach a higher cap
    primal = w @ w / 2 + p.gamma * w_star @ w_star / 2 + np.sum(p.C * (xi + price * zeta))
    bounds = [primal, dual, s.certificate.primal, s.certificate.dual]
    assert bounds == pytest.approx([optimum] * 4, rel=1e-5, abs=1e-7)
    assert min(xi.min(), s.alpha.min(), s.beta.min(), (theta * p.C - s.alpha).min()) > -1e-5
    assert max(abs(s.alpha @ p.y), abs(delta.sum())) < 1e-5 * np.sum(s.alpha + s.beta)


@unless_a_head
@each_solver
@w_may_be_zero
@for_all(0.5, p=problems() | problems_with_slack(), theta=thetas, seed=seeds)
def test_each_solver_reaches_the_optimum_with_theta_and_a_cost_for_each_point(
    solver, p, theta, seed
):
    p = with_unequal_costs(p, seed)
    assert_optimal(p, theta, solution_by(solver, p, theta=theta))


@unless_a_head
@pytest.mark.parametrize("theta", [1, 1.5, math.inf])
@pytest.mark.parametrize(("solver", "n"), [("cvxpy", 100), ("numpy", 700), ("primal", 2500)])
def test_each_solver_reaches_it_on_many_points_that_lie_off_centre(solver, n, theta):
    """These take many pivots to grow the free set, and several of the primal's blocks of rows."""
    X, y, X_star = noisy_points(0, n, n_star=25)
    p = with_unequal_costs(Problem(X + 12, X_star - 12, y, C=0.3, gamma=2), seed=0)
    assert_optimal(p, theta, solution_by(solver, p, theta=theta))


def hard_problem(C, gamma, shift, n_star=2, n=40, kernel=linear, kernel_star=linear):
    X, y, X_star = noisy_points(0, n, shift, n_star)
    return Problem(features(kernel(X, X)), features(kernel_star(X_star, X_star)), y, C, gamma)


HARD = {  # each needs one of the solvers' safeguards
    "no slack": (hard_problem(1e3, 1e-3, 1.5, kernel=partial(poly, degree=3)), math.inf),
    "tiny C": (hard_problem(1e-6, 1, 1, n_star=50), math.inf),
    "large C": (hard_problem(1e3, 1e-3, 0.7, n=205), math.inf),
    "tiny eigenvalues": (
        hard_problem(100, 1e-3, 0.4, 2, 60, partial(rbf, width=0.02), partial(rbf, width=0.3)),
        math.inf,
    ),
    "a corrector that cycles": (
        Problem(
            np.c_[[1.8000082, 0.30071811, 1.06160987]],
            np.c_[[-0.27275636, 0.69422332, -0.14618533], [-0.61676289, 0.42494136, 0.85605398]],
            np.array([-1, -1, 1]),
            C=0.1,
            gamma=0.5,
        ),
        math.inf,
    ),
    "a small cap": (
        Problem(
            np.array([[0, 0], [-1, 0], [0, 1]]),
            np.array([[0.212, -1.458, 0.918], [1.116, -1.189, -1.475], [1.284, 0.049, 0.031]]),
            np.array([-1, 1, -1]),
            C=np.array([0.25, 2, 2]),
            gamma=0.5,
        ),
        1.25,
    ),
}


@unless_a_head
@each_solver
@w_may_be_zero
@pytest.mark.parametrize(("p", "theta"), HARD.values(), ids=HARD)
def test_each_solver_reaches_it_on_hard_problems(solver, p, theta):
    assert_optimal(p, theta, solution_by(solver, p, theta=theta))


@unless_a_head
@pytest.mark.parametrize("offset", [1e3, 1e7, 1e9])
@each_solver
def test_linear_fits_give_the_centred_result_at_any_offset(solver, offset):
    X, y, X_star = noisy_points(0)
    X[:, 0] *= 30
    X, X_star = X + offset - offset, X_star + offset - offset  # the digits that survive the offset
    model = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", solver=solver)
    model.set_params(keep_slack=True).fit(X + offset, y, X_star=X_star - offset)
    value, w, w_star, _ = primal_optimum(X, X_star, y, 1, 1)
    (s,), xi = model.solutions_, model.slack(X_star - offset)
    assert s.certificate.primal == pytest.approx(value, rel=2e-6)
    assert model.coef_[0] == pytest.approx(w, abs=1e-3)
    assert np.ptp(xi - X_star @ w_star) < 1e-3
    assert (y * model.decision_function(X + offset) - 1 + xi).min() == pytest.approx(0, abs=1e-5)
    assert (s.b, s.b_star) == (model.intercept_[0], model.slack([[0, 0]])[0])


@unless_a_head
@each_solver
def test_an_outlier_does_not_carry_the_origin_away(solver):
    model = svmplus.SVMPlus(C=10, kernel_x="linear", kernel_xstar="linear", solver=solver)
    model.fit([[-1], [-2], [1], [2], [1e6]], [0, 0, 1, 1, 1], X_star=[0, 1, 0, 1, 0])
    assert model.solutions_[0].certificate.primal == pytest.approx(0.5, rel=2e-6)


def spoil_beta(monkeypatch, spoil):
    clarabel = svmplus._clarabel

    def noisy(problem, **options):
        alpha, beta = clarabel(problem, **options)
        return np.array([alpha, spoil(beta)])

    monkeypatch.setattr(svmplus, "_clarabel", noisy)


@unless_a_head
def test_noise_below_zero_is_clipped_where_a_cost_is_tiny(monkeypatch):
    spoil_beta(monkeypatch, lambda beta: np.append(-1e-14, beta[1:]))
    p = hard_problem(np.append(1e-20, np.ones(39)), 1, 0.7)
    s = solution_by("cvxpy", p)
    primal, dual, surplus, xi = objectives(*p.data, s.alpha, s.beta, s.b, s.b_star, **p.costs)
    assert s.certificate.primal == pytest.approx(primal_optimum(*p)[0], rel=1e-5)
    assert abs(primal - dual) <= 1.1e-6 * primal
    assert min(surplus.min(), xi.min()) >= -1e-7
    assert s.beta[0] == s.beta.min() == 0


@unless_a_head
def test_noise_in_delta_is_removed_at_a_finite_theta(monkeypatch):
    spoil_beta(monkeypatch, lambda beta: beta + 1e-3)
    p = hard_problem(1, 1, 0.7)
    s = solution_by("cvxpy", p, theta=1)
    assert s.certificate.primal == pytest.approx(primal_optimum(*p, 1)[0], rel=1e-5)
    assert s.beta.min() >= 0
    assert s.alpha.max() == pytest.approx(1)
    assert s.alpha + s.beta == pytest.approx(1, abs=1e-12)


@unless_a_head
def test_the_functions_default_to_the_papers_problem_and_need_cvxpy_only_if_asked(monkeypatch):
    monkeypatch.setattr(svmplus, "_clarabel", partial(svmplus._clarabel, max_iter=1))
    p = hard_problem(1, 1, 0.7)
    for s in (svmplus.solve(*p.data), svmplus.solve_linear(*p[:3])):
        assert_optimal(p, math.inf, s)
    with pytest.raises(svmplus.ConvergenceError, match="solver='cvxpy' did not reach"):
        svmplus.solve(*p.data, solver="cvxpy")


@unless_a_head
@each_solver
def test_a_tight_tol_is_met_and_one_out_of_reach_raises(solver):
    p = hard_problem(1, 1, 0.7)
    assert abs(solution_by(solver, p, tol=1e-11).certificate.gap) <= 1e-11
    with pytest.raises(svmplus.ConvergenceError, match="NOT optimal"):
        solution_by(solver, p, tol=1e-30)


@unless_a_head
@each_solver
@pytest.mark.parametrize(("theta", "b"), [(1, -0.35), (2, -0.18)])
def test_where_many_b_are_optimal_the_middle_one_is_taken(solver, theta, b):
    """At theta = 1, every alpha is at its cap, w = 0.1, and b may lie from -1 to 0.3.

    At 2, those of x = 1 and 4 are, and w = 0.06. P may lie from 0.58 to 0.76, and N from 1 to 1.06.
    """
    p = Problem(np.c_[[0, 1, 4, 7]], np.zeros((4, 1)), np.array([-1, -1, 1, 1]), C=0.01, gamma=1)
    assert solution_by(solver, p, theta=theta).b == pytest.approx(b, abs=1e-5)


# 8. The kernels.


@unless_a_head
@pytest.mark.parametrize(
    "offset", [0, 1e9, 1e3 * (np.arange(600)[:, None] % 2)], ids=["0", "far", "two"]
)
def test_gram_gives_the_three_kernels_in_blocks_and_without_cancelling(offset):
    A = np.random.default_rng(0).normal(size=(600, 2)) + offset
    for options, expected in [
        ({}, rbf(A, A[:300], 1)),
        ({"gamma": 0.3}, rbf(A, A[:300], 0.3)),
        ({"kernel": "linear"}, linear(A, A[:300])),
        ({"kernel": "poly"}, poly(A, A[:300], 3)),
        ({"kernel": "poly", "degree": 2}, poly(A, A[:300], 2)),
        ({"kernel": partial(poly, degree=4)}, poly(A, A[:300], 4)),
    ]:
        np.testing.assert_allclose(svmplus.gram(A, A[:300], **options), expected, 1e-10, 1e-12)


# 9. The estimator.


def laplacian(A, B):
    return np.exp(-abs(A[:, None] - B).sum(axis=2) / 4)


def kernel_of(form, degree, width, training_rows):
    """The reference for a kernel's three parameters, and the width that they stand for."""
    if width == "scale":
        width = 1 / (training_rows.shape[1] * training_rows.var())
    named = {
        "linear": linear,
        "poly": partial(poly, degree=degree),
        "rbf": partial(rbf, width=width),
    }
    return named.get(form, form), width


@unless_a_head
@w_may_be_zero
@pytest.mark.parametrize(
    ("solver", "on_x", "on_x_star"),
    [
        ("auto", ("rbf", 3, "scale"), ("rbf", 3, "scale")),
        ("numpy", ("rbf", 3, 0.2), ("poly", 2, 0.7)),
        ("cvxpy", ("poly", 2, 0.2), ("rbf", 3, 0.7)),
        ("numpy", ("poly", 1, 0.2), ("linear", 3, 0.7)),
        ("auto", ("linear", 3, 0.2), (laplacian, 2, 0.7)),
        ("auto", (laplacian, 3, 0.2), ("linear", 2, 0.7)),
        ("primal", ("linear", 3, 0.2), ("linear", 2, 0.7)),
    ],
)
@for_all(0.1, seed=seeds, theta=thetas, C=costs, gamma=costs, coding=st.integers(0, 2))
def test_a_fitted_model_follows_from_the_primal(
    solver, on_x, on_x_star, seed, theta, C, gamma, coding
):
    """The reference repeats each row as often as its weight says. Weight 0 makes a new row."""
    X, y, X_star = noisy_points(seed, n=36)
    X[:, 0] += 12 * (on_x[0] != "poly")
    X_star[:, 1] -= 12 * (on_x_star[0] != "poly")
    weights = np.arange(36) % 3
    rows = np.repeat(np.arange(36), weights)
    kernel, width = kernel_of(*on_x, X[rows])
    kernel_star, width_star = kernel_of(*on_x_star, X_star[rows])
    Z, Z_star = features(kernel(X, X)), features(kernel_star(X_star, X_star))
    classes = np.array([[-1, 1], [0, 1], ["no", "yes"]][coding])
    labels = classes[(y > 0) * 1]

    names = ["kernel_x", "degree_x", "gamma_x", "kernel_xstar", "degree_xstar", "gamma_xstar"]
    model = svmplus.SVMPlus(C=C, gamma=gamma, theta=theta, solver=solver, keep_slack=True)
    model.set_params(**dict(zip(names, on_x + on_x_star, strict=True)))
    model.fit(X, labels, X_star=X_star, sample_weight=weights)
    model = pickle.loads(pickle.dumps(model))
    (s,) = model.solutions_
    assert not (s.alpha + s.beta)[weights == 0].any()
    repeated = replace(s, alpha=s.alpha[rows] / weights[rows], beta=s.beta[rows] / weights[rows])
    if solver == "primal":
        Z, Z_star = X, X_star
    assert_optimal(Problem(Z[rows], Z_star[rows], y[rows], C, gamma), theta, repeated)

    decision = kernel(X, X) @ (s.alpha * y) + s.b
    slack = kernel_star(X_star, X_star) @ (s.alpha + s.beta - C * weights) / gamma + s.b_star
    assert model.decision_function(X) == pytest.approx(decision, abs=1e-3)
    assert model.slack(X_star) == pytest.approx(slack, abs=1e-3)
    predicted = classes[(model.decision_function(X) > 0) * 1]
    assert model.predict(X).tolist() == predicted.tolist()
    right = (predicted == labels)[rows].mean()
    assert model.score(X, labels, sample_weight=weights) == pytest.approx(right)

    assert (model.classes_.tolist(), model.n_features_in_) == (classes.tolist(), 4)
    assert (model.solver_, model.intercept_.tolist()) == (solver.replace("auto", "numpy"), [s.b])
    assert {*np.flatnonzero(s.alpha > 1e-3 * s.alpha.max())} <= {*model.support_} <= {*rows}
    if on_x[0] == "linear":
        assert model.coef_[0] == pytest.approx((s.alpha * y) @ X, abs=1e-3)
    else:
        assert model.support_vectors_.tolist() == X[model.support_].tolist()
        assert model.dual_coef_.tolist() == [(s.alpha * y)[model.support_].tolist()]
    if on_x[0] == on_x_star[0] == "rbf":
        assert (model.gamma_x_, model.gamma_xstar_) == pytest.approx((width, width_star))


@unless_a_head
@pytest.mark.parametrize(("kernel", "solver"), [("rbf", "auto"), ("linear", "primal")])
def test_several_classes_are_their_binary_problems_and_the_highest_score_wins(kernel, solver):
    X, _, X_star = noisy_points(2)
    y = np.array(["c", "a", "b"])[X[:, :3].argmax(axis=1)]
    settings = {"kernel_x": kernel, "kernel_xstar": kernel, "solver": solver}
    settings |= {"theta": 1.5, "keep_slack": True}
    model = svmplus.SVMPlus(**settings).fit(X, y, X_star=X_star)
    binary = [svmplus.SVMPlus(**settings).fit(X, y == c, X_star=X_star) for c in "abc"]
    scores = np.column_stack([one.decision_function(X) for one in binary])
    slacks = np.column_stack([one.slack(X_star) for one in binary])
    assert model.decision_function(X) == pytest.approx(scores, abs=1e-5)
    assert model.slack(X_star) == pytest.approx(slacks, abs=1e-5)
    assert model.predict(X).tolist() == ["abc"[i] for i in scores.argmax(axis=1)]
    assert model.score(X[:2], [model.predict(X)[0], "unseen"]) == 0.5


@unless_a_head
@each_solver
@pytest.mark.parametrize(("classes", "score"), [(2, 0.0), (3, -1.0)])
def test_constant_classes_tie_exactly_and_the_first_wins(solver, classes, score):
    """Each row of X comes under every label."""
    X, _, X_star = noisy_points(0, n=12)
    X, y = X[np.arange(12) // classes], np.arange(12) % classes
    model = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", theta=1, solver=solver)
    with pytest.warns(UserWarning, match="^w = 0"):
        model.fit(X, y, X_star=X_star)
    assert set(map(str, model.decision_function(X).flat)) == {str(score)}
    assert model.predict(X).tolist() == [0] * 12


@unless_a_head
@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        lambda A: A.astype("i1"),
        np.frompyfunc(Decimal, 1, 1),
        lambda A: np.rec.fromarrays(A.T),
    ],
)
@pytest.mark.parametrize("negative", [-1, -1.0])
def test_every_form_of_the_data_gives_the_same_model(form, negative):
    X, y, X_star = (np.round(3 * A) for A in noisy_points(0))
    labels = [2**63 + 1 if label > 0 else negative for label in y]  # which NumPy would round
    model = svmplus.SVMPlus().fit(form(X), labels, X_star=form(X_star))
    expected = svmplus.SVMPlus().fit(X, y, X_star=X_star).decision_function(X)
    assert model.decision_function(form(X)) == pytest.approx(expected)
    assert model.classes_.tolist() == [-1, 2**63 + 1]


@unless_a_head
def test_a_model_keeps_few_rows_and_its_columns_and_scores_many_rows_in_blocks():
    X, y, X_star = noisy_points(0, n=100, shift=1.5)
    named = np.rec.fromarrays(X.T, names="a,b,c,d")
    model = svmplus.SVMPlus(C=np.full(100, 2), gamma_x=0.25).fit(named, y, X_star=X_star[:, 0])
    (s,) = model.solutions_
    new, _, _ = noisy_points(1, n=5000)
    expected = rbf(new, X, 0.25) @ (s.alpha * y) + s.b
    np.testing.assert_allclose(model.decision_function(new), expected, atol=2e-6)
    assert len(model.support_) <= 1.5 * np.count_nonzero(s.alpha > 1e-5)
    assert model.feature_names_in_.tolist() == ["a", "b", "c", "d"]
    with pytest.raises(ValueError, match="where fit saw 'a'"):
        model.predict(named[["b", "a", "c", "d"]])
    with pytest.raises(ValueError, match="keep_slack=True"):
        model.slack(X_star[:, 0])
    with pytest.raises(ValueError, match="exceed max_points=99"):
        model.set_params(max_points=99).fit(X, y, X_star=X_star)


# 10. The certificate.

OPTIMUM = {"alpha": [0.25, 0.25, 1.75, 1.75], "beta": [0, 0, 0, 0], "b": 0, "b_star": 0.5}


def judge(**changes):
    """The certificate of the worked example's optimum, with some changes."""
    return svmplus.certify(*EXAMPLE.data, **OPTIMUM | changes, gamma=3)


def failures(certificate):
    return [line.split()[0] for line in str(certificate).splitlines() if "FAILS" in line]


@unless_a_head
@for_all(0.5, p=problems_on_a_line())
def test_certify_accepts_the_exact_optimum_and_rejects_a_spoiled_one(p):
    optimum = exact_optimum(p)
    alpha, beta = np.split(optimum.multipliers.astype(float), 2)
    _, b, _, b_star = optimum.u.astype(float)
    certify = partial(svmplus.certify, *p.data, **p.costs)
    assert certify(alpha, beta, b, b_star)
    assert not certify(0 * alpha, alpha + beta)  # feasible, but not optimal
    assert not certify(1.01 * alpha, beta, b, b_star)
    assert not certify(alpha, beta, b + 3, b_star)
    assert not certify(alpha, beta, b, b_star + 0.01)
    assert not certify(alpha, beta, b, b_star - 0.01)


@unless_a_head
@pytest.mark.parametrize(
    ("spoilt", "residual", "value"),
    [
        ({"alpha": [-0.25, -0.25, 2.25, 2.25], "b_star": None}, "alpha_sign", 1 / 9),
        ({"theta": 1.25}, "alpha_bound", 1.75 / 1.25 - 1),
        ({"beta": [0.5, -0.5, 0, 0]}, "beta_sign", 0.5),
        ({"alpha": [0.25, 0.25, 2.25, 1.25]}, "alpha_balance", 1 / 4),
        ({"beta": [0.5, 0.5, 0, 0]}, "delta_balance", 1 / 6),
        ({"alpha": [0, 0, 0, 0], "b": None, "b_star": None}, "delta_balance", 1),
        ({"b_star": 0.25}, "b_star_shortfall", 0.25),
        ({"b_star": -0.25, "theta": 2}, "b_star_shortfall", 0.25),  # zeta mends the margins
        ({"b": -0.125}, "b_star_shortfall", 0.125),
        ({"b_star": 1}, "gap", 2 / 5.5),
        ({"b": 0.5, "b_star": None}, "gap", 2 / 5.5),
    ],
)
def test_a_certificate_names_the_one_condition_that_is_broken(spoilt, residual, value):
    assert (bool(judge()), failures(judge())) == (True, [])
    certificate = judge(**spoilt)
    assert not certificate
    assert getattr(certificate, residual) == pytest.approx(value)
    assert {residual} <= set(failures(certificate)) <= {residual, "gap"}
    assert residual not in failures(judge(**spoilt, tol=getattr(certificate, residual)))


@unless_a_head
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e308])
@pytest.mark.parametrize("name", OPTIMUM)
def test_nan_and_overflow_fail(name, value):
    assert not judge(**{name: np.full(np.shape(OPTIMUM[name]), value)})


@unless_a_head
@for_all(p=problems(), theta=thetas, seed=seeds, given=st.sampled_from([[], ["b"], ["b_star"]]))
def test_a_certificates_figures_follow_their_definitions(p, theta, seed, given):
    """Its primal has the best of the biases that are left out."""
    rng = np.random.default_rng(seed)
    p = with_unequal_costs(p, seed)
    alpha, delta = rng.normal(size=(2, len(p.y))) * rng.choice([0.1, 1], size=(2, 1))
    beta = delta + p.C - alpha
    K, K_star, y = p.data
    f, s = K @ (alpha * y), K_star @ delta / p.gamma
    assume(given != ["b_star"] or theta * p.C.min() < p.C.sum())  # or certify raises b* instead
    biases = {name: rng.random() - s.min() for name in given}
    certificate = svmplus.certify(*p.data, alpha, beta, **biases, **p.costs, theta=theta)
    norms = ((alpha * y) @ f + delta @ s) / 2
    expected = {
        "primal": norms + least_cost_of_slack(y, f, s, p.C, theta, **biases),
        "gap": 1 - certificate.dual / certificate.primal,
        "alpha_sign": max(0, *-alpha) / max(abs(alpha)),
        "alpha_bound": max(0, *(alpha / (theta * p.C) - 1)),
        "beta_sign": max(0, *(-beta / p.C)),
        "alpha_balance": abs(sum(alpha * y)) / sum(abs(alpha)),
        "delta_balance": abs(sum(delta)) / (sum(abs(alpha)) + sum(abs(delta))),
    }
    assert {name: getattr(certificate, name) for name in expected} == pytest.approx(
        expected, abs=1e-5, rel=1e-6
    )


@unless_a_head
@pytest.mark.parametrize("theta", [1.25, 3])
@pytest.mark.parametrize("margin", [0, 1, 3])
def test_a_certificate_takes_the_best_biases_whether_or_not_xi_reaches_zero(margin, theta):
    """With K = K* = I, f is alpha y and s is delta. Where s ranges widely, xi >= 0 binds."""
    rng = np.random.default_rng(0)
    y, C, eye = np.tile([-1, 1], 6), rng.uniform(1, 2, 12), np.eye(12)
    alpha = margin + rng.normal(size=12)
    for size in np.geomspace(0.03, 3, 8):
        delta = size * rng.normal(size=12)
        certificate = svmplus.certify(eye, eye, y, alpha, delta + C - alpha, C=C, theta=theta)
        cost = least_cost_of_slack(y, alpha * y, delta, C, theta)
        assert certificate.primal == pytest.approx((alpha @ alpha + delta @ delta) / 2 + cost)


@unless_a_head
@w_may_be_zero
@for_all(0.5, p=problems(), theta=thetas, seed=seeds)
def test_a_certificates_bounds_bracket_the_optimum_at_any_point(p, theta, seed):
    optimum, *_ = primal_optimum(*p, theta)
    s = solution_by("numpy", p, theta=theta)
    noise = p.C * np.random.default_rng(seed).normal(size=(2, len(p.y)))
    for size in (1e-3, 1e-2, 0.1, 1):
        answer = np.array([s.alpha, s.beta]) + size * noise
        bounds = svmplus.certify(*p.data, *answer, **p.costs, theta=theta)
        assert bounds.dual - 1e-6 <= optimum <= bounds.primal + 1e-6


@unless_a_head
@pytest.mark.parametrize(
    ("alpha", "beta", "dual"),
    [
        ([3, 1], [5, 3], 1 / 9),  # cut to alpha = (1, 1), and all to a third
        ([0.5, 3], [0.5, -2], 1 - 1 / 4 - 1),  # beta = (0.5, 0), and alpha is cut to (0.5, 0.5)
        ([0, 0], [0, 0], 0),  # which no scaling mends
    ],
)
def test_the_lower_bound_in_worked_cases(alpha, beta, dual):
    certificate = svmplus.certify(np.eye(2), np.eye(2), [-1, 1], alpha, beta, C=2)
    assert certificate.dual == pytest.approx(dual)


@unless_a_head
@pytest.mark.parametrize(("offset", "resolved"), [(1e3, True), (1e6, False)])
@pytest.mark.parametrize("which", [0, 1])
def test_rounding_in_either_gram_matrix_is_named(which, offset, resolved):
    """The exact optimum of the worked example, whose features may move without changing it."""
    features = np.array([[-1, 1, 0, 0], [0, 0, 1, 1.0]])
    features[which] += offset
    grams = [np.outer(x, x) for x in features]
    answer = [0.25, 0.25, 1.75, 1.75], [0, 0, 0, 0]
    certificate = svmplus.certify(*grams, [-1, 1, -1, 1], *answer, gamma=3)
    assert abs(certificate.gap) < 1e-12
    assert certificate.ok is resolved
    assert ("FAILS  float64 resolves the gap" in str(certificate)) is not resolved
