"""`gram`, and the estimator's use of it."""

import itertools
import math

import numpy as np
import pytest

import svmplus
from measures import calls
from test_svmplus import noisy_points, objectives, rbf

X, y, X_star = noisy_points(0, n=30)
KERNELS = {
    "linear": lambda A, degree, gamma: A @ A.T,
    "poly": lambda A, degree, gamma: (1 + A @ A.T) ** degree,
    "rbf": lambda A, degree, gamma: rbf(A, A, gamma),
}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"kernel": "linear"}, [2, 0]),
        ({"kernel": "poly"}, [27, 1]),
        ({"kernel": "poly", "degree": 2}, [9, 1]),
        ({}, np.exp([-2, -5])),
        ({"gamma": 0.5}, np.exp([-1, -2.5])),
        ({"kernel": lambda A, B: A @ (B + 1).T}, [5, 3]),
    ],
)
def test_kernels_follow_their_definitions(settings, expected):
    assert svmplus.gram([[1, 2]], [[0, 1], [0, 0]], **settings)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "offset", [0, 1e9, 1e3 * y[:, None], 1e9 * y[:, None], 1e9 * np.eye(30, 4)]
)
def test_rbf_distances_do_not_cancel(offset):
    A = X + offset
    np.testing.assert_allclose(svmplus.gram(A[:20], A), rbf(A[:20], A, 1), rtol=0, atol=1e-13)


@pytest.mark.parametrize(("kernel", "kernel_star"), list(itertools.product(KERNELS, repeat=2)))
def test_kernels_are_chosen_separately_for_x_and_x_star(kernel, kernel_star):
    model = svmplus.SVMPlus(
        C=2,
        gamma=0.5,
        keep_slack=True,
        **{"kernel_x": kernel, "degree_x": 2, "gamma_x": 0.2},
        **{"kernel_xstar": kernel_star, "degree_xstar": 3, "gamma_xstar": 0.7},
    ).fit(X, y, X_star=X_star)
    K, K_star = KERNELS[kernel](X, 2, 0.2), KERNELS[kernel_star](X_star, 3, 0.7)
    (s,) = model.solutions_
    primal, dual, surplus, xi = objectives(K, K_star, y, s.alpha, s.beta, s.b, s.b_star, 2, 0.5)
    assert primal == pytest.approx(dual, rel=2e-6)
    assert model.slack(X_star) == pytest.approx(xi, abs=1e-6)
    assert y * model.decision_function(X) == pytest.approx(surplus + 1 - xi, abs=1e-6)


def test_scale_is_one_over_features_times_variance():
    model = svmplus.SVMPlus().fit(X, y, X_star=np.full(30, 0.1))
    assert (model.gamma_x_, model.gamma_xstar_) == pytest.approx((1 / (4 * X.var()), 1))


def test_a_callable_kernel_trains_as_the_named_one_does():
    named = svmplus.SVMPlus(gamma_x=0.2).fit(X, y, X_star=X_star)
    given = svmplus.SVMPlus(kernel_x=lambda A, B: rbf(A, B, 0.2)).fit(X, y, X_star=X_star)
    assert given.decision_function(X[:7]) == pytest.approx(named.decision_function(X[:7]), abs=1e-6)


def test_rbf_in_several_blocks():
    A = np.random.default_rng(0).normal(size=(600, 2))
    np.testing.assert_allclose(svmplus.gram(A, A[:300]), rbf(A, A[:300], 1), atol=1e-13)


@pytest.mark.parametrize(("kernel", "checks"), [("rbf", 0), (lambda A, B: A @ B.T, 1)])
def test_only_a_callable_kernel_is_factorised_to_check_it(kernel, checks):
    with calls(np.linalg, "cholesky") as seen:
        svmplus.SVMPlus(kernel_x=kernel, kernel_xstar="poly", solver="cvxpy").fit(
            X, y, X_star=X_star
        )
    assert len(seen) == checks


def test_a_callable_kernel_sees_the_same_rows_in_prediction_as_in_training():
    def scaled(A, B):
        return rbf(A, B, 1 / (B.shape[1] * B.var()))

    A, labels, A_star = noisy_points(0, n=80, shift=1.5)
    given = svmplus.SVMPlus(kernel_x=scaled, kernel_xstar=scaled, keep_slack=True)
    named = svmplus.SVMPlus(keep_slack=True).fit(A, labels, X_star=A_star)
    given.fit(A, labels, X_star=A_star)
    assert len(named.support_) < 60
    assert given.decision_function(X) == pytest.approx(named.decision_function(X), abs=1e-5)
    assert given.slack(X_star) == pytest.approx(named.slack(X_star), abs=1e-5)


def test_boolean_rows_suit_a_kernel_written_with_logic_or_with_products():
    def by_logic(A, B):
        return (A[:, None] & B).sum(axis=2) / (A[:, None] | B).sum(axis=2)

    def by_products(A, B):
        return A @ B.T / (A.sum(axis=1)[:, None] + B.sum(axis=1) - A @ B.T)

    bits = np.column_stack([X > 0, np.full(30, True)])
    decisions = []
    for tanimoto in (by_logic, by_products):
        assert svmplus.gram([[True, True, False]], [[True] * 3], kernel=tanimoto) == 2 / 3
        model = svmplus.SVMPlus(kernel_x=tanimoto, solver="numpy").fit(bits, y, X_star=X_star)
        decisions.append(model.decision_function(bits))
    assert decisions[0] == pytest.approx(decisions[1])
    with pytest.raises(ValueError, match="bitwise_and"):
        svmplus.gram(X, X, kernel=by_logic)


@pytest.mark.parametrize(
    "kernel",
    [
        np.dot,
        lambda a, b: np.exp(-(np.linalg.norm(a - b) ** 2)),
        lambda a, b: math.exp(-sum(a * b)),
    ],
)
def test_a_kernel_written_for_two_vectors_is_told_that_it_gets_two_matrices(kernel):
    with pytest.raises(ValueError, match="gets two matrices, not two vectors"):
        svmplus.SVMPlus(kernel_x=kernel).fit(X, y, X_star=X_star)


def test_a_kernel_that_cancels_far_from_zero_is_told_to_centre_which_works():
    pairwise = pytest.importorskip("sklearn.metrics.pairwise")
    model = svmplus.SVMPlus(kernel_xstar=pairwise.rbf_kernel)
    year = 2000 + 0.5 * X_star[:, 0]
    with pytest.raises(ValueError, match="centred float64 features"):
        model.fit(X, y, X_star=year)
    assert model.fit(X, y, X_star=year - year.mean()).score(X, y) > 0.9
