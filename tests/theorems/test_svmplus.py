"""The statements of SVM+, as tests of svmplus.py or of its head.

    Vapnik and Vashist, Neural Networks 22, 2009, 544-557, doi:10.1016/j.neunet.2009.06.042,
    in the form and with the parameters of the R package svmplus.

Put this file beside the module and run pytest. It needs numpy, hypothesis and cvxpy. The module
solves the dual, so every reference here works from the primal:

    minimise  |w|^2 / 2 + gamma |w*|^2 / 2 + sum(C xi),  where xi = w*.z* + b*,
    such that y (w.z + b) >= 1 - xi  and  xi >= 0.

The main statements run on every implementation that the module has: below a head, each solver and
the estimator are among them.

From milkink-svmplus. SPDX-License-Identifier: MIT
"""

import itertools
import math
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import HealthCheck, core, given, settings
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
    """The optimal value, w, w* and b. A finite theta, which this file never uses, adds zeta."""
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


def least_b_star(y, f, s):
    """With w and w* fixed, the primal is this linear program in b and b*."""
    b = cp.Variable()
    b_star = cp.Variable()
    constraints = [cp.multiply(y, f + b) >= 1 - (s + b_star), s + b_star >= 0]
    return cp.Problem(cp.Minimize(b_star), constraints).solve(solver="CLARABEL")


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


def for_all(**strategies):
    """Make a property test. It is seeded, unless --hypothesis-seed or a profile says otherwise."""
    has_no_profile = settings.default is settings.get_profile("default")
    is_seeded = has_no_profile or settings.default.derandomize
    chosen = settings(
        max_examples=60 if has_no_profile else settings.default.max_examples,
        derandomize=is_seeded and core.global_force_seed is None,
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

IS_WHOLE = hasattr(svmplus, "__version__")  # a head ends before that line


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


def by_a_solver(p, solver):
    if solver == "primal":
        s = svmplus.solve_linear(p.Z, p.Z_star, p.y, **p.costs)
    else:
        s = svmplus.solve(*p.data, **p.costs, solver=solver)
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
each_fit_with_kernels = each_fit_by("auto", "cvxpy")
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


@for_all(p=problems_on_a_line())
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


@unless_a_head
@for_all(p=problems_on_a_line())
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


@for_all(p=problems(), seed=seeds)
def test_the_biases_solve_their_linear_program(p, seed):
    """b need not be unique, so it is held to the constraints."""
    f, s = np.random.default_rng(seed).normal(size=(2, len(p.y)))
    f += seed % 4 * p.y  # so that either kind of constraint may bind
    b, b_star = svmplus._biases(p.y, f, s)
    assert b_star == pytest.approx(least_b_star(p.y, f, s), abs=1e-6)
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


def assert_gives_the_primals_decision(fit, n, on_x, on_x_star, given_costs):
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


@each_fit_with_kernels
@pytest.mark.parametrize("given_costs", [{}, {"C": 0.3, "gamma": 2}, {"C": 4, "gamma": 0.5}])
@pytest.mark.parametrize("on_x_star", KERNELS)
@pytest.mark.parametrize("on_x", KERNELS)
def test_new_points_get_the_primals_decision(fit, on_x, on_x_star, given_costs):
    assert_gives_the_primals_decision(fit, 25, on_x, on_x_star, given_costs)


@each_fit
def test_new_points_get_the_primals_decision_after_training_on_many(fit):
    """Beyond 200 points, the NumPy solver works on a part of them at a time."""
    assert_gives_the_primals_decision(fit, 240, "linear", "linear", {"C": 0.3, "gamma": 2})


@each_fit
def test_training_gives_the_exact_scores(fit):
    """At a small C, w is a tiny share of the objective. "w = 0" promises four decimals alone."""
    silent = []

    @for_all(p=problems_on_a_line(C=st.sampled_from([*COSTS, *COSTS, 1e-2, 1e-4, 1e-8])))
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
