"""Each try of solver="numpy" by itself, so that the next one cannot hide a broken one."""

import itertools
from unittest import mock

import numpy as np
import pytest

import references as ref
import strategies as gen
import svmplus
from measures import calls
from svmplus import SVMPlus
from test_svmplus import features, noisy_points, objectives, ordinary_svm, primal_optimum, rbf

TASKS = ["breast_cancer", "diabetes", "digits", "wine"]


@pytest.fixture
def no_interior_point(monkeypatch):
    monkeypatch.setattr(svmplus, "_restricted", lambda *_: pytest.fail("pivoting handed over"))


def scaled_rbf(A):
    return rbf(A, A, 1 / (A.shape[1] * A.var()))


def true_scores(X, y, X_star, C=1, gamma=1):
    return ref.true_scores(features(scaled_rbf(X)), features(scaled_rbf(X_star)), y, C, gamma)


def pivots(model, X, y, X_star, **weights):
    """The number of free variables in each step of a fit."""
    step, sizes = svmplus._pivot_step, []

    def counted(p, point, free, damping):
        sizes.append(np.count_nonzero(free))
        return step(p, point, free, damping)

    with mock.patch.object(svmplus, "_pivot_step", counted):
        model.fit(X, y, X_star=X_star, **weights)
    return sizes


@pytest.mark.usefixtures("no_interior_point")
@pytest.mark.parametrize("theta", [1, 2, np.inf])
@pytest.mark.parametrize(("count", "typical"), [(50, 10), (170, 15)])
def test_pivoting_alone_certifies_ordinary_problems_in_few_steps(count, typical, theta):
    steps = []
    for name, C, gamma in itertools.product(TASKS, [0.1, 1, 10], [0.1, 1, 10]):
        model = SVMPlus(C=C, gamma=gamma, theta=theta)
        weights = 1 + np.arange(count) % 3 * (C == 1)
        steps.append(len(pivots(model, *gen.first_rows(count, name), sample_weight=weights)))
        assert abs(model.solutions_[0].certificate.gap) < 1e-10
    assert np.median(steps) <= typical
    assert max(steps) <= 45


@pytest.mark.usefixtures("no_interior_point")
@pytest.mark.parametrize(("C", "gamma"), [(1, 1), (10, 0.1), (0.1, 10)])
@pytest.mark.parametrize("name", TASKS)
def test_default_scores_are_exact_and_alpha_is_0_off_the_support(name, C, gamma):
    X, y, X_star = gen.first_rows(80, name)
    model = SVMPlus(C=C, gamma=gamma, keep_slack=True).fit(X, y, X_star=X_star)
    truth = true_scores(X, y, X_star, C, gamma)
    assert model.decision_function(X) == pytest.approx(truth, abs=1e-7, rel=0)
    (s,) = model.solutions_
    on_the_margin = y * truth - 1 + model.slack(X_star) < 1e-6
    assert np.flatnonzero(s.alpha).tolist() == model.support_.tolist()
    assert (s.alpha > 0).tolist() == on_the_margin.tolist()


@pytest.mark.usefixtures("no_interior_point")
def test_the_answer_of_pivoting_does_not_depend_on_tol():
    X, y, X_star = gen.first_rows(100, "digits")
    tight, loose = (SVMPlus(tol=tol).fit(X, y, X_star=X_star) for tol in (1e-11, 0.1))
    assert tight.solutions_[0].alpha.tolist() == loose.solutions_[0].alpha.tolist()


@pytest.mark.usefixtures("no_interior_point")
@pytest.mark.parametrize("theta", [2, np.inf])
def test_on_many_points_the_free_set_grows_slowly_and_stays_small(theta):
    sizes = pivots(SVMPlus(theta=theta), *gen.first_rows(1200, "digits"))
    assert sizes[0] <= 210
    assert 300 < max(sizes) < 0.4 * 2400  # so that Cholesky's strips are used too
    assert len(sizes) <= 30


@pytest.mark.usefixtures("no_interior_point")
@pytest.mark.parametrize("C", [1e-3, 1])
def test_at_theta_1_only_alphas_are_pivoted_and_x_star_changes_nothing(C):
    X, y, X_star = gen.first_rows(400, "digits")
    model = SVMPlus(C=C, theta=1, kernel_xstar="poly")
    sizes = pivots(model, X, y, X_star)
    assert np.ptp(model.decision_function(X) - ordinary_svm(features(scaled_rbf(X)), y, C)) < 1e-5
    assert sizes == pivots(model, X, y, np.zeros(400))


def assert_reaches_the_optimum(theta, n=300):
    X, y, X_star = noisy_points(0, n)
    data = scaled_rbf(X), scaled_rbf(X_star), y
    s = svmplus.solve(*data, theta=theta)
    primal, dual, surplus, xi = objectives(*data, s.alpha, s.beta, s.b, s.b_star, 1, 1)
    zeta = np.maximum(-surplus, 0)
    assert primal + min(theta, n) * zeta.sum() == pytest.approx(dual, rel=1.1e-6)
    assert xi.min() >= -1e-9


@pytest.mark.parametrize("theta", [1, 2, np.inf])
@pytest.mark.parametrize("steps", [1, 4])
def test_the_working_set_finishes_from_the_free_set_of_pivoting(steps, theta, monkeypatch):
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", steps)
    with calls(svmplus, "_working_set") as handed, calls(svmplus, "_restricted") as solves:
        assert_reaches_the_optimum(theta)
    ((_, guess, _, _),) = handed
    working_sets = [free for _, free, _, _ in solves]
    assert working_sets[0][guess.x > 0].all()
    assert working_sets[-1].mean() < 0.8  # the last try would free all
    assert (working_sets[-1][300:].sum() == 1) == (theta == 1)


def test_steps_that_run_out_near_the_optimum_do_not_give_the_answer():
    """The last of them has a gap of 3e-7, which passes tol, and scores that are off by 9e-4."""
    A, target = pytest.importorskip("sklearn.datasets").load_diabetes(return_X_y=True)
    X = (A[:110, :4] - A[:110, :4].mean(axis=0)) / A[:110, :4].std(axis=0)
    y, X_star = np.where(target[:110] > 140, 1, -1), X[:, 1:2]
    costs = {"C": 0.1, "gamma": 0.1, "theta": 1.5}
    model = SVMPlus(**costs, kernel_x="linear", gamma_xstar=1)
    assert len(pivots(model, X, y, X_star)) == svmplus._MAX_PIVOTS
    _, w, _, b = primal_optimum(X, features(rbf(X_star, X_star, 1)), y, **costs)
    assert model.decision_function(X) == pytest.approx(X @ w + b, abs=5e-5)


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize("name", TASKS)
def test_pivoting_hands_over_unless_it_has_every_step_that_it_needs(name, missing, monkeypatch):
    X, y, X_star = gen.first_rows(60, name)
    model = SVMPlus()
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", len(pivots(model, X, y, X_star)) - missing)
    with calls(svmplus, "_working_set") as handed:
        model.fit(X, y, X_star=X_star)
    truth = true_scores(X, y, X_star)
    assert len(handed) == missing
    assert model.decision_function(X) == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("name", TASKS)
def test_the_tol_that_is_advised_for_expected_values_suffices_after_a_handover(name, monkeypatch):
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", 1)
    X, y, X_star = gen.first_rows(100, name)
    K, K_star = scaled_rbf(X), scaled_rbf(X_star)
    s = svmplus.solve(K, K_star, y, tol=1e-10)
    truth = true_scores(X, y, X_star)
    assert K @ (s.alpha * y) + s.b == pytest.approx(truth, abs=1e-6)


@pytest.mark.usefixtures("no_interior_point")
def test_the_unfinished_point_stands_behind_a_working_set_that_fails(monkeypatch):
    X, y, X_star = gen.first_rows(60, "diabetes")
    model = SVMPlus()
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", len(pivots(model, X, y, X_star)) - 1)
    monkeypatch.setattr(svmplus, "_working_set", lambda p, guess, start, tol: start)
    truth = true_scores(X, y, X_star)
    assert model.fit(X, y, X_star=X_star).decision_function(X) == pytest.approx(truth, abs=1e-6)


@pytest.mark.parametrize("theta", [1, 2, np.inf])
def test_the_last_try_frees_every_variable(theta, monkeypatch):
    monkeypatch.setattr(svmplus, "_MAX_PIVOTS", 1)
    monkeypatch.setattr(svmplus, "_working_set", lambda p, guess, start, tol: guess)
    with calls(svmplus, "_restricted") as solves:
        assert_reaches_the_optimum(theta, n=100)
    assert [free.all() for _, free, _, _ in solves] == [True]


@pytest.mark.filterwarnings("ignore:w = 0")
def test_nearly_linear_programs_are_solved_and_some_are_handed_over():
    paths = set()
    for seed in range(6):
        X, y, X_star = noisy_points(seed, n=400, shift=0.3)
        costs = {"C": 1000, "gamma": 10, "theta": 1.5}
        solution, path = gen.solved((X @ X.T, X_star @ X_star.T, y), **costs)
        optimum, *_ = primal_optimum(X, X_star, y, **costs)
        assert solution.certificate.dual == pytest.approx(optimum, rel=2e-6)
        paths.add(path)
    assert "working set" in paths


@pytest.mark.usefixtures("no_interior_point")
def test_alphas_far_below_c_keep_their_digits():
    """Raw pixels under a cubic kernel are separable, with alphas near 1e-9."""
    X, y, X_star = gen.first_rows(200, "digits", standardised=False)
    model = SVMPlus(kernel_x="poly", theta=1, gamma=100).fit(X, y, X_star=X_star)
    assert model.solutions_[0].alpha.max() < 1e-7
    assert (y * model.decision_function(X)).min() == pytest.approx(1, abs=1e-6)
