"""A certificate that is true puts the primal near the true optimum, at any scale and offset."""

import contextlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import references as ref
import strategies as gen
import svmplus
from test_svmplus import (
    exact_optimum,
    exact_primal,
    stationary_points,
)


@pytest.mark.parametrize(
    ("x", "K_star", "y", "alpha"),
    [
        ([-1, 1, 1e7], np.eye(3), [-1, 1, 1], [2, 2 + 2e-7, -2e-7]),
        ([1e6 - 1, 1e6 + 1], np.ones((2, 2)), [-1, 1], [1.073803513666802, 1.07380283153183]),
    ],
    ids=["sign", "balance"],
)
def test_a_violation_within_tol_cannot_raise_the_lower_bound(x, K_star, y, alpha):
    certificate = svmplus.certify(np.outer(x, x), K_star, y, alpha, 10 - np.array(alpha), C=10)
    assert max(certificate.alpha_sign, certificate.alpha_balance) < 1e-6
    assert certificate.dual <= 0.5 < 1 < certificate.primal
    assert not certificate


def verdicts_on(p, points, theta=np.inf):
    """Judge each point at two tolerances, and hold those that pass to the exact optimum."""
    (optimum,) = {value for value, _, _, optimal in points if optimal}
    for x in {tuple(map(float, x)) for _, _, x, _ in points}:
        answer = np.split(np.array(x), 2)
        for tol in (1e-3, 1e-6):
            certificate = svmplus.certify(*p.data, *answer, **p.costs, theta=theta, tol=tol)
            assert not certificate or abs(certificate.primal / optimum - 1) <= 5 * tol
            yield certificate.ok
            if not certificate:  # so it fails the tighter one too
                break


def test_no_false_accept_among_the_optima_of_nearby_problems():
    """A point with a wrong active set, or a balance left out, has no gap of its own."""
    verdicts = []

    @settings(max_examples=settings.default.max_examples // 2)
    @given(gen.hostile_problems())
    def search(p):
        points = [*stationary_points(*exact_primal(p))]
        points += [*ref.points_without_a_bias(p, 1), *ref.points_without_a_bias(p, 3)]
        verdicts.extend(verdicts_on(p, points))

    search()
    assert 10 <= sum(verdicts) < len(verdicts) / 2


def test_no_false_accept_at_a_finite_theta():
    """The points have every wrong set of capped alphas too, and some lie above their caps."""
    verdicts, at_a_cap = [], []

    @settings(max_examples=settings.default.max_examples // 2)
    @given(gen.hostile_problems(([-1, 1, 1], [-1, -1, 1])), st.sampled_from([1, 1.125, 1.25]))
    def search(p, theta):
        points = list(ref.mixture_stationary_points(p, theta))
        verdicts.extend(verdicts_on(p, points, theta))
        at_a_cap.append(any(ok and float(max(x[:3])) == theta * p.C for _, _, x, ok in points))

    search()
    assert 10 <= sum(verdicts) < len(verdicts) / 2
    assert sum(at_a_cap) >= 5


@pytest.mark.filterwarnings("ignore:w = 0")
def test_what_a_solver_returns_is_the_exact_optimum():
    solved = Counter()

    @settings(max_examples=settings.default.max_examples // 2)
    @given(gen.hostile_problems())
    def search(p):
        optimum = exact_optimum(p).value
        for solver, solve in {
            "cvxpy": lambda: svmplus.solve(*p.data, **p.costs, solver="cvxpy"),
            "numpy": lambda: svmplus.solve(*p.data, **p.costs, solver="numpy"),
            "primal": lambda: svmplus.solve_linear(*p[:3], **p.costs),
        }.items():
            with contextlib.suppress(svmplus.ConvergenceError):
                assert solve().certificate.primal == pytest.approx(float(optimum), rel=5e-6)
                solved[solver] += 1

    search()
    assert min(solved["cvxpy"], solved["numpy"]) >= 2, solved  # most Gram matrices here lose digits
    assert solved["primal"] >= 15, solved


@pytest.mark.parametrize("large", [[1e13], [1e17], [1e13] * 7])
def test_large_entries_do_not_excuse_an_indefinite_block(large):
    K = np.diag([1, 1, 1, 1, *large])
    K[0, 2] = K[2, 0] = K[1, 3] = K[3, 1] = 1.5
    y, alpha = np.resize([1, -1], len(K)), np.append([0.4] * 4, 1 / np.array(large))
    with pytest.raises(ValueError, match="not positive semidefinite"):
        svmplus.certify(K, np.eye(len(K)), y, alpha, 1 - alpha)
    with pytest.raises(ValueError, match="not symmetric"):
        svmplus.certify(np.triu(K), np.eye(len(K)), y, alpha, 1 - alpha)


def test_a_gram_matrix_that_was_centred_afterwards_is_accepted():
    x = np.linspace(1.1, 3.7, 41)  # the middle point is the mean, so its row is rounding alone
    H = np.eye(41) - 1 / 41
    assert svmplus.solve(H @ np.outer(x, x) @ H, np.eye(41), np.sign(x - 2)).certificate
