"""Weights, and what a fitted SVMPlus keeps."""

import pickle

import numpy as np
import pytest
from hypothesis import given

import references as ref
import strategies as gen
from svmplus import SVMPlus, certify, solve, solve_linear

LINEAR = {"kernel_x": "linear", "kernel_xstar": "linear"}


@pytest.mark.filterwarnings("ignore:.*w = 0")
@given(gen.lupi_problems(), gen.seeds)
def test_one_cost_per_point_gives_the_weighted_primal(p, seed):
    p = p._replace(C=p.C * 10 ** np.random.default_rng(seed).uniform(-1, 1, len(p.y)))
    value, *_ = ref.svmplus_primal(*p)
    duals = [solve(*p.data, **p.costs, solver=solver) for solver in ("cvxpy", "numpy")]
    for s in (*duals, solve_linear(*p[:3], **p.costs)):
        assert s.certificate.primal == pytest.approx(value, rel=2e-6, abs=1e-7)
    assert certify(*p.data, duals[0].alpha, duals[0].beta, **p.costs)


def test_beta_is_held_to_its_own_cost():
    assert certify(np.eye(2), np.eye(2), [-1, 1], [1, 1], [-1, -2], C=[2, 8]).beta_sign == 0.5


def test_the_working_set_takes_unequal_costs():
    p = gen.Large(0, 400, 0.5, "rbf", "rbf", np.resize([20, 1, 0.1], 400), 1)
    s = solve(*p.data, **p.costs, solver="numpy")
    primal, dual, *_ = ref.svmplus_values(*p.data, s.alpha, s.beta, s.b, s.b_star, **p.costs)
    assert (gen.path(s, p.C), primal) == ("working set", pytest.approx(dual, rel=1e-6))


@pytest.mark.parametrize("settings", [{}, {"solver": "numpy"}, LINEAR | {"solver": "primal"}])
def test_weight_2_repeats_a_row_and_weight_0_drops_it(settings):
    X, y, X_star = gen.noisy_points(0)
    weights = np.arange(40) % 3
    X[0], y[3] = 1e6, 7  # dropped rows leave no trace in "scale" or in the classes
    rows = np.repeat(np.arange(40), weights)
    repeated = SVMPlus(**settings, tol=1e-9).fit(X[rows], y[rows], X_star=X_star[rows])
    model = SVMPlus(**settings, tol=1e-9).fit(X, y, X_star=X_star, sample_weight=weights)
    assert model.classes_.tolist() == [-1, 1]
    assert model.decision_function(X[1:]) == pytest.approx(
        repeated.decision_function(X[1:]), abs=1e-3
    )
    assert model.slack(X_star) == pytest.approx(repeated.slack(X_star), abs=1e-3)
    (s,) = model.solutions_
    assert not (s.alpha + s.beta)[weights == 0].any()
    assert (s.alpha + s.beta).sum() == pytest.approx(weights.sum())
    assert {*np.flatnonzero(s.alpha > 1e-4)} <= {*model.support_} <= {*rows}


def test_weights_multiply_the_costs():
    X, y, X_star = gen.noisy_points(0)
    C, weights = np.linspace(1, 3, 40), np.linspace(2, 0.5, 40)
    one = SVMPlus(C=C, **LINEAR).fit(X, y, X_star=X_star, sample_weight=weights)
    assert one.coef_ == pytest.approx(
        SVMPlus(C=C * weights, **LINEAR).fit(X, y, X_star=X_star).coef_
    )


@pytest.mark.parametrize("tol", [1e-6, 1e-2])
@pytest.mark.parametrize("solver", ["cvxpy", "numpy"])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_dropped_rows_move_no_decision_by_more_than_tol(kernel, solver, tol):
    X, y, X_star = gen.noisy_points(0, n=150, shift=1.5)
    model = SVMPlus(kernel_x=kernel, gamma_x=1 / 4, gamma_xstar=1 / 2, solver=solver, tol=tol)
    (s,) = model.fit(X, y, X_star=X_star).solutions_
    whole = ref.KERNELS[kernel](X) @ (s.alpha * y) + s.b
    assert abs(model.decision_function(X) - whole).max() <= tol
    slack = ref.KERNELS["rbf"](X_star) @ (s.alpha + s.beta - 1) + s.b_star
    assert abs(model.slack(X_star) - slack).max() <= tol
    if tol == 1e-6:
        assert len(model.support_) <= 1.5 * np.count_nonzero(s.alpha > 1e-5) < 100
    stored = pickle.dumps(model)
    assert [i for i in range(150) if X[i].tobytes() in stored] == model.support_.tolist()
    assert not hasattr(model, "coef_")
    assert not hasattr(model, "intercept_")


@pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
def test_linear_kernels_keep_hyperplanes_and_no_rows(solver):
    X, y, X_star = gen.noisy_points(0)
    model = SVMPlus(**LINEAR, solver=solver).fit(X, y, X_star=X_star)
    assert (model.coef_.shape, model.intercept_.shape) == ((1, 4), (1,))
    assert model.coef_[0] == pytest.approx(ref.svmplus_primal(X, X_star, y, 1, 1)[1], abs=1e-3)
    assert model.decision_function(X) == pytest.approx(X @ model.coef_[0] + model.intercept_)
    assert model.support_.tolist() == np.flatnonzero(model.solutions_[0].alpha > 1e-3).tolist()
    stored = pickle.dumps(model)
    assert not any(value.tobytes() in stored for value in (*X.flat, *X_star.flat))
    assert not hasattr(SVMPlus(**LINEAR), "coef_")


def test_a_point_on_the_hyperplane_has_the_first_class():
    model = SVMPlus(**LINEAR).fit([[-1, 0], [1, 0]], ["no", "yes"], X_star=[0, 0])
    model.intercept_[:] = 0
    assert model.predict([[0, 5], [1e-9, 5]]).tolist() == ["no", "yes"]


@pytest.mark.parametrize("C", [1e-9, 1e3])
def test_the_support_of_a_linear_model_does_not_depend_on_the_scale_of_alpha(C):
    X = np.array([[-9], [-1], [1], [9]]) / C**0.5
    model = SVMPlus(**LINEAR, C=C, gamma=C).fit(X, [0, 0, 1, 1], X_star=[0] * 4)
    assert model.support_.tolist() == [1, 2]


def test_a_slack_of_zero_keeps_one_row_of_x_star():
    X, y, X_star = gen.noisy_points(0, shift=3)
    model = SVMPlus(C=1e3, gamma=1e-3, kernel_x="linear", solver="numpy", tol=1e-4)
    stored = pickle.dumps(model.fit(X, y, X_star=X_star))
    assert sum(row.tobytes() in stored for row in X_star) == 1
    assert abs(model.slack(X_star)).max() < 1e-4
