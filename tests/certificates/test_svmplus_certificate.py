"""`certify` accepts the optimum, and names the condition that a wrong answer breaks."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import references as ref
import svmplus
import test_svmplus as paper
from test_svmplus import noisy_points, objectives, primal_optimum, problems, rbf, seeds

CASES = json.loads((Path(__file__).parents[1] / "data" / "svmplus-cases.json").read_text())
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])

# The worked example of the paper's test file, and its optimum.
EXAMPLE = paper.EXAMPLE.data
OPTIMUM = {"alpha": [0.25, 0.25, 1.75, 1.75], "beta": [0, 0, 0, 0], "b": 0, "b_star": 0.5}


def judge(**changes):
    return svmplus.certify(*EXAMPLE, **OPTIMUM | changes, gamma=3)


def failures(certificate):
    return [line.split()[0] for line in str(certificate).splitlines() if "FAILS" in line]


@each_case
@pytest.mark.parametrize("solver", ["cvxpy", "numpy"])
def test_recorded_objectives_are_reproduced(case, solver):
    settings = {name: case[name] for name in ("C", "gamma", "gamma_x", "gamma_xstar")}
    model = svmplus.SVMPlus(**settings, solver=solver)
    model.fit(case["X"], case["y"], X_star=case["X_star"])
    assert model.solutions_[0].certificate.dual == pytest.approx(case["objective"], rel=1e-7)


@each_case
def test_other_programs_get_their_recorded_verdicts(case):
    K = rbf(case["X"], case["X"], case["gamma_x"])
    K_star = rbf(case["X_star"], case["X_star"], case["gamma_xstar"])
    for answer in case["answers"].values():
        for b in (answer["b"], None):
            given = case["y"], answer["alpha"], answer["beta"], b
            certificate = svmplus.certify(K, K_star, *given, C=case["C"], gamma=case["gamma"])
            assert certificate.ok is answer["optimal"]
            if b is not None:
                assert certificate.gap == pytest.approx(answer["gap"], rel=0.05, abs=1e-9)


@pytest.mark.parametrize("left_out", [[], ["b"], ["b_star"], ["b", "b_star"]])
def test_the_optimum_passes_with_or_without_biases(left_out):
    certificate = judge(**dict.fromkeys(left_out))
    assert certificate.ok is True
    assert (certificate.primal, certificate.dual, certificate.gap) == (3.5, 3.5, 0)
    assert str(certificate).splitlines()[0] == "optimal: primal 3.5, dual 3.5"
    assert failures(certificate) == []


@pytest.mark.parametrize(
    ("spoilt", "residual", "value"),
    [
        ({"alpha": [-0.25, -0.25, 2.25, 2.25], "b_star": None}, "alpha_sign", 1 / 9),
        ({"beta": [0.5, -0.5, 0, 0]}, "beta_sign", 0.5),
        ({"alpha": [0.25, 0.25, 2.25, 1.25]}, "alpha_balance", 1 / 4),
        ({"beta": [0.5, 0.5, 0, 0]}, "delta_balance", 1 / 6),
        ({"b_star": 0.25}, "b_star_shortfall", 0.25),
        ({"b": -0.125}, "b_star_shortfall", 0.125),
        ({"b_star": 1}, "gap", 2 / 5.5),
        ({"b": 0.5, "b_star": None}, "gap", 2 / 5.5),
    ],
)
def test_each_fault_is_caught_by_the_residual_named_for_it(spoilt, residual, value):
    certificate = judge(**spoilt)
    assert getattr(certificate, residual) == pytest.approx(value)
    assert set(failures(certificate)) | {"gap"} == {residual, "gap"}
    assert residual in failures(certificate)
    with pytest.raises(AssertionError):
        assert certificate


def test_c_and_gamma_default_to_1():
    assert svmplus.certify(*EXAMPLE, **OPTIMUM) == svmplus.certify(
        *EXAMPLE, **OPTIMUM, C=1, gamma=1
    )


def test_a_residual_equal_to_tol_passes():
    assert judge(b_star=0.25, tol=0.25)
    assert not judge(b_star=0.25, tol=0.24)


def test_a_forgotten_alpha_sign_is_caught_when_alpha_is_far_below_c():
    X, y, _ = noisy_points(0, n=12, shift=2)
    data, C = (1e7 * rbf(X, X, 0.05), np.eye(12), y), 100
    alpha, beta = ref.svmplus_dual_without_alpha_sign(*data, C, 1)
    certificate = svmplus.certify(*data, alpha, beta, C=C, tol=1e-4)
    assert abs(alpha).max() < 1e-6 * C
    assert "alpha_sign" in failures(certificate)
    assert certificate.alpha_sign > 0.1


@pytest.mark.parametrize("value", [0, -1])
def test_an_answer_with_nothing_positive_gets_the_trivial_lower_bound(value):
    certificate = svmplus.certify(np.eye(2), np.eye(2), [-1, 1], [value] * 2, [value] * 2)
    assert (certificate.ok, certificate.dual, certificate.gap) == (False, 0, 1)


@given(problems(), seeds)
def test_residuals_follow_their_definitions(p, seed):
    alpha, beta = np.random.default_rng(seed).normal(size=(2, len(p.y)))
    b, b_star = np.random.default_rng(seed + 1).normal(scale=9, size=2)
    certificate = svmplus.certify(*p.data, alpha, beta, b, b_star, **p.costs)
    *_, surplus, xi = objectives(*p.data, alpha, beta, b, b_star, **p.costs)
    shortfall, delta = max(0, *-surplus, *-xi), alpha + beta - p.C
    primal, *_ = objectives(*p.data, alpha, beta, b, b_star + shortfall, **p.costs)
    expected = {
        "primal": primal,
        "gap": 1 - certificate.dual / primal,
        "alpha_sign": max(0, *-alpha) / max(abs(alpha)),
        "beta_sign": max(0, *-beta) / p.C,
        "alpha_balance": abs(sum(alpha * p.y)) / sum(abs(alpha)),
        "delta_balance": abs(sum(delta)) / (sum(abs(alpha)) + sum(abs(delta))),
        "b_star_shortfall": shortfall,
    }
    assert {name: getattr(certificate, name) for name in expected} == pytest.approx(expected)


@given(problems(), seeds, st.floats(-30, 30))
def test_biases_left_out_are_the_best_feasible_ones(p, seed, b):
    answer = np.random.default_rng(seed).random((2, len(p.y)))
    best = svmplus.certify(*p.data, *answer, **p.costs)
    assert best.primal <= svmplus.certify(*p.data, *answer, b, **p.costs).primal * (1 + 1e-12)


@given(st.lists(st.floats(), min_size=10, max_size=10))
def test_no_answer_raises_or_warns(values):
    certificate = judge(alpha=values[:4], beta=values[4:8], b=values[8], b_star=values[9])
    assert certificate.ok is (failures(certificate) == [])


def test_answers_pass_near_the_optimum_and_only_there():
    rng, optimum, passed = np.random.default_rng(0), np.hstack([*OPTIMUM.values()]), {}
    for size in 10.0 ** np.arange(-10, 1):
        answers = optimum + size * rng.normal(size=(20, 10))
        passed[size] = sum(judge(alpha=v[:4], beta=v[4:8], b=v[8], b_star=v[9]).ok for v in answers)
    assert {n for size, n in passed.items() if size < 5e-8} == {20}
    assert {n for size, n in passed.items() if size > 5e-5} == {0}


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e308])
@pytest.mark.parametrize("name", OPTIMUM)
def test_nan_and_overflow_fail(name, value):
    assert not judge(**{name: np.full(np.shape(OPTIMUM[name]), value)})


def test_all_zeros_fail_and_zero_over_zero_is_zero():
    certificate = judge(alpha=[0] * 4, b=None, b_star=None)
    assert (certificate.alpha_sign, certificate.alpha_balance) == (0, 0)
    assert failures(certificate) == ["gap", "delta_balance"]


def test_a_tiny_alpha_is_not_lost_beside_c():
    certificate = svmplus.certify(*EXAMPLE, [1e-20] * 4, [1] * 4)
    assert certificate.delta_balance == 0.5


def test_an_alpha_above_its_cap_is_named_and_cannot_raise_the_lower_bound():
    """At theta = 5/4 the cap cuts alpha = 7/4, and the optimum falls below 3.5."""
    certificate = judge(theta=1.25)
    assert certificate.alpha_bound == pytest.approx(1.75 / 1.25 - 1)
    assert "FAILS  alpha <= theta C" in str(certificate)
    assert certificate.dual <= primal_optimum(*paper.EXAMPLE, theta=1.25)[0]
    assert "holds  alpha <= theta C" in str(judge(theta=1.75))
    assert "theta" not in str(judge())


def test_with_a_finite_theta_only_a_negative_xi_makes_b_star_fall_short():
    assert judge(theta=2, b_star=0.25).b_star_shortfall == 0
    assert judge(theta=2, b_star=-0.25).b_star_shortfall == 0.25
    assert judge(theta=2, b_star=0.25).primal == 3.5 - 4 * 0.25 + 2 * 4 * 0.25


def test_at_a_finite_theta_b_is_the_best_for_the_b_star_that_is_given():
    """With f = s = 0 and b* = 0.25, the negative point's zeta is 0.75 + b, the others' 0.75 - b."""
    data = np.eye(3), np.eye(3), [-1, 1, 1]
    certificate = svmplus.certify(*data, [0, 0, 0], [1, 1, 1], b_star=0.25, theta=2)
    assert certificate.primal == pytest.approx(3 * 0.25 + 2 * 1.5)
