"""Kernels that users write."""

import math

import numpy as np
import pytest

import svmplus
from measures import calls
from optional import pd
from test_svmplus import noisy_points, rbf

X, y, X_star = noisy_points(0, n=30)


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
    with pytest.raises(ValueError, match="check that it takes two matrices, not two vectors"):
        svmplus.SVMPlus(kernel_x=kernel).fit(X, y, X_star=X_star)


def test_an_error_inside_a_kernel_function_is_said_to_come_from_it():
    chi2 = pytest.importorskip("sklearn.metrics.pairwise").chi2_kernel
    cause = "^the kernel function failed on X_star: X contains negative values.*; check that"
    with pytest.raises(ValueError, match=cause):
        svmplus.SVMPlus(kernel_xstar=chi2).fit(X, y, X_star=X_star)


def test_a_type_error_on_booleans_too_is_reported():
    with pytest.raises(ValueError, match=r"kernel function failed on A and B: .* argument"):
        svmplus.gram(X > 0, X > 0, kernel=lambda A: A)


def test_a_kernel_function_that_writes_to_its_arguments_changes_no_array_and_no_model():
    def in_place(A, B):
        A /= np.linalg.norm(A, axis=1, keepdims=True)
        B /= np.linalg.norm(B, axis=1, keepdims=True)
        return A @ B.T

    A, A_star = X.copy(), X_star.copy()
    model = svmplus.SVMPlus(kernel_x=in_place, kernel_xstar=in_place, theta=2, keep_slack=True)
    model.fit(A, y, X_star=A_star)
    scores, slack = model.decision_function(A), model.slack(A_star)
    svmplus.gram(A, A[:5], kernel=in_place)
    assert (A.tolist(), A_star.tolist()) == (X.tolist(), X_star.tolist())
    assert model.support_vectors_.tolist() == X.tolist()

    U, U_star = (Z / np.linalg.norm(Z, axis=1, keepdims=True) for Z in (X, X_star))
    model.set_params(kernel_x="linear", kernel_xstar="linear").fit(U, y, X_star=U_star)
    assert scores == pytest.approx(model.decision_function(U), abs=1e-5)
    assert slack == pytest.approx(model.slack(U_star), abs=1e-5)


def test_a_kernel_function_that_needs_a_writable_buffer_predicts_on_a_data_frame():
    chi2 = pytest.importorskip("sklearn.metrics.pairwise").chi2_kernel
    counts = np.exp(X)
    model = svmplus.SVMPlus(kernel_x=chi2).fit(pd.DataFrame(counts), y, X_star=X_star)
    expected = chi2(counts, counts) @ model.dual_coef_[0] + model.intercept_
    assert model.decision_function(pd.DataFrame(counts)) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [float, bool])
def test_in_training_a_kernel_function_gets_one_object_twice(dtype):
    seen = []

    def agreements(A, B):
        seen.append(A is B)
        return (A[:, None] & B if dtype is bool else A[:, None] * B).sum(axis=2)

    svmplus.SVMPlus(kernel_x=agreements, theta=2).fit(X > 0, y, X_star=X_star)
    assert seen == [True] * (2 if dtype is bool else 1)


def test_a_kernel_that_cancels_far_from_zero_is_told_to_centre_which_works():
    pairwise = pytest.importorskip("sklearn.metrics.pairwise")
    model = svmplus.SVMPlus(kernel_xstar=pairwise.rbf_kernel)
    year = 2000 + 0.5 * X_star[:, 0]
    with pytest.raises(ValueError, match="centred float64 features"):
        model.fit(X, y, X_star=year)
    assert model.fit(X, y, X_star=year - year.mean()).score(X, y) > 0.9
