"""`certify` on the answers of other programs, and on answers that are hard to judge."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import references as ref
import svmplus
from test_svmplus import (
    EXAMPLE,
    OPTIMUM,
    failures,
    judge,
    noisy_points,
    rbf,
)

CASES = json.loads((Path(__file__).parents[1] / "data" / "svmplus-cases.json").read_text())
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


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


def test_a_forgotten_alpha_sign_is_caught_when_alpha_is_far_below_c():
    X, y, _ = noisy_points(0, n=12, shift=2)
    data, C = (1e7 * rbf(X, X, 0.05), np.eye(12), y), 100
    alpha, beta = ref.svmplus_dual_without_alpha_sign(*data, C, 1)
    certificate = svmplus.certify(*data, alpha, beta, C=C, tol=1e-4)
    assert abs(alpha).max() < 1e-6 * C
    assert "alpha_sign" in failures(certificate)
    assert certificate.alpha_sign > 0.1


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


def test_a_tiny_alpha_is_not_lost_beside_c():
    certificate = svmplus.certify(*EXAMPLE.data, [1e-20] * 4, [1] * 4)
    assert certificate.delta_balance == 0.5
