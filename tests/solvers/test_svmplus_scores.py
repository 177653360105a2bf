"""On real data, scores are within 1% of their range of the true ones, or a warning says not."""

import contextlib
import itertools
import re
import warnings
from collections import Counter

import numpy as np
import pytest

import references as ref
import strategies as gen
import svmplus
from svmplus import SVMPlus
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


@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "wine"])
def test_no_fit_is_both_off_and_silent_and_no_ordinary_one_warns(name):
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
            with (
                warnings.catch_warnings(record=True) as caught,
                contextlib.suppress(svmplus.ConvergenceError),
            ):
                warnings.simplefilter("always")
                scores = scores_by(solver, *data, **kernels, C=C, gamma=gamma)
                off = abs(scores - truth).max() > 0.01 * np.ptp(truth)
                assert caught or not off, (solver, C, gamma, kernels)
                assert not (caught and ordinary), (solver, C, gamma, kernels)
                seen.update(off=int(off), ordinary=int(ordinary), silent=int(not caught))
    assert seen >= Counter(off=2, ordinary=4, silent=25)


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
    with pytest.warns(UserWarning, match="w = 0"):
        scores = scores_by(solver, X, y, X_star, **LINEAR)
    assert np.median(abs(scores)) < 1e-6 < 0.1 < np.ptp(scores)


def test_solve_warns_too():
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


@pytest.mark.parametrize("theta", [np.inf, 2])
def test_the_theta_that_the_warning_names_cures_it(theta):
    X, y, X_star = gen.real_task("diabetes")
    with pytest.warns(UserWarning, match="w = 0.*standardise") as seen:
        SVMPlus(**LINEAR, theta=theta).fit(X, y, X_star=X_star)
    named = float(re.search(r"theta=([\d.]+)", str(seen[0].message))[1])
    assert SVMPlus(**LINEAR, theta=named).fit(X, y, X_star=X_star).score(X, y) > 0.7


@pytest.mark.parametrize(("theta", "remedy"), [(1.5, "use theta=1, so"), (1, "X may not tell")])
def test_the_remedy_goes_down_to_the_ordinary_svm(theta, remedy):
    X, y, X_star = noisy_points(0)
    with pytest.warns(UserWarning, match=remedy):
        svmplus.solve_linear(0 * X, X_star, y, theta=theta)
