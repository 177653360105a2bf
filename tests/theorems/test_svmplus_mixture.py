"""The mixture model of slacks: theta leads from the ordinary SVM to SVM+, in each solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmplus
from test_svmplus import (
    Problem,
    features,
    noisy_points,
    ordinary_svm,
    problems,
    rbf,
)

pytestmark = pytest.mark.filterwarnings("ignore:w = 0")
each_solver = pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
fewer = settings(max_examples=settings.default.max_examples // 3)


def solved(p, theta, solver):
    if solver == "primal":
        return svmplus.solve_linear(*p[:3], **p.costs, theta=theta)
    return svmplus.solve(*p.data, **p.costs, theta=theta, solver=solver)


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
