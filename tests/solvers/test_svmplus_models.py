"""Weights, and what a fitted SVMPlus keeps."""

import pickle

import numpy as np
import pytest

import references as ref
import strategies as gen
from svmplus import SVMPlus
from test_svmplus import noisy_points, primal_optimum, rbf

LINEAR = {"kernel_x": "linear", "kernel_xstar": "linear"}


@pytest.mark.parametrize("tol", [1e-6, 1e-2])
@pytest.mark.parametrize("solver", ["cvxpy", "numpy"])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_dropped_rows_move_no_decision_by_more_than_a_millionth_at_any_tol(kernel, solver, tol):
    X, y, X_star = noisy_points(0, n=150, shift=1.5)
    model = SVMPlus(kernel_x=kernel, gamma_x=1 / 4, gamma_xstar=1 / 2, solver=solver, tol=tol)
    (s,) = model.set_params(keep_slack=True).fit(X, y, X_star=X_star).solutions_
    whole = ref.KERNELS[kernel](X) @ (s.alpha * y) + s.b
    assert abs(model.decision_function(X) - whole).max() <= 1e-6
    slack = ref.KERNELS["rbf"](X_star) @ (s.alpha + s.beta - 1) + s.b_star
    assert abs(model.slack(X_star) - slack).max() <= 1e-6
    if tol == 1e-6:
        assert len(model.support_) <= 1.5 * np.count_nonzero(s.alpha > 1e-5) < 100
    stored = pickle.dumps(model)
    assert [i for i in range(150) if X[i].tobytes() in stored] == model.support_.tolist()
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
def test_linear_kernels_keep_hyperplanes_and_no_rows(solver):
    X, y, X_star = noisy_points(0)
    model = SVMPlus(**LINEAR, solver=solver).fit(X, y, X_star=X_star)
    assert (model.coef_.shape, model.intercept_.shape) == ((1, 4), (1,))
    assert model.coef_[0] == pytest.approx(primal_optimum(X, X_star, y, 1, 1)[1], abs=1e-3)
    assert model.decision_function(X) == pytest.approx(X @ model.coef_[0] + model.intercept_)
    least = 0 if solver == "numpy" else 1e-3  # the others have no exact zeros
    assert model.support_.tolist() == np.flatnonzero(model.solutions_[0].alpha > least).tolist()
    stored = pickle.dumps(model)
    assert not any(value.tobytes() in stored for value in (*X.flat, *X_star.flat))
    assert not hasattr(SVMPlus(**LINEAR), "coef_")


def test_a_slack_of_zero_keeps_one_row_of_x_star():
    X, y, X_star = noisy_points(0, shift=3)
    model = SVMPlus(C=1e3, gamma=1e-4, kernel_x="linear", keep_slack=True)
    stored = pickle.dumps(model.fit(X, y, X_star=X_star))
    assert sum(row.tobytes() in stored for row in X_star) == 1
    assert abs(model.slack(X_star)).max() < 1e-4


@pytest.mark.filterwarnings("ignore:w = 0")
@pytest.mark.parametrize(
    ("solver", "C", "tol"), [("cvxpy", 1e-3, 0.1), ("numpy", 1e-3, 0.1), ("numpy", 1e-8, 1e-6)]
)
def test_pruning_changes_no_prediction_where_f_is_tiny(solver, C, tol):
    X, y, X_star = gen.cancer()
    model = SVMPlus(C=C, tol=tol, solver=solver).fit(X[:300], y[:300], X_star=X_star[:300])
    (s,) = model.solutions_
    whole = rbf(X[300:], X[:300], model.gamma_x_) @ (s.alpha * y[:300]) + s.b
    assert abs(model.decision_function(X[300:]) - whole).max() <= 1e-5 * np.ptp(whole)
    assert model.score(X[300:], y[300:]) > 0.85


@pytest.mark.parametrize("theta", [2, np.inf])
@pytest.mark.parametrize("decay", [0.7, 0.9])
@pytest.mark.parametrize(("solver", "n"), [("primal", 569), ("numpy", 250), ("cvxpy", 120)])
def test_decaying_weights_are_certified(solver, n, decay, theta):
    X, y, X_star = (A[:n] for A in gen.cancer())
    weights = decay ** np.arange(n)
    model = SVMPlus(**LINEAR, theta=theta, solver=solver)
    (s,) = model.fit(X, y, X_star=X_star, sample_weight=weights).solutions_
    value, *_ = primal_optimum(X, X_star, y, weights, 1, theta)
    assert s.certificate.primal == pytest.approx(value, rel=1e-5)


def test_a_tiny_weight_acts_like_0_only_with_a_finite_theta():
    X, y, X_star = [[-1], [1], [2]], [-1, 1, -1], [0, 0, 0]

    def w(theta, weight):
        model = SVMPlus(**LINEAR, theta=theta, solver="numpy")
        return model.fit(X, y, X_star=X_star, sample_weight=[1, 1, weight]).coef_.item()

    assert (w(2, 1e-9), w(2, 0), w(np.inf, 0)) == pytest.approx((1, 1, 1), abs=1e-3)
    with pytest.warns(UserWarning, match="^w = 0"):
        assert w(np.inf, 1e-9) == pytest.approx(0, abs=1e-3)


def test_a_refit_keeps_only_the_attributes_of_its_own_kernel():
    X, y, X_star = noisy_points(0)
    model = SVMPlus()
    for kernel in ("rbf", "linear", "rbf"):
        model.set_params(kernel_x=kernel).fit(X, y, X_star=X_star)
        kept = vars(model).keys() & {"coef_", "dual_coef_", "support_vectors_"}
        assert kept == ({"coef_"} if kernel == "linear" else {"dual_coef_", "support_vectors_"})


@pytest.mark.parametrize(("kernel", "name"), [("linear", "coef_"), ("rbf", "dual_coef_")])
def test_writing_into_the_coefficients_changes_the_model(kernel, name):
    X, y, X_star = noisy_points(0)
    model = SVMPlus(kernel_x=kernel, solver="numpy").fit(X, y, X_star=X_star)
    before, b = model.decision_function(X), model.intercept_.item()
    setattr(model, name, 2 * getattr(model, name))
    model.intercept_[:] = 5
    assert model.decision_function(X) == pytest.approx(2 * (before - b) + 5)
