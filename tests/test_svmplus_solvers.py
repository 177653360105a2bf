"""Both solvers reach a certified optimum, or say that they did not."""

import itertools

import cvxpy
import numpy as np
import pytest
from hypothesis import given

import references as ref
import strategies as gen
import svmplus

each_solver = pytest.mark.parametrize("solver", ["cvxpy", "numpy"])
KERNELS = {
    "linear": lambda X: X @ X.T,
    "poly": lambda X: (1 + X @ X.T) ** 3,
    "rbf": lambda X: ref.rbf(X, X, 1 / X.shape[1]),
}


def standardised(seed, kernel="rbf", kernel_star="rbf", n=64, **options):
    """Gram matrices and labels of n points and 6 repeats."""
    X, y, X_star = (A[np.arange(n + 6) % n] for A in gen.noisy_points(seed, n, **options))
    X, X_star = ((A - A.mean(axis=0)) / A.std(axis=0) for A in (X, X_star))
    return KERNELS[kernel](X), KERNELS[kernel_star](X_star), y


def assert_optimal(data, s, C, gamma, tol=1e-6):
    primal, dual, surplus, xi = ref.svmplus_values(*data, s.alpha, s.beta, s.b, s.b_star, C, gamma)
    assert abs(primal - dual) <= 1.1 * tol * primal
    assert min(surplus.min(), xi.min()) >= -1e-7


@each_solver
@pytest.mark.parametrize("kernel_star", ["linear", "rbf"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_95_percent_of_the_grid_is_certified_and_the_rest_raises(solver, kernel, kernel_star):
    data, raised = standardised(0, kernel, kernel_star), 0
    for C, gamma in itertools.product(10.0 ** np.arange(-3, 4), repeat=2):
        try:
            assert_optimal(data, svmplus.solve(*data, C=C, gamma=gamma, solver=solver), C, gamma)
        except svmplus.ConvergenceError:
            raised += 1
    assert raised <= 0.05 * 49


@given(gen.lupi_problems())
def test_numpy_solver_agrees_with_cvxpy(p):
    one, other = (svmplus.solve(*p.data, **p.costs, solver=s) for s in ("cvxpy", "numpy"))
    assert other.certificate.dual == pytest.approx(one.certificate.dual, rel=2e-6)
    change_in_w = ((one.alpha - other.alpha) * p.y) @ p.Z
    assert change_in_w @ change_in_w <= 8e-6 * one.certificate.primal


@pytest.mark.parametrize(
    ("kernel", "kernel_star", "C", "gamma", "shift"),
    [
        ("rbf", "rbf", 10, 0.1, 0.3),
        ("rbf", "linear", 1, 100, 0.7),
        ("linear", "rbf", 100, 0.01, 0.7),
        ("linear", "linear", 1000, 0.001, 3),
    ],
)
def test_working_set_reaches_the_optimum_of_the_whole_problem(kernel, kernel_star, C, gamma, shift):
    data = standardised(1, kernel, kernel_star, n=700, shift=shift)
    assert_optimal(data, svmplus.solve(*data, C=C, gamma=gamma, solver="numpy"), C, gamma)


def test_working_set_keeps_a_class_of_one_point():
    data = *standardised(2, n=300)[:2], np.where(np.arange(306) == 100, 1, -1)
    assert_optimal(data, svmplus.solve(*data, solver="numpy"), 1, 1)


@each_solver
def test_an_optimum_without_slack_is_certified_at_extreme_costs(solver):
    data = standardised(0, "poly", "linear", shift=1.5)
    solution = svmplus.solve(*data, C=1e3, gamma=1e-3, solver=solver)
    assert_optimal(data, solution, 1e3, 1e-3)
    assert (solution.alpha + (solution.beta - 1e3) == 0).all()


@each_solver
@pytest.mark.parametrize("C", [10, 100, 1000])
def test_eigenvalues_that_trail_off_into_rounding_are_no_obstacle(solver, C):
    X, y, X_star = gen.noisy_points(0, n=100, shift=0.4)
    data = ref.rbf(X, X, 0.02), ref.rbf(X_star, X_star, 0.3), y
    assert_optimal(data, svmplus.solve(*data, C=C, gamma=0.001, solver=solver), C, 0.001)


@each_solver
def test_zero_gram_matrices_give_a_slack_of_one(solver):
    solution = svmplus.solve(np.zeros((4, 4)), np.zeros((4, 4)), [1, -1, 1, -1], solver=solver)
    assert (solution.certificate.primal, solution.b_star) == pytest.approx((4, 1))


@each_solver
def test_a_tighter_tol_is_met(solver):
    data = standardised(0)
    assert_optimal(data, svmplus.solve(*data, solver=solver, tol=1e-9), 1, 1, tol=1e-9)


@each_solver
@pytest.mark.parametrize("settings", [{"tol": 1e-30}, {"C": 1e12, "gamma": 1e-12}, {"C": 1e300}])
def test_an_answer_out_of_reach_raises_with_advice(solver, settings):
    data = standardised(0, "linear", "poly", shift=0.1)
    with pytest.raises(
        svmplus.ConvergenceError, match=r"(?s)larger gamma or tol.*smaller C.*FAILS"
    ):
        svmplus.solve(*data, solver=solver, **settings)


def test_a_solver_crash_becomes_a_convergence_error(monkeypatch):
    def crash(*args, **kwargs):
        raise cvxpy.SolverError

    monkeypatch.setattr(cvxpy.Problem, "solve", crash)
    with pytest.raises(svmplus.ConvergenceError, match="try the other solver"):
        svmplus.solve(*standardised(0))


@pytest.mark.parametrize("n", [1, 64, 65, 200])
def test_cholesky_and_substitution_agree_with_lapack(n):
    rng = np.random.default_rng(n)
    A, B = rng.normal(size=(n, n)), rng.normal(size=(n, 2))
    H = A @ A.T + np.eye(n)
    L = svmplus._cholesky(H)
    np.testing.assert_allclose(L, np.linalg.cholesky(H), atol=1e-11)
    np.testing.assert_allclose(svmplus._substitute(L, B), np.linalg.solve(H, B), atol=1e-11)


@given(gen.seeds)
def test_a_step_solves_the_newton_system(seed):
    rng = np.random.default_rng(seed)
    G, A, (x, z) = rng.normal(size=(4, 4)), rng.normal(size=(4, 2)), 0.1 + rng.random((2, 4))
    state = A, x, z, rng.normal(size=4), rng.normal(scale=0.1, size=2)
    step = svmplus._mehrotra_step(np.linalg.cholesky(G @ G.T + np.diag(z / x)), *state)
    assert np.concatenate(step) == pytest.approx(ref.mehrotra_step(G @ G.T, *state), abs=1e-8)


def test_the_corrector_does_not_cycle():
    Z = np.array([[1.8000082], [0.30071811], [1.06160987]])
    Z_star = np.array(
        [[-0.27275636, -0.61676289], [0.69422332, 0.42494136], [-0.14618533, 0.85605398]]
    )
    p = gen.LUPI(Z, Z_star, np.array([-1, -1, 1]), C=0.1, gamma=0.5)
    solution = svmplus.solve(*p.data, **p.costs, solver="numpy")
    assert solution.certificate.dual == pytest.approx(ref.svmplus_primal(*p)[0], rel=1e-6)


@pytest.mark.parametrize(
    ("eigenvalues", "always", "rank"),
    [
        ([8, 2, 0, 0], False, 2),
        ([8, 2, 1, 0], False, 0),
        ([8, 2, 1, 0], True, 3),
        ([8, 2, 12 * 2.0**-52, 0], False, 2),
        ([8, 2, 12 * 2.0**-52, 4 * 2.0**-52], True, 3),
        ([0, 0], True, 0),
    ],
)
def test_a_factor_drops_only_rounding_noise(eigenvalues, always, rank):
    F = svmplus._factor(np.diag(eigenvalues), always)
    assert len(F) == rank
    np.testing.assert_allclose(F.T @ F, np.diag(eigenvalues) * (rank > 0), atol=1e-14)


def test_the_answer_without_slack_scales_alpha_to_the_margin():
    """For x = -1 and 1 the hard margin has w = 2 alpha = 1."""
    problem = svmplus._Problem(np.array([[1, -1], [-1, 1]]), np.eye(2), np.array([-1, 1]), 10, 1)
    solution = svmplus._without_slack(problem, np.array([3.0, 3.0]), 1e-6)
    assert solution.certificate
    assert (*solution.alpha, *solution.beta) == pytest.approx((0.5, 0.5, 9.5, 9.5))
