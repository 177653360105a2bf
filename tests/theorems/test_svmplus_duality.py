"""What the whole file adds to the statements of test_svmplus.py: slacks, bounds and classes."""

import numpy as np
import pytest
from hypothesis import given

import svmplus
import test_svmplus as paper

each_solver = pytest.mark.parametrize("solver", ["cvxpy", "numpy"])


@each_solver
def test_the_slack_of_the_worked_example(solver):
    p = paper.EXAMPLE
    model = svmplus.SVMPlus(**p.costs, kernel_x="linear", kernel_xstar="linear", solver=solver)
    (solution,) = model.set_params(keep_slack=True).fit(p.Z, p.y, X_star=p.Z_star).solutions_
    assert solution.beta == pytest.approx([0, 0, 0, 0], abs=1e-6)
    assert (solution.b, solution.b_star) == pytest.approx((0, 0.5), abs=1e-6)
    assert solution.certificate.primal == pytest.approx(3.5)
    assert model.slack([0, 1, 3]) == pytest.approx([0.5, 1, 2], abs=1e-5)


@given(p=paper.problems(), seed=paper.seeds)
def test_weak_duality_brackets_the_optimum_at_any_feasible_point(p, seed):
    rng = np.random.default_rng(seed)
    alpha, beta = rng.random((2, len(p.y)))
    alpha[p.y > 0] *= alpha[p.y < 0].sum() / alpha[p.y > 0].sum()
    alpha, beta = np.array([alpha, beta]) * p.C / (alpha + beta).mean()
    bounds = svmplus.certify(*p.data, alpha, beta, *rng.normal(size=2), **p.costs)
    optimum, *_ = paper.primal_optimum(*p)
    assert bounds.dual - 1e-6 <= optimum <= bounds.primal + 1e-6


@each_solver
def test_flipping_the_labels_negates_the_decision_and_keeps_the_slack(solver):
    X, y, X_star = paper.noisy_points(0)
    settings = {"solver": solver, "keep_slack": True}
    one, other = (svmplus.SVMPlus(**settings).fit(X, s * y, X_star=X_star) for s in (1, -1))
    assert other.decision_function(X) == pytest.approx(-one.decision_function(X), abs=1e-4)
    assert other.slack(X_star) == pytest.approx(one.slack(X_star), abs=1e-4)


@each_solver
def test_one_vs_rest_is_one_binary_problem_a_class(solver):
    rng = np.random.default_rng(0)
    y = np.array(["c", "a", "b"] * 12)
    X, X_star = rng.normal(size=(36, 3)) + 2 * np.tile(np.eye(3), (12, 1)), rng.normal(size=36)
    settings = {"solver": solver, "keep_slack": True}
    model = svmplus.SVMPlus(**settings).fit(X, y, X_star=X_star)
    binary = [svmplus.SVMPlus(**settings).fit(X, y == c, X_star=X_star) for c in "abc"]
    scores = np.column_stack([m.decision_function(X) for m in binary])
    assert (model.classes_.tolist(), len(model.solutions_)) == (["a", "b", "c"], 3)
    assert model.decision_function(X) == pytest.approx(scores, abs=1e-6)  # pruned to tol
    slacks = np.column_stack([m.slack(X_star) for m in binary])
    assert model.slack(X_star) == pytest.approx(slacks, abs=1e-6)
    assert model.predict(X).tolist() == ["abc"[i] for i in scores.argmax(axis=1)]
    assert model.score(X, y) > 0.8
