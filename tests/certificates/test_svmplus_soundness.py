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
    noisy_points,
    primal_optimum,
    problems,
    seeds,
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


@pytest.mark.filterwarnings("ignore:w = 0")
@given(problems(), seeds, st.sampled_from([1, 1.5, np.inf]))
def test_the_dual_is_a_lower_bound_at_any_point(p, seed, theta):
    optimum = svmplus.solve(*p.data, **p.costs, theta=theta, solver="numpy")
    noise = np.random.default_rng(seed).normal(size=(2, len(p.y)))
    for size in (1e-3, 1e-2, 0.1):
        answer = np.array([optimum.alpha, optimum.beta]) + size * p.C * noise
        dual = svmplus.certify(*p.data, *answer, **p.costs, theta=theta).dual
        assert dual <= optimum.certificate.primal * (1 + 1e-12)


@pytest.mark.parametrize(("offset", "resolved"), [(1e3, True), (1e6, False)])
@pytest.mark.parametrize("which", [0, 1])
def test_rounding_in_either_gram_matrix_is_named(which, offset, resolved):
    """The exact optimum of the worked example, whose features may move without changing it."""
    features = np.array([[-1, 1, 0, 0], [0, 0, 1, 1.0]])
    features[which] += offset
    grams = [np.outer(x, x) for x in features]
    answer = [0.25, 0.25, 1.75, 1.75], [0, 0, 0, 0]
    certificate = svmplus.certify(*grams, [-1, 1, -1, 1], *answer, gamma=3)
    assert abs(certificate.gap) < 1e-12
    assert certificate.ok is resolved
    assert ("FAILS  float64 resolves the gap" in str(certificate)) is not resolved


@pytest.mark.parametrize(
    ("K_star", "alpha", "beta", "C", "gamma", "units"),
    [
        # f = (-1, 1) and s = 0 may be 1 and 4 units off. That moves the objectives by 9/2 + 16,
        # hides a shortfall of 4 in b* that costs 16, and one of 5 in the margin: 36.5 / 0.5 + 10.
        (np.ones((2, 2)), [0.5, 0.5], [2.5, 0.5], 2, 0.5, 83),
        # f = (1, -1) may be 1 unit off, s = 0 is exact and the primal is 8.5: 0.5 / 8.5 + 2.
        (np.zeros((2, 2)), [-0.5, -0.5], [2.5, 2.5], 2, 1, 2.06),
        # The first f, with s = (3, -3), 3 units off. b* = 3 gives a primal of 0.5 + 9 + 6, and
        # leaves room in both margins. The objectives move by 19/2 + 6, and mending b* costs 6.
        (np.eye(2), [0.5, 0.5], [3.5, -2.5], 1, 1, 21.5 / 15.5),
    ],
)
def test_the_estimate_of_rounding_in_worked_cases(K_star, alpha, beta, C, gamma, units):
    problem = [[1, -1], [-1, 1]], K_star, [-1, 1], alpha, beta
    *_, line = str(svmplus.certify(*problem, C=C, gamma=gamma, tol=1e-20)).splitlines()
    assert line.split()[:3] == ["rounding", f"{units * 2**-53:.1e}", "FAILS"]


def test_the_lower_bound_in_a_worked_case():
    """alpha is cut to (1, 1), and alpha + beta = (8, 4) to a third: 2/3 - 1/9 - 4/9."""
    certificate = svmplus.certify(np.eye(2), np.eye(2), [-1, 1], [3, 1], [5, 3], C=2)
    assert certificate.dual == pytest.approx(1 / 9)


@pytest.mark.parametrize("offset", [1e3, 1e7, 1e9])
@pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
def test_linear_fits_give_the_centred_result_at_any_offset(solver, offset):
    X, y, X_star = noisy_points(0)
    X, X_star = X + offset - offset, X_star + offset - offset  # the digits that survive the offset
    model = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", solver=solver)
    model.set_params(keep_slack=True).fit(X + offset, y, X_star=X_star - offset)
    value, w, w_star, _ = primal_optimum(X, X_star, y, 1, 1)
    (s,), xi = model.solutions_, model.slack(X_star - offset)
    assert s.certificate.primal == pytest.approx(value, rel=2e-6)
    assert model.coef_[0] == pytest.approx(w, abs=1e-3)
    assert np.ptp(xi - X_star @ w_star) < 1e-3
    assert (y * model.decision_function(X + offset) - 1 + xi).min() == pytest.approx(0, abs=1e-5)
    assert (s.b, s.b_star) == (model.intercept_[0], model.slack([[0, 0]])[0])


@pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
def test_one_far_column_among_near_ones_is_centred(solver):
    X, y, X_star = noisy_points(0)
    model = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", solver=solver)
    near = model.fit(X, y, X_star=X_star).coef_
    assert model.fit(X + np.eye(4)[1] * 1e9, y, X_star=X_star).coef_ == pytest.approx(
        near, abs=1e-3
    )


@pytest.mark.parametrize("solver", ["cvxpy", "numpy", "primal"])
def test_an_outlier_does_not_carry_the_origin_away(solver):
    model = svmplus.SVMPlus(C=10, kernel_x="linear", kernel_xstar="linear", solver=solver)
    model.fit([[-1], [-2], [1], [2], [1e6]], [0, 0, 1, 1, 1], X_star=[0, 1, 0, 1, 0])
    assert model.solutions_[0].certificate.primal == pytest.approx(0.5, rel=2e-6)
