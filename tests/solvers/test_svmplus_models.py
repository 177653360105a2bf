"""Weights, and what a fitted SVMPlus keeps."""

import pickle

import numpy as np
import pytest
from hypothesis import given

import references as ref
import strategies as gen
from svmplus import SVMPlus, certify, solve, solve_linear
from test_svmplus import noisy_points, objectives, primal_optimum, problems, rbf, seeds

LINEAR = {"kernel_x": "linear", "kernel_xstar": "linear"}


@pytest.mark.filterwarnings("ignore:w = 0")
@given(problems(), seeds)
def test_one_cost_per_point_gives_the_weighted_primal(p, seed):
    p = p._replace(C=p.C * 10 ** np.random.default_rng(seed).uniform(-1, 1, len(p.y)))
    value, *_ = primal_optimum(*p)
    duals = [solve(*p.data, **p.costs, solver=solver) for solver in ("cvxpy", "numpy")]
    for s in (*duals, solve_linear(*p[:3], **p.costs)):
        assert s.certificate.primal == pytest.approx(value, rel=2e-6, abs=1e-7)
    assert certify(*p.data, duals[0].alpha, duals[0].beta, **p.costs)


def test_beta_is_held_to_its_own_cost():
    assert certify(np.eye(2), np.eye(2), [-1, 1], [1, 1], [-1, -2], C=[2, 8]).beta_sign == 0.5


def test_the_working_set_takes_unequal_costs():
    p = gen.Large(0, 400, 0.5, "rbf", "rbf", np.resize([20, 1, 0.1], 400), 1)
    s = solve(*p.data, **p.costs, solver="numpy")
    primal, dual, *_ = objectives(*p.data, s.alpha, s.beta, s.b, s.b_star, **p.costs)
    assert (gen.path(s, p.C), primal) == ("working set", pytest.approx(dual, rel=1e-6))


@pytest.mark.parametrize(
    "settings", [{"solver": "cvxpy"}, {"solver": "numpy"}, LINEAR | {"solver": "primal"}]
)
@pytest.mark.parametrize("theta", [1.5, np.inf])
def test_weight_2_repeats_a_row_and_weight_0_drops_it(settings, theta):
    settings = settings | {"theta": theta, "keep_slack": True}
    X, y, X_star = noisy_points(0)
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
    X, y, X_star = noisy_points(0)
    C, weights = np.linspace(1, 3, 40), np.linspace(2, 0.5, 40)
    one = SVMPlus(C=C, **LINEAR).fit(X, y, X_star=X_star, sample_weight=weights)
    assert one.coef_ == pytest.approx(
        SVMPlus(C=C * weights, **LINEAR).fit(X, y, X_star=X_star).coef_
    )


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


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kernel", ["rbf", "poly", lambda A, B: rbf(A, B, 0.25)])
def test_support_vectors_and_dual_coef_give_the_decision(kernel, classes):
    X, _, X_star = noisy_points(0, shift=1.5)
    y, weights = np.argsort(X[:, 0]).argsort() * classes // 40, np.arange(40) % 7
    model = SVMPlus(kernel_x=kernel, gamma_x=0.25, solver="numpy")
    model.fit(X, y, X_star=X_star, sample_weight=weights)
    rows = model.support_vectors_
    K = (1 + X @ rows.T) ** 3 if kernel == "poly" else rbf(X, rows, 0.25)
    by_hand = K @ model.dual_coef_.T + model.intercept_
    assert by_hand.squeeze() == pytest.approx(model.decision_function(X))
    assert rows.tolist() == X[model.support_].tolist()
    assert abs(model.dual_coef_).tolist() == [
        s.alpha[model.support_].tolist() for s in model.solutions_
    ]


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


def test_score_counts_each_row_by_its_weight():
    model = SVMPlus(**LINEAR, solver="numpy").fit([[-1], [1]], [0, 1], X_star=[0, 0])
    assert model.score([[-1], [1], [2], [3]], [0, 1, 0, 7], sample_weight=[1, 2, 4, 1]) == 3 / 8
