"""Duality, optimality conditions and limits of SVM+, for both solvers."""

import numpy as np
import pytest
from hypothesis import given

import references as ref
import strategies as gen
import svmplus

pytestmark = pytest.mark.parametrize("solver", ["cvxpy", "numpy"])


def test_worked_example(solver):
    """Two clean points (x = -1, 1; x* = 0) and two on the boundary (x = 0; x* = 1), all linear.

    By symmetry b = 0. The constraints give w = w* = 1 - b*, so with C = 1 and gamma = 3 the primal
    is 2 (1 - b*)^2 + 2 (b* + 1), which is least at b* = 1/2. No slack is 0, so beta = 0. Then
    w = 2 alpha gives alpha = 1/4 for the clean points, and sum(delta) = 0 gives 7/4 for the others.
    """
    model = svmplus.SVMPlus(gamma=3, kernel_x="linear", kernel_xstar="linear", solver=solver)
    model.fit([[-1], [1], [0], [0]], [-1, 1, -1, 1], X_star=[0, 0, 1, 1])
    (solution,) = model.solutions_
    assert solution.alpha == pytest.approx([0.25, 0.25, 1.75, 1.75], abs=1e-6)
    assert solution.beta == pytest.approx([0, 0, 0, 0], abs=1e-6)
    assert (solution.b, solution.b_star) == pytest.approx((0, 0.5), abs=1e-6)
    assert solution.certificate.primal == pytest.approx(3.5)
    assert model.decision_function([[4], [-1]]) == pytest.approx([2, -0.5], abs=1e-5)
    assert model.slack([0, 1, 3]) == pytest.approx([0.5, 1, 2], abs=1e-5)


@given(p=gen.lupi_problems())
def test_dual_agrees_with_the_primal_in_value_w_and_w_star(solver, p):
    solution = svmplus.solve(*p.data, **p.costs, solver=solver)
    value, w, w_star = ref.svmplus_primal(*p)
    assert solution.certificate.dual == pytest.approx(value, rel=2e-6, abs=1e-7)
    # The primal is strongly convex in (w, w*), so its tolerance bounds their distance.
    error = (solution.alpha * p.y) @ p.Z - w
    error_star = (solution.alpha + solution.beta - p.C) @ p.Z_star / p.gamma - w_star
    assert error @ error + p.gamma * error_star @ error_star <= 4e-6 * value + 1e-7


@given(p=gen.lupi_problems())
def test_kkt_conditions_hold(solver, p):
    s = svmplus.solve(*p.data, **p.costs, solver=solver)
    primal, _, surplus, xi = ref.svmplus_values(*p.data, s.alpha, s.beta, s.b, s.b_star, **p.costs)
    assert min(surplus.min(), xi.min()) >= -1e-10
    assert min(s.alpha.min(), s.beta.min()) >= -1e-8
    assert s.alpha @ p.y == pytest.approx(0, abs=1e-7)
    assert (s.alpha + s.beta).mean() == pytest.approx(p.C, rel=1e-7)
    assert abs(s.alpha * surplus).sum() + abs(s.beta * xi).sum() <= 2e-6 * primal


@given(p=gen.lupi_problems(), seed=gen.seeds)
def test_weak_duality_brackets_the_optimum_at_any_feasible_point(solver, p, seed):
    rng = np.random.default_rng(seed)
    alpha, beta = rng.random((2, len(p.y)))
    alpha[p.y > 0] *= alpha[p.y < 0].sum() / alpha[p.y > 0].sum()
    alpha, beta = np.array([alpha, beta]) * p.C / (alpha + beta).mean()
    bounds = svmplus.certify(*p.data, alpha, beta, *rng.normal(size=2), **p.costs)
    optimum = svmplus.solve(*p.data, **p.costs, solver=solver).certificate
    assert bounds.dual <= optimum.primal * (1 + 1e-9)
    assert bounds.primal >= optimum.dual * (1 - 1e-9)


def test_flipping_the_labels_negates_the_decision_and_keeps_the_slack(solver):
    X, y, X_star = gen.noisy_points(0)
    one, other = (svmplus.SVMPlus(solver=solver).fit(X, s * y, X_star=X_star) for s in (1, -1))
    assert other.decision_function(X) == pytest.approx(-one.decision_function(X), abs=1e-4)
    assert other.slack(X_star) == pytest.approx(one.slack(X_star), abs=1e-4)


def test_identity_k_star_and_small_gamma_give_the_ordinary_svm(solver):
    X, y, _ = gen.noisy_points(1)
    K = ref.rbf(X, X, 0.3)
    libsvm = pytest.importorskip("sklearn.svm").SVC(C=2, kernel="precomputed", tol=1e-9).fit(K, y)

    def distance(gamma):
        s = svmplus.solve(K, np.eye(len(y)), y, C=2, gamma=gamma, solver=solver)
        return abs(K @ (s.alpha * y) + s.b - libsvm.decision_function(K)).max()

    assert distance(1e-4) < 1e-3 < distance(1e-1)


def test_one_vs_rest_is_one_binary_problem_a_class(solver):
    rng = np.random.default_rng(0)
    y = np.array(["c", "a", "b"] * 12)
    X, X_star = rng.normal(size=(36, 3)) + 2 * np.tile(np.eye(3), (12, 1)), rng.normal(size=36)
    model = svmplus.SVMPlus(solver=solver).fit(X, y, X_star=X_star)
    binary = [svmplus.SVMPlus(solver=solver).fit(X, y == c, X_star=X_star) for c in "abc"]
    scores = np.column_stack([m.decision_function(X) for m in binary])
    assert (model.classes_.tolist(), len(model.solutions_)) == (["a", "b", "c"], 3)
    assert model.decision_function(X) == pytest.approx(scores, abs=1e-6)  # pruned to tol
    slacks = np.column_stack([m.slack(X_star) for m in binary])
    assert model.slack(X_star) == pytest.approx(slacks, abs=1e-6)
    assert model.predict(X).tolist() == ["abc"[i] for i in scores.argmax(axis=1)]
    assert model.score(X, y) > 0.8
