"""On real data a model has the true scores, or a bias that decides, or it is refused."""

import itertools
from collections import Counter

import numpy as np
import pytest

import references as ref
import strategies as gen
import svmplus
from svmplus import ConvergenceError, SVMPlus
from test_svmplus import features, noisy_points, objectives, rbf

LINEAR = {"kernel_x": "linear", "kernel_xstar": "linear"}
each_solver = pytest.mark.parametrize("solver", ["auto", "cvxpy", "numpy", "primal"])


def first_rows(count, name, standardised=True):
    return [A[:count] for A in gen.real_task(name, standardised)]


def explicit(A, kernel):
    width = 1 / (A.shape[1] * A.var())
    return A - A.mean(axis=0) if kernel == "linear" else features(rbf(A, A, width))


def scores_by(solver, X, y, X_star, **settings):
    if solver != "head":
        return SVMPlus(solver=solver, **settings).fit(X, y, X_star=X_star).decision_function(X)
    Z, Z_star = explicit(X, settings["kernel_x"]), explicit(X_star, settings["kernel_xstar"])
    model = svmplus.train(Z @ Z.T, Z_star @ Z_star.T, y, C=settings["C"], gamma=settings["gamma"])
    return svmplus.decide(Z @ Z.T, y, *model)


def true_scores(X, y, X_star, kernel_x, kernel_xstar, C, gamma):
    return ref.true_scores(explicit(X, kernel_x), explicit(X_star, kernel_xstar), y, C, gamma)


@pytest.mark.filterwarnings("ignore:.*its bias decides")
@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "wine"])
def test_no_model_is_off_and_no_ordinary_one_is_refused(name):
    """Each C and gamma of the grid meets a seeded choice of scaling and kernels."""
    rng = np.random.default_rng(list(name.encode()))
    seen = Counter()
    for C, gamma in itertools.product([1e-6, 1e-4, 1e-2, 1, 100], [1e-3, 0.1, 1, 100]):
        standardised = rng.random() < 0.7
        data = first_rows(50, name, standardised)
        kernels = dict(zip(LINEAR, rng.choice(["linear", "rbf"], 2), strict=True))
        truth = true_scores(*data, **kernels, C=C, gamma=gamma)
        if truth is None:
            continue
        ordinary = standardised and C >= 0.01 and gamma >= 0.1 and truth.std() > 0.01
        for solver in ["head", "auto", "cvxpy", "numpy"] + ["primal"] * (kernels == LINEAR):
            try:
                scores = scores_by(solver, *data, **kernels, C=C, gamma=gamma)
            except ConvergenceError:
                assert not ordinary, (solver, C, gamma, kernels)
                seen.update(refused=1)
                continue
            spread_is_right = abs(scores - truth).max() <= 0.01 * np.ptp(truth)
            bias_decides = abs(scores - truth).max() <= 0.01 * abs(truth).min()
            assert spread_is_right or bias_decides, (solver, C, gamma, kernels)
            seen.update(returned=1, ordinary=int(ordinary))
    assert seen >= Counter(refused=2, ordinary=4, returned=25)


@pytest.mark.parametrize("tol", [1e-6, 1e-2])
@pytest.mark.parametrize("solver", ["auto", "numpy"])
def test_a_w_that_is_a_tiny_part_of_the_objective_is_resolved(solver, tol):
    """By strong convexity, such a gap puts w within 1% of the optimum."""
    X, y, X_star = first_rows(80, "digits")
    K, K_star = X @ X.T, rbf(X_star, X_star, 1 / (32 * X_star.var()))
    s = svmplus.solve(K, K_star, y, C=1e-4, gamma=100, solver=solver, tol=tol)
    primal, dual, surplus, xi = objectives(K, K_star, y, s.alpha, s.beta, s.b, s.b_star, 1e-4, 100)
    w_squared = (s.alpha * y) @ K @ (s.alpha * y)
    assert min(surplus.min(), xi.min(), s.alpha.min(), s.beta.min()) > -1e-14
    assert 2 * abs(primal - dual) < 0.01**2 * w_squared < 1e-10 * primal


def test_the_primal_does_not_stop_before_rare_features_have_their_weights():
    X, y, X_star = first_rows(150, "digits")
    model = SVMPlus(C=100, gamma=10, **LINEAR, solver="primal").fit(X, y, X_star=X_star)
    truth = true_scores(X, y, X_star, **LINEAR, C=100, gamma=10)
    assert abs(model.decision_function(X) - truth).max() < 1e-3 * np.ptp(truth)


@each_solver
def test_a_few_rows_with_scores_do_not_hide_that_the_rest_is_noise(solver):
    X, y, X_star = first_rows(260, "digits", standardised=False)
    with pytest.raises(ConvergenceError, match="w = 0"):
        scores_by(solver, X, y, X_star, **LINEAR)
    with pytest.warns(UserWarning, match="w = 0"):
        solution = svmplus.solve_linear(X, X_star, y)
    scores = X @ solution.w + solution.b
    assert np.median(abs(scores)) < 1e-6 < 0.1 < np.ptp(scores)


def test_solve_answers_with_a_warning():
    X, y, _ = noisy_points(0, n=60, shift=0.3)
    with pytest.warns(UserWarning, match="class 1 has w = 0") as seen:
        svmplus.solve(X @ X.T, np.ones((60, 60)), y)
    assert [warning.filename for warning in seen] == [__file__]


@pytest.mark.parametrize("C", [1e-8, 1e-6, 1e-4])
def test_a_sound_model_at_a_small_c_is_silent(C):
    X, y, X_star = gen.cancer()
    model = SVMPlus(C=C).fit(X[:100], y[:100], X_star=X_star[:100])
    assert model.score(X[100:], y[100:]) > 0.8


@pytest.mark.parametrize(
    "X",
    [np.eye(20), np.c_[np.arange(20) >= 6], np.c_[[-1] * 6 + [1] * 13 + [1e6]]],
    ids=["all on the margin", "one binary feature", "an outlier"],
)
def test_a_sound_model_whose_larger_class_has_one_score_is_silent(X):
    y = np.arange(20) >= 6
    model = SVMPlus(C=10, **LINEAR).fit(X, y, X_star=np.zeros(20))
    assert model.score(X, y) == 1


def test_a_sound_model_is_silent_where_rounding_limits_the_gap():
    data = first_rows(80, "wine", standardised=False)
    settings = LINEAR | {"C": 1000, "gamma": 1000}
    truth = true_scores(*data, **settings)
    assert abs(scores_by("auto", *data, **settings) - truth).max() < 1e-3 * np.ptp(truth)


def severe_diabetes():
    """Plain SVM+ with two linear kernels has scores that span 1e-15 here."""
    A, target = pytest.importorskip("sklearn.datasets").load_diabetes(return_X_y=True)
    A = (A - A.mean(axis=0)) / A.std(axis=0)
    return A[:300, :4], np.where(target[:300] > 200, 1, -1), A[:300, 4:]


@each_solver
def test_fit_refuses_noise_with_a_remedy_that_works(solver):
    X, y, X_star = severe_diabetes()
    model = SVMPlus(**LINEAR, solver=solver)
    with pytest.raises(ConvergenceError, match=r"w = 0.* would be noise; .* theta=1\.5"):
        model.fit(X, y, X_star=X_star)
    assert not hasattr(model, "solutions_")
    assert model.set_params(theta=1.5).fit(X, y, X_star=X_star).score(X, y) > 0.75


def test_train_refuses_noise_with_a_remedy_that_works():
    X, y, X_star = severe_diabetes()
    K, K_star = X @ X.T, X_star @ X_star.T
    with pytest.raises(ConvergenceError, match=r"w = 0.* add the identity to K_star"):
        svmplus.train(K, K_star, y)
    scores = svmplus.decide(K, y, *svmplus.train(K, K_star + np.eye(300), y))
    assert np.mean(np.sign(scores) == y) > 0.75


def test_noise_is_refused_under_every_default_when_the_features_take_few_values():
    X, X_star = np.random.default_rng(0).integers(2, size=(2, 80, 2))
    with pytest.raises(ConvergenceError, match="w = 0"):
        SVMPlus().fit(X, np.arange(80) % 2, X_star=X_star)


def test_a_constant_model_with_a_clear_bias_is_returned():
    X, y, X_star = severe_diabetes()
    age = X[:, :1]
    with pytest.warns(UserWarning, match=r"w = 0.* its bias decides") as seen:
        model = SVMPlus(**LINEAR, theta=1).fit(age, y, X_star=X_star)
    assert model.decision_function(age) == pytest.approx(np.full(300, -1), abs=1e-3)
    assert [warning.filename for warning in seen] == [__file__]


def test_two_constant_classes_that_tie_for_the_lead_are_refused():
    """Each class loses to the rest with a clear bias of -1, so rounding would pick the winner."""
    X, _, X_star = noisy_points(0, n=60)
    with pytest.raises(ConvergenceError, match=r"w = 0.* would be noise"):
        SVMPlus(**LINEAR, theta=1).fit(0 * X, np.arange(60) % 3, X_star=X_star)


@pytest.mark.filterwarnings("ignore:.*its bias decides")
@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "wine"])
def test_every_model_that_is_returned_predicts_the_same_from_reversed_rows(name):
    returned = 0
    for standardised, kernel, theta in itertools.product([0, 1], ["linear", "rbf"], [np.inf, 2, 1]):
        everything, *_ = gen.real_task(name, standardised)
        X, y, X_star = first_rows(120, name, standardised)
        model = SVMPlus(kernel_x=kernel, kernel_xstar=kernel, theta=theta)
        try:
            forwards = model.fit(X, y, X_star=X_star).predict(everything)
        except ConvergenceError:
            continue
        backwards = model.fit(X[::-1], y[::-1], X_star=X_star[::-1]).predict(everything)
        assert forwards.tolist() == backwards.tolist()
        returned += 1
    assert returned >= 8


@pytest.mark.filterwarnings("ignore:One or more of the test scores are non-finite")
def test_a_search_that_meets_noise_picks_the_best_of_the_other_settings():
    selection = pytest.importorskip("sklearn.model_selection")
    X, y, X_star = severe_diabetes()
    search = selection.GridSearchCV(SVMPlus(**LINEAR), {"theta": [np.inf, 1.25, 1]}, cv=3)
    with pytest.warns(RuntimeWarning, match="w = 0"):
        search.fit(X, y, X_star=X_star)
    refused, *others = search.cv_results_["mean_test_score"]
    assert np.isnan(refused)
    assert search.best_score_ == max(others) > 0.7


@pytest.mark.parametrize(("theta", "remedy"), [(1.5, "or else theta=1, so"), (1, "X may not tell")])
def test_the_remedy_goes_down_to_the_ordinary_svm(theta, remedy):
    X, y, X_star = noisy_points(0)
    with pytest.warns(UserWarning, match=remedy):
        svmplus.solve_linear(0 * X, X_star, y, theta=theta)
