"""Both solvers reach a certified optimum, or say that they did not."""

import contextlib
import itertools
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cvxpy
import numpy as np
import pytest
from cvxpy.reductions.solvers.solving_chain import SolvingChain
from hypothesis import given, settings

import references as ref
import strategies as gen
import svmplus
from measures import calls
from test_svmplus import noisy_points, objectives, primal_optimum, rbf

each_solver = pytest.mark.parametrize("solver", ["cvxpy", "numpy"])


@pytest.fixture
def handed_over(monkeypatch):
    """Pivoting gives up after its first step."""
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", 1)


def standardised(seed, kernel="rbf", kernel_star="rbf", n=64, **options):
    """Gram matrices and labels of n points and 6 repeats."""
    X, y, X_star = (A[np.arange(n + 6) % n] for A in noisy_points(seed, n, **options))
    X, X_star = ((A - A.mean(axis=0)) / A.std(axis=0) for A in (X, X_star))
    return ref.KERNELS[kernel](X), ref.KERNELS[kernel_star](X_star), y


def assert_optimal(data, s, C, gamma, tol=1e-6):
    primal, dual, surplus, xi = objectives(*data, s.alpha, s.beta, s.b, s.b_star, C, gamma)
    assert abs(primal - dual) <= 1.1 * tol * primal
    assert min(surplus.min(), xi.min()) >= -1e-7


@pytest.mark.filterwarnings("ignore:w = 0")
@each_solver
@pytest.mark.parametrize("kernel_star", ["linear", "rbf"])
@pytest.mark.parametrize("kernel", ref.KERNELS)
def test_95_percent_of_the_grid_is_certified_and_the_rest_raises(solver, kernel, kernel_star):
    data, raised = standardised(0, kernel, kernel_star, n=40), 0
    for C, gamma in itertools.product(10.0 ** np.arange(-3, 4), repeat=2):
        try:
            assert_optimal(data, svmplus.solve(*data, C=C, gamma=gamma, solver=solver), C, gamma)
        except svmplus.ConvergenceError:
            raised += 1
    assert raised <= 0.05 * 49


@pytest.mark.usefixtures("handed_over")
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
    solution, path = gen.solved(data, C=C, gamma=gamma)
    assert_optimal(data, solution, C, gamma)
    assert path == "working set"


@settings(max_examples=20)
@given(gen.ordinary_problems)
def test_ordinary_problems_need_pivoting_alone(p):
    solution, path = gen.solved(p.data, **p.costs)
    assert_optimal(p.data, solution, **p.costs, tol=1e-9)
    assert path == "pivoting"


@pytest.mark.parametrize("extreme", [gen.separable_problems, gen.extreme_problems])
def test_most_extreme_problems_end_in_the_optimum_and_the_rest_in_an_error(extreme):
    """Rounding is as large as tol here, so the bound is the certificate's promise of 5 tol."""
    solved = []

    @settings(max_examples=10)
    @given(extreme)
    def attempt(p):
        with contextlib.suppress(svmplus.ConvergenceError):
            solution = svmplus.solve(*p.data, **p.costs, solver="numpy")
            assert_optimal(p.data, solution, **p.costs, tol=5e-6)
            solved.append(p)

    attempt()
    assert len(solved) >= 5


def factorised(data, **settings):
    """The sizes of the matrices that solver="numpy" factorises, after its check of K and K*."""
    with calls(np.linalg, "cholesky") as seen:
        solution = svmplus.solve(*data, solver="numpy", **settings)
    assert_optimal(data, solution, settings.get("C", 1), 1, settings.get("tol", 1e-6))
    return np.array([len(H) for (H,) in seen[2:]])


@pytest.mark.parametrize("steps", [70, 20])
def test_pivoting_and_the_working_set_behind_it_spare_most_of_the_work(steps, monkeypatch):
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", steps)
    sizes = factorised(standardised(1, n=900), C=10)
    assert sizes.max() < 0.35 * 2 * 906
    assert (sizes**3).sum() < 2 * (2 * 906) ** 3  # in all, less than two steps on the whole


@pytest.mark.parametrize("seed", range(3))
def test_the_last_try_takes_few_steps_and_fewer_at_a_loose_tol(seed, monkeypatch):
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", 1)
    monkeypatch.setattr(svmplus, "_working_set", lambda p, guess, start, tol: guess)
    data = standardised(seed)
    assert len(factorised(data, tol=1e-2)) < len(factorised(data)) <= 14


@pytest.mark.usefixtures("handed_over")
def test_a_stalled_step_is_damped_and_not_repeated():
    p = gen.Large(0, 205, 0.7, "linear", "linear", 1e3, 1e-3)
    with calls(np.linalg, "cholesky") as steps:
        assert_optimal(p.data, svmplus.solve(*p.data, **p.costs, solver="numpy"), **p.costs)
    assert len(steps) < 200


@pytest.mark.usefixtures("handed_over")
def test_a_loose_tol_stops_the_working_set_and_clarabel_early():
    data = standardised(0, n=300)
    assert len(factorised(data, tol=1e-3)) < len(factorised(data))
    tight, loose = (
        svmplus.solve(*standardised(0), solver="cvxpy", tol=tol).certificate for tol in (1e-6, 1e-2)
    )
    assert 100 * abs(tight.gap) < loose.gap


@pytest.mark.parametrize(("steps", "expected"), [(70, "pivoting"), (0, "working set")])
def test_a_class_of_one_point_is_kept(steps, expected, monkeypatch):
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", steps)
    data = *standardised(2, n=300)[:2], np.where(np.arange(306) == 100, 1, -1)
    solution, path = gen.solved(data)
    assert_optimal(data, solution, 1, 1)
    assert path == expected


@each_solver
def test_an_optimum_without_slack_is_certified_at_extreme_costs(solver):
    data = standardised(0, "poly", "linear", shift=1.5)
    solution = svmplus.solve(*data, C=1e3, gamma=1e-3, solver=solver)
    assert_optimal(data, solution, 1e3, 1e-3)
    assert (solution.alpha + (solution.beta - 1e3) == 0).all()


@each_solver
@pytest.mark.parametrize("C", [10, 100, 1000])
def test_eigenvalues_that_trail_off_into_rounding_are_no_obstacle(solver, C):
    X, y, X_star = noisy_points(0, n=100, shift=0.4)
    data = rbf(X, X, 0.02), rbf(X_star, X_star, 0.3), y
    assert_optimal(data, svmplus.solve(*data, C=C, gamma=0.001, solver=solver), C, 0.001)


@each_solver
def test_zero_gram_matrices_give_a_slack_of_one(solver):
    with pytest.warns(UserWarning, match="w = 0"):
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


@pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
def test_the_error_shows_the_answer_with_the_least_gap(solver):
    X, y, X_star = noisy_points(0)
    model = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", solver=solver, tol=1e-17)
    with pytest.raises(svmplus.ConvergenceError) as caught:
        model.fit(X, y, X_star=X_star)
    shown = float(re.search(r"Its answer was NOT optimal: primal (.*),", str(caught.value))[1])
    assert shown == pytest.approx(primal_optimum(X, X_star, y, 1, 1)[0], rel=1e-6)


def test_clarabel_giving_up_becomes_a_convergence_error(monkeypatch):
    solve = SolvingChain.solve_via_data

    def give_up(chain, problem, data, solver_opts):
        return solve(chain, problem, data, solver_opts={"min_terminate_step_length": 2.0})

    monkeypatch.setattr(SolvingChain, "solve_via_data", give_up)
    with pytest.raises(svmplus.ConvergenceError, match=r"try another solver.* NOT optimal"):
        svmplus.solve(*standardised(0), solver="cvxpy")


@pytest.mark.parametrize("solver", ["numpy", "primal"])
def test_a_matrix_that_never_factorises_becomes_a_convergence_error(solver, monkeypatch):
    cholesky, (X, y, X_star) = np.linalg.cholesky, noisy_points(0)
    monkeypatch.setattr(np.linalg, "cholesky", lambda H: cholesky(-H))
    monkeypatch.setattr(svmplus, "_SMALL", 0)  # or pivoting would need no Cholesky
    model = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", solver=solver)
    with pytest.raises(svmplus.ConvergenceError, match="NOT optimal"):
        model.fit(X, y, X_star=X_star)


def test_cvxpy_gets_low_ranks_as_factors_and_needs_one_try():
    with calls(cvxpy, "sum_squares") as factored, calls(cvxpy, "quad_form") as whole:
        svmplus.solve(*standardised(0, "linear", "rbf"), solver="cvxpy")
    assert ([x.shape for (x,) in factored], len(whole)) == ([(4,)], 1)


def test_fits_in_threads_never_touch_the_warning_filters():
    data = standardised(0, "poly", "linear", shift=1.5)
    svmplus.solve(*data, solver="cvxpy")  # cvxpy's imports may add filters of their own
    before = list(warnings.filters)
    solve = partial(svmplus.solve, *data, gamma=1e-3, solver="cvxpy")
    with calls(warnings, "catch_warnings") as seen, ThreadPoolExecutor(2) as pool:
        solutions = list(pool.map(lambda C: solve(C=C), [1, 1e3] * 3))
    assert (seen, warnings.filters) == ([], before)
    assert len({round(s.certificate.primal, 4) for s in solutions[::2]}) == 1


@pytest.mark.parametrize(
    ("solver", "most", "refusal"),
    [("cvxpy", 3000, "up to 3000 points; .*default solver"), ("auto", 10_000, "max_points=10000")],
)
def test_too_many_points_are_refused_before_the_matrices_are_read(solver, most, refusal):
    """The NaN stops whatever gets past the limit."""
    for points, message in ((most, "NaN"), (most + 1, refusal)):
        y = np.resize([-1, 1], points)
        with pytest.raises(ValueError, match=message):
            svmplus.solve([[np.nan]], [[1]], y, solver=solver)
        with pytest.raises(ValueError, match=message):
            svmplus.SVMPlus(solver=solver).fit(np.full((points, 1), np.nan), y, X_star=y)


@pytest.mark.usefixtures("handed_over")
@pytest.mark.parametrize("theta", [1, 1.5])
def test_the_working_set_takes_a_finite_theta_without_a_retry(theta):
    data = standardised(1, n=400, shift=0.3)
    solution, path = gen.solved(data, gamma=30, theta=theta)
    assert svmplus.certify(*data, solution.alpha, solution.beta, gamma=30, theta=theta)
    assert solution.alpha.max() == pytest.approx(theta)
    assert path == "working set"


def test_a_primal_solve_that_runs_out_of_steps_raises(monkeypatch):
    monkeypatch.setattr(svmplus, "_MAX_LINEAR_STEPS", 2)
    X, y, X_star = noisy_points(0)
    with pytest.raises(svmplus.ConvergenceError, match="NOT optimal"):
        svmplus.solve_linear(X, X_star, y)
