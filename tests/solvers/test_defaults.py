"""The thresholds that are ours, and not the papers'."""

import contextlib
import sys

import numpy as np
import pytest

import milkink
import svmplus
from test_milkink import each_fit, for_all, gaussian_bags, seeds
from test_svmplus import Problem, noisy_points, primal_optimum, rbf


@each_fit
@pytest.mark.parametrize(("distance", "M"), [(0.0101, 1e6), (0.008, 1_562_500), (1e-9, 1e20)])
def test_the_default_m_keeps_the_barycenters_scores_at_least_100_apart(fit, distance, M):
    bags, y = [[[0]], [[distance]]], [0, 1]
    assert fit(bags, y).w == pytest.approx([M * distance])
    assert fit(bags, y, M=1e6).w == pytest.approx([1e6 * distance])


@each_fit
@for_all(0.25, seed=seeds)
def test_the_unit_of_small_features_does_not_matter_at_the_default_m(fit, seed):
    bags, y = gaussian_bags(seed)
    small, smaller = ([bag * unit for bag in bags] for unit in (2.0**-20, 2.0**-40))
    assert fit(small, y).scores(small) == pytest.approx(fit(smaller, y).scores(smaller))


@pytest.mark.parametrize("M", [2.0**-20, 1, 2.0**20])
@pytest.mark.parametrize("side", [-1, 1])
def test_barycenters_that_differ_by_rounding_alone_give_no_normal(side, M):
    """a is 0, and the data reach 1 on one side. Up to 10,000 of their last digits is rounding."""
    eps = 2.0**-52
    negative = side * np.array([[-1], [0.5], [0.5], [0]])
    with pytest.raises(ValueError, match="barycenters of the two classes coincide"):
        milkink.train([negative, [[10_000 * eps]]], [0, 1], M=M)
    w, _ = milkink.train([negative, [[10_001 * eps]]], [0, 1], M=M)
    assert w.tolist() == [M * 10_001 * eps]


def test_the_defaults_of_svmplus():
    kernel = {"kernel": "rbf", "degree": 3, "gamma": "scale"}
    assert svmplus.SVMPlus().get_params() == {
        **{"C": 1, "gamma": 1, "theta": np.inf, "solver": "auto", "tol": 1e-6},
        **{"max_points": 10_000, "keep_slack": False},
        **{f"{name}_{x}": value for name, value in kernel.items() for x in ("x", "xstar")},
    }


def train_with_a_gap(gap, monkeypatch, unit=0.029, first_try_fails=False):
    """Point 0 has z = z* = 0. An error in its alpha moves the dual by as much, and nothing else.

    `gap` is a function of the optimum's |w|^2 and sum(alpha).
    """
    X, y, X_star = noisy_points(0, n=12)
    X[0] = X_star[0] = 0
    p = Problem(X * unit, X_star, y, C=1, gamma=2)
    _, w, _, _ = primal_optimum(*p)
    clarabel = svmplus._clarabel

    def inexact(problem, **options):
        x = clarabel(problem, **options)
        x[0, 0] += gap(w @ w, x[0].sum())
        return x * np.nan if first_try_fails and options["tol_gap_rel"] < 1e-8 else x

    monkeypatch.setattr(svmplus, "_clarabel", inexact)
    svmplus.train(*p.data, **p.costs)


@pytest.mark.parametrize("share", [0.9e-4, 1.1e-4])
def test_train_accepts_a_second_try_only_if_w_is_resolved(share, monkeypatch):
    with contextlib.nullcontext() if share < 1e-4 else pytest.raises(svmplus.ConvergenceError):
        train_with_a_gap(lambda w_squared, _: share * w_squared, monkeypatch, first_try_fails=True)


@pytest.mark.parametrize("unit", [0.029, 0.03])
def test_a_typical_score_above_a_hundredth_resolves_w_at_any_gap_that_passes(unit, monkeypatch):
    """The typical scores are 0.0097 and 0.0103."""
    with pytest.warns(UserWarning, match="^w = 0") if unit < 0.03 else contextlib.nullcontext():
        train_with_a_gap(lambda _, size: 0.9e-4 * size, monkeypatch, unit)


@pytest.mark.parametrize("share", [-1.1e-4, -0.9e-4, 0.9e-4, 1.1e-4])
def test_train_warns_when_the_gap_exceeds_1e_4_of_w_squared(share, monkeypatch):
    warning = pytest.warns(UserWarning, match="^w = 0")
    with warning if abs(share) > 1e-4 else contextlib.nullcontext():
        train_with_a_gap(lambda w_squared, _: share * w_squared, monkeypatch)


@pytest.mark.filterwarnings("ignore:w = 0")
@pytest.mark.parametrize("share", [-1.1e-4, -0.9e-4, 0.9e-4, 1.1e-4, np.nan])
def test_train_raises_when_the_gap_exceeds_1e_4_of_the_sum_of_alpha(share, monkeypatch):
    with contextlib.nullcontext() if abs(share) < 1e-4 else pytest.raises(svmplus.ConvergenceError):
        train_with_a_gap(lambda _, size: share * size, monkeypatch)


def test_train_warns_of_w_zero_even_where_there_is_no_gap(monkeypatch):
    """With no features at all, alpha = C and beta = 0 are exact."""
    monkeypatch.setattr(svmplus, "_clarabel", lambda *_, **__: np.array([[1.0, 1], [0, 0]]))
    with pytest.warns(UserWarning, match="^w = 0"):
        svmplus.train(np.zeros((2, 2)), np.zeros((2, 2)), [-1, 1])


def test_train_takes_up_to_3000_points_and_no_gamma_that_overflows():
    with pytest.raises(ValueError, match="K has shape"):
        svmplus.train([[1]], [[1]], np.resize([-1, 1], 3000))
    with pytest.raises(ValueError, match=r"3000 points; .* default solver"):
        svmplus.train(None, None, np.resize([-1, 1], 3001))
    with pytest.raises(ValueError, match="above 1e-100"):
        svmplus.train(np.eye(2), np.eye(2), [-1, 1], gamma=sys.float_info.min)


@pytest.mark.filterwarnings("ignore:w = 0")
@pytest.mark.parametrize("function", [svmplus.train, svmplus.solve])
@pytest.mark.parametrize("scale", [1e-4, 1])
@pytest.mark.parametrize(
    "spoilt",
    [lambda error: [[1, 0], [error, 1]], lambda error: [[1, 1 + error], [1 + error, 1]]],
    ids=["asymmetric", "indefinite"],
)
def test_a_gram_matrix_may_be_off_by_1e_10_of_its_diagonal(function, spoilt, scale):
    function(scale * np.array(spoilt(0.9e-10)), np.eye(2), [-1, 1])
    with pytest.raises(ValueError, match=r"K is not (symmetric|positive semidefinite); .* float64"):
        function(scale * np.array(spoilt(1.1e-10)), np.eye(2), [-1, 1])


@pytest.mark.filterwarnings("error:w = 0")
@pytest.mark.parametrize("sign", [-1, 1])
def test_w_is_called_zero_only_if_the_typical_row_of_each_class_has_the_same_score(sign):
    """One binary feature marks the smaller class, and then a single row of it."""
    y = sign * np.where(np.arange(20) < 6, 1, -1)
    model = svmplus.SVMPlus(C=10, theta=1, kernel_x="linear", kernel_xstar="linear")
    assert model.fit(np.c_[np.arange(20) < 6], y, X_star=np.zeros(20)).score([[1]], [sign]) == 1
    with pytest.warns(UserWarning, match="^w = 0"):
        model.fit(3.3 * np.eye(20, 1), y, X_star=np.zeros(20))
    assert model.decision_function([[0], [1]]) == pytest.approx([-sign, sign * (2 / 3.3 - 1)])
    with pytest.warns(UserWarning, match="^w = 0"):  # the others vary, but far less than it does
        model.fit(3.3 * np.eye(20, 1) - np.c_[np.arange(20)] / 5000, y, X_star=np.zeros(20))
    model.fit(3.3 * np.eye(20, 1) - np.c_[np.arange(20)] / 1000, y, X_star=np.zeros(20))


def test_a_model_drops_rows_in_proportion_to_the_range_of_its_scores():
    X, y, X_star = noisy_points(0, n=100, shift=1.5)
    model = svmplus.SVMPlus(C=1e-3, gamma_x=0.25).fit(X, y, X_star=X_star)
    (s,) = model.solutions_
    expected = rbf(X, X, 0.25) @ (s.alpha * y) + s.b
    assert abs(model.decision_function(X) - expected).max() <= 1e-6 * np.ptp(expected)
    assert len(model.support_) <= 1.5 * np.count_nonzero(s.alpha > 1e-8) < 100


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
