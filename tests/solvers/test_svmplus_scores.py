"""On real data a model has the true scores. Where w = 0, they are constant and tie exactly."""

import itertools
import pickle
import warnings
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


@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "wine"])
def test_no_model_is_off_and_no_ordinary_one_is_refused(name):
    """Each C and gamma of the grid meets a seeded choice of scaling and kernels."""
    rng = np.random.default_rng(list(name.encode()))
    seen = Counter()
    for C, gamma in itertools.product([1e-6, 1e-4, 1e-2, 1, 100], [1e-3, 0.1, 1, 100]):
        standardised = rng.random() < 0.7
        data = gen.first_rows(50, name, standardised)
        kernels = dict(zip(LINEAR, rng.choice(["linear", "rbf"], 2), strict=True))
        truth = true_scores(*data, **kernels, C=C, gamma=gamma)
        if truth is None:
            continue
        ordinary = standardised and gamma >= 0.1
        for solver in ["head", "auto", "cvxpy", "numpy"] + ["primal"] * (kernels == LINEAR):
            try:
                with warnings.catch_warnings(record=True) as warned:
                    warnings.filterwarnings("always", "w = 0")
                    scores = scores_by(solver, *data, **kernels, C=C, gamma=gamma)
            except ConvergenceError:
                assert not ordinary, (solver, C, gamma, kernels)
                continue
            allowed = 0.01 * np.ptp(truth) + 1e-4 * len(warned)
            assert abs(scores - truth).max() <= allowed, (solver, C, gamma, kernels)
            seen.update(silent=int(not warned), ordinary=int(ordinary))
    assert seen >= Counter(silent=25, ordinary=15)


def test_train_is_right_where_w_is_a_tiny_part_of_the_objective():
    X, target, X_star = diabetes(80)
    y = np.where(target > 140, 1, -1)
    K, K_star = rbf(X, X, 0.25), rbf(X_star, X_star, 0.25)
    truth = ref.true_scores(features(K), features(K_star), y, C=0.01, gamma=100)
    scores = svmplus.decide(K, y, *svmplus.train(K, K_star, y, C=0.01, gamma=100))
    assert abs(scores - truth).max() < 1e-4 * np.ptp(truth)


@pytest.mark.parametrize(
    ("standardised", "count", "C", "gamma"), [(True, 250, 10, 0.01), (False, 150, 1, 1)]
)
def test_train_is_right_and_silent_where_clarabel_stops_short(standardised, count, C, gamma):
    """The first has a gap that is large beside |w|^2. The second needs the second try."""
    A, target = pytest.importorskip("sklearn.datasets").load_breast_cancer(return_X_y=True)
    A = (A - A.mean(axis=0)) / A.std(axis=0) if standardised else A
    X, y, X_star = A[:count, :10], 2 * target[:count] - 1, A[:count, 20:]
    model = svmplus.train(X @ X.T, X_star @ X_star.T, y, C=C, gamma=gamma)
    truth = true_scores(X, y, X_star, **LINEAR, C=C, gamma=gamma)
    assert svmplus.decide(X @ X.T, y, *model) == pytest.approx(truth, abs=1e-3)


def test_train_scores_0_on_a_rare_feature_that_makes_k_singular_with_a_few_large_entries():
    """Each value of X* has both labels on equal rows, so w = 0, b = 0 and a slack of 1 are best."""
    y, marked = np.resize([-1, 1], 102), np.eye(102, 1, k=-1)
    X, X_star = (marked - marked.mean()) / marked.std(), np.resize([0, 0, 1, 1], (102, 1))
    K = (1 + X @ X.T) ** 3
    with pytest.warns(UserWarning, match="^w = 0"):
        model = svmplus.train(K, rbf(X_star, X_star, 1), y)
    assert abs(svmplus.decide(K, y, *model)).max() < 0.005


@pytest.mark.filterwarnings("ignore:w = 0")
def test_train_keeps_its_digits_at_a_small_c():
    """The ridge that suits the rare feature would spoil these."""
    X, y, X_star = gen.first_rows(80, "wine")
    settings = {"kernel_x": "rbf", "kernel_xstar": "rbf", "C": 1e-5, "gamma": 100}
    truth = true_scores(X, y, X_star, **settings)
    assert abs(scores_by("head", X, y, X_star, **settings) - truth).max() < 3e-6 * np.ptp(truth)


def test_a_gram_matrix_of_12_digits_suits_train_and_solve_alike():
    X, y, X_star = gen.first_rows(60, "breast_cancer")
    exact = X @ X.T, rbf(X_star, X_star, 0.05)
    K, K_star = (np.char.mod("%.12g", G).astype(float) for G in exact)
    truth = ref.true_scores(X, features(exact[1]), y, C=1, gamma=1)
    solution = svmplus.solve(K, K_star, y)
    for model in (svmplus.train(K, K_star, y), (solution.alpha, solution.b)):
        assert svmplus.decide(K, y, *model) == pytest.approx(truth, abs=1e-3)


@pytest.mark.parametrize("function", [svmplus.train, svmplus.solve])
def test_a_gram_matrix_of_4_digits_is_refused_with_a_repair_that_works(function):
    X, y, _ = gen.first_rows(60, "breast_cancer")
    K = (X @ X.T).round(4)
    with pytest.raises(ValueError, match="clip the negative eigenvalues"):
        function(K, np.eye(60), y)
    values, vectors = np.linalg.eigh(K)
    function(vectors * values.clip(0) @ vectors.T, np.eye(60), y)


@pytest.mark.parametrize("tol", [1e-6, 1e-2])
@pytest.mark.parametrize("solver", ["auto", "numpy"])
def test_a_w_that_is_a_tiny_part_of_the_objective_is_resolved(solver, tol):
    """By strong convexity, such a gap puts w within 1% of the optimum."""
    X, y, X_star = gen.first_rows(80, "digits")
    K, K_star = X @ X.T, rbf(X_star, X_star, 1 / (32 * X_star.var()))
    s = svmplus.solve(K, K_star, y, C=1e-4, gamma=100, solver=solver, tol=tol)
    primal, dual, surplus, xi = objectives(K, K_star, y, s.alpha, s.beta, s.b, s.b_star, 1e-4, 100)
    w_squared = (s.alpha * y) @ K @ (s.alpha * y)
    assert min(surplus.min(), xi.min(), s.alpha.min(), s.beta.min()) > -1e-14
    assert 2 * abs(primal - dual) < 0.01**2 * w_squared < 1e-10 * primal


def test_the_primal_does_not_stop_before_rare_features_have_their_weights():
    X, y, X_star = gen.first_rows(150, "digits")
    model = SVMPlus(C=100, gamma=10, **LINEAR, solver="primal").fit(X, y, X_star=X_star)
    truth = true_scores(X, y, X_star, **LINEAR, C=100, gamma=10)
    assert abs(model.decision_function(X) - truth).max() < 1e-3 * np.ptp(truth)


@each_solver
def test_a_few_rows_keep_their_scores_where_the_rest_is_noise(solver):
    X, y, X_star = gen.first_rows(260, "digits", standardised=False)
    with pytest.warns(UserWarning, match="^w = 0"):
        scores = scores_by(solver, X, y, X_star, **LINEAR)
    assert np.median(abs(scores)) < 1e-6 < 0.1 < np.ptp(scores)


def test_solve_answers_with_a_warning():
    X, y, _ = noisy_points(0, n=60, shift=0.3)
    with pytest.warns(UserWarning, match=r"^w = 0.* classes \[1\]") as seen:
        svmplus.solve(X @ X.T, np.ones((60, 60)), y)
    assert [warning.filename for warning in seen] == [__file__]


@pytest.mark.parametrize("C", [1e-8, 1e-6, 1e-4])
def test_a_sound_model_at_a_small_c_is_silent(C):
    X, y, X_star = gen.cancer()
    model = SVMPlus(C=C).fit(X[:100], y[:100], X_star=X_star[:100])
    assert model.score(X[100:], y[100:]) > 0.8


def test_a_sound_model_is_silent_where_rounding_limits_the_gap():
    data = gen.first_rows(80, "wine", standardised=False)
    settings = LINEAR | {"C": 1000, "gamma": 1000}
    truth = true_scores(*data, **settings)
    assert abs(scores_by("auto", *data, **settings) - truth).max() < 1e-3 * np.ptp(truth)


def diabetes(count):
    A, target = pytest.importorskip("sklearn.datasets").load_diabetes(return_X_y=True)
    A = (A - A.mean(axis=0)) / A.std(axis=0)
    return A[:count, :4], target[:count], A[:count, 4:]


def small_model(name):
    """Data and settings that give scores far below the margin of 1."""
    if name == "diabetes":
        return gen.first_rows(300, name), {"C": 0.1, "gamma": 100}
    A, target = pytest.importorskip("sklearn.datasets").load_wine(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(A))[:124]
    return (A[rows, :6], np.where(target[rows] == 1, 1, -1), A[rows, 6:]), {"C": 1, "gamma": 1}


@pytest.mark.filterwarnings("ignore:w = 0")
@pytest.mark.parametrize("solver", ["auto", "cvxpy"])
@pytest.mark.parametrize(("name", "accuracy"), [("wine", 0.85), ("diabetes", 0.7)])
def test_a_small_but_real_model_keeps_its_scores(name, accuracy, solver):
    (X, y, X_star), costs = small_model(name)
    model = SVMPlus(kernel_x="linear", solver=solver, **costs).fit(X, y, X_star=X_star)
    unrounded = X @ model.coef_[0] + model.intercept_
    assert np.ptp(unrounded) < 1e-3
    assert model.decision_function(X) == pytest.approx(unrounded, abs=0.01 * np.ptp(unrounded))
    assert model.score(X, y) > accuracy


@pytest.mark.parametrize(
    ("gap", "C", "decimals"),
    [
        (9e-10, 10, 6),  # 1,000 gaps are just below 1e-6
        (11e-10, 10, 5),  # and just above it
        (1e-5, 10, 4),  # no fewer than 4
        (1e-14, 10, 7),  # the scores range over 2, which counts as 1
        (1e-14, 0.01, 7),  # over 0.109
        (1e-14, 0.009, 8),  # over 0.098
    ],
)
def test_scores_are_rounded_above_1000_gaps_and_above_1e_7_of_their_range(
    gap, C, decimals, monkeypatch
):
    """One row has a feature, so w is unresolved. It scores min(2, 3.3^2 C) above the others."""
    monkeypatch.setattr(svmplus, "_LEAST_GAP", gap)
    model = SVMPlus(**LINEAR, C=C, theta=1, tol=1e-12)  # which solves to below that gap
    with pytest.warns(UserWarning, match="^w = 0 on typical rows") as seen:
        model.fit(3.3 * np.eye(20, 1), np.arange(20) < 6, X_star=np.zeros(20))
    new = np.random.default_rng(0).normal(size=(10, 1))
    unrounded = new @ model.coef_[0] + model.intercept_
    assert model.decision_function(new).tolist() == unrounded.round(decimals).tolist()
    assert "constant" not in str(seen[0].message)


@pytest.mark.filterwarnings("ignore:w = 0")
def test_each_class_keeps_its_own_decimals():
    """The first two classes have a rare feature each, and their scores range over 2 and 0.002."""
    X = np.zeros((20, 2))
    X[0, 0], X[3, 1] = 3.3, 0.014
    y = np.repeat([0, 1, 2], [3, 3, 14])
    model = SVMPlus(**LINEAR, C=10, theta=1, tol=1e-12).fit(X, y, X_star=np.zeros(20))
    new = np.random.default_rng(0).normal(size=(10, 2))
    unrounded = new @ model.coef_.T + model.intercept_
    for k, decimals in enumerate([7, 9, 7]):
        assert model.decision_function(new)[:, k] == pytest.approx(
            unrounded[:, k].round(decimals), abs=1e-12
        )


@pytest.mark.parametrize("order", [1, -1])
def test_noise_does_not_decide_predictions_where_the_optimum_scores_0(order):
    body, target, serum = diabetes(442)
    A, rows = np.hstack([body, serum]), np.arange(300)[::order]
    with pytest.warns(UserWarning, match="^w = 0"):
        model = SVMPlus().fit(A[rows, 5:6], target[rows] > 140, X_star=A[rows, 8])
    assert model.predict(A[300:, 5:6]).sum() <= 5


def test_a_resolved_model_is_not_rounded():
    X, y, X_star = gen.first_rows(100, "breast_cancer")
    scores = SVMPlus(C=1e-8).fit(X, y, X_star=X_star).decision_function(X)
    assert (scores != scores.round(12)).all()


def severe_diabetes():
    """Plain SVM+ with two linear kernels has scores that span 1e-15 here."""
    X, target, X_star = diabetes(300)
    return X, np.where(target > 200, 1, -1), X_star


@each_solver
def test_fit_gives_exact_ties_and_a_remedy_that_works(solver):
    X, y, X_star = severe_diabetes()
    with pytest.warns(UserWarning, match=r"^w = 0.* theta=1\.5"):
        model = SVMPlus(**LINEAR, solver=solver).fit(X, y, X_star=X_star)
    stored = pickle.loads(pickle.dumps(model))
    assert str(stored.decision_function(X).tolist()) == str([0.0] * 300)  # and not -0.0
    assert stored.predict(X).tolist() == [-1] * 300
    scores = model.set_params(theta=1.5).fit(X, y, X_star=X_star).decision_function(X)
    assert np.mean(np.sign(scores) == y) > 0.75
    assert (scores != scores.round(4)).any()


@pytest.mark.filterwarnings("ignore")
def test_a_filter_turns_the_warning_into_a_refusal():
    X, y, X_star = severe_diabetes()
    model = SVMPlus(**LINEAR)
    warnings.filterwarnings("error", "w = 0")
    with pytest.raises(UserWarning):
        model.fit(X, y, X_star=X_star)
    assert not hasattr(model, "solutions_")


def test_train_warns_with_a_remedy_that_works():
    X, y, X_star = severe_diabetes()
    K, K_star = X @ X.T, X_star @ X_star.T
    with pytest.warns(UserWarning, match=r"^w = 0.* add the identity to K_star"):
        svmplus.train(K, K_star, y)
    scores = svmplus.decide(K, y, *svmplus.train(K, K_star + np.eye(300), y))
    assert np.mean(np.sign(scores) == y) > 0.75


def test_among_many_classes_only_the_constant_ones_are_rounded():
    blobs = pytest.importorskip("sklearn.datasets").make_blobs
    X, y = blobs(2000, 10, centers=20, cluster_std=5, random_state=0)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    with pytest.warns(UserWarning, match="^w = 0") as seen:
        model = SVMPlus(**LINEAR, theta=1).fit(X, y, X_star=X[:, :3])
    scores = model.decision_function(X)
    constant = np.flatnonzero((scores == -1).all(axis=0)).tolist()
    assert (len(seen), len(constant)) == (1, 3)
    assert str(constant) in str(seen[0].message)
    assert np.flatnonzero((scores == scores.round(4)).all(axis=0)).tolist() == constant
    assert model.score(X, y) == pytest.approx(0.75, abs=0.01)


@pytest.mark.filterwarnings("ignore:w = 0")
@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "wine"])
def test_every_model_predicts_the_same_from_reversed_rows(name):
    for standardised, kernel, theta in itertools.product([0, 1], ["linear", "rbf"], [np.inf, 2, 1]):
        everything, *_ = gen.real_task(name, standardised)
        X, y, X_star = gen.first_rows(120, name, standardised)
        model = SVMPlus(kernel_x=kernel, kernel_xstar=kernel, theta=theta)
        forwards = model.fit(X, y, X_star=X_star).predict(everything)
        backwards = model.fit(X[::-1], y[::-1], X_star=X_star[::-1]).predict(everything)
        assert forwards.tolist() == backwards.tolist()


@pytest.mark.parametrize(("theta", "remedy"), [(1.5, "or else theta=1, so"), (1, "X may not tell")])
def test_the_remedy_goes_down_to_the_ordinary_svm(theta, remedy):
    X, y, X_star = noisy_points(0)
    with pytest.warns(UserWarning, match=remedy):
        svmplus.solve_linear(0 * X, X_star, y, theta=theta)
