"""The mixture model of slacks: what a finite theta does, in each solver."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import references as ref
import svmplus
from test_svmplus import (
    Problem,
    features,
    noisy_points,
    ordinary_svm,
    primal_optimum,
    problems,
    rbf,
    seeds,
)

pytestmark = pytest.mark.filterwarnings("ignore:w = 0")
each_solver = pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
fewer = settings(max_examples=settings.default.max_examples // 3)
thetas = st.sampled_from([1, 1.25, 2, 3])


def solved(p, theta, solver):
    if solver == "primal":
        return svmplus.solve_linear(*p[:3], **p.costs, theta=theta)
    return svmplus.solve(*p.data, **p.costs, theta=theta, solver=solver)


def weighted(p, seed):
    return p._replace(C=p.C * np.random.default_rng(seed).choice([0.5, 1, 4], len(p.y)))


@each_solver
@fewer
@given(p=problems(), theta=thetas, seed=seeds)
def test_the_capped_dual_agrees_with_the_primal_that_has_zeta(solver, p, theta, seed):
    p = weighted(p, seed)
    value, w, _, _ = primal_optimum(*p, theta)
    solution = solved(p, theta, solver)
    error = (solution.alpha * p.y) @ p.Z - w
    assert solution.certificate.dual == pytest.approx(value, rel=2e-6, abs=1e-7)
    assert error @ error <= 4e-6 * value + 1e-7
    assert (solution.alpha <= theta * p.C * (1 + 1e-6)).all()


@pytest.mark.parametrize("C", [1e-3, 2])  # at the first, every alpha is capped and b is not unique
@pytest.mark.parametrize(
    ("solver", "kernel", "n"),
    [
        ("cvxpy", "rbf", 40),
        ("numpy", "rbf", 40),
        ("numpy", "linear", 250),
        ("primal", "linear", 90),
    ],
)
def test_theta_1_is_the_ordinary_svm(solver, kernel, n, C):
    X, y, X_star = noisy_points(1, n)
    weights = 1.0 + np.arange(n) % 2
    model = svmplus.SVMPlus(C=C, theta=1, kernel_x=kernel, kernel_xstar=kernel, gamma_x=0.3)
    model.set_params(solver=solver, tol=1e-8).fit(X, y, X_star=X_star, sample_weight=weights)
    expected = ordinary_svm(features(rbf(X, X, 0.3)) if kernel == "rbf" else X, y, C * weights)
    error = model.decision_function(X) - expected
    assert np.ptp(error) < 1e-4
    assert abs(error).max() < 1e-4 or C < 1


@each_solver
def test_theta_1_is_the_ordinary_svm_for_each_class_against_the_rest(solver):
    X, _, X_star = noisy_points(2)
    y = X[:, :3].argmax(axis=1)
    model = svmplus.SVMPlus(theta=1, kernel_x="linear", kernel_xstar="linear", solver=solver)
    scores = model.set_params(tol=1e-9).fit(X, y, X_star=X_star).decision_function(X)
    for k in range(3):
        assert scores[:, k] == pytest.approx(ordinary_svm(X, np.where(y == k, 1, -1), 1), abs=1e-3)


@each_solver
@fewer
@given(p=problems())
def test_the_optimum_never_falls_as_theta_grows(solver, p):
    optima = np.array([solved(p, theta, solver).certificate.dual for theta in (1, 1.2, 2, np.inf)])
    assert (optima[1:] >= optima[:-1] * (1 - 2e-6)).all()


@each_solver
def test_the_optimum_rises_while_the_cap_binds(solver):
    X, y, X_star = noisy_points(0, shift=0.4)
    p = Problem(X, X_star[:, 1:], y, 1, 1)
    optima = [solved(p, theta, solver).certificate.dual for theta in (1, 1.2, 1.5, np.inf)]
    assert np.diff(optima).min() > 0.1


@each_solver
@fewer
@given(p=problems(), factor=st.sampled_from([1.01, 2, 1e12, 1e300]))
def test_a_theta_above_the_largest_alpha_over_c_changes_nothing(solver, p, factor):
    plain = solved(p, np.inf, solver)
    capped = solved(p, factor * max(1, plain.alpha.max() / p.C), solver)
    change_in_w = ((plain.alpha - capped.alpha) * p.y) @ p.Z
    assert capped.certificate.dual == pytest.approx(plain.certificate.dual, rel=2e-6)
    assert change_in_w @ change_in_w <= 8e-6 * plain.certificate.primal


@given(problems(), thetas, seeds, st.sampled_from([(), ("b",), ("b_star",)]))
def test_the_biases_equal_those_of_the_linear_program(p, theta, seed, fixed):
    """b need not be unique, so the biases are compared by the objective that they give."""
    rng = np.random.default_rng(seed)
    C = p.C * rng.choice([1, rng.choice([1, 3])], len(p.y))
    alpha, delta = rng.normal(size=(2, len(p.y))) * rng.choice([0.1, 1], size=(2, 1))
    K, K_star, y = p.data
    f, s = K @ (alpha * y), K_star @ delta / p.gamma
    assume("b_star" not in fixed or theta * C.min() < C.sum())  # or certify raises b* instead
    biases = {name: rng.random() - s.min() for name in fixed}
    answer = alpha, delta + C - alpha
    certificate = svmplus.certify(*p.data, *answer, **biases, C=C, gamma=p.gamma, theta=theta)
    cost_of_slack = certificate.primal - ((alpha * y) @ f + delta @ s) / 2
    least = ref.least_cost_of_slack(y, f, s, C, theta, **biases)
    assert cost_of_slack == pytest.approx(least, rel=1e-6, abs=1e-6)
