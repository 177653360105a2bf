"""`solve` and `certify` are exact: on Fractions and on any floats."""

import dataclasses
import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import milkink
import strategies as gen
from test_milkink import all_kinks, brute_force, error_8, subdifferential_10_11

MAX = sys.float_info.max


@given(gen.kink_lists(gen.fractions), gen.fractions, gen.methods, st.sampled_from([-400, 0, 400]))
def test_fractions_never_pass_through_a_float(kinks, gamma, method, power):
    scale = Fraction(10) ** power
    alpha, beta, gamma = [a * scale for a in kinks[0]], [b * scale for b in kinks[1]], gamma * scale
    least, (low, high) = brute_force(alpha, beta)
    solution = milkink.solve(alpha, beta, method=method)
    certificate, e = milkink.certify(alpha, beta, gamma), milkink.error(alpha, beta, gamma)
    assert (solution.error, solution.interval) == (least, (low, high))
    assert e == error_8(alpha, beta, gamma)
    assert certificate == milkink.Certificate(
        ok=e == least,
        subdifferential=subdifferential_10_11(alpha, beta, gamma),
        interval=(low, high),
        distance=max(low - gamma, gamma - high, 0),
        excess=e - least,
    )
    results = [solution.gamma, solution.error, *solution.interval, *certificate.interval]
    assert {type(x) for x in [*results, e, certificate.distance, certificate.excess]} == {Fraction}


def assert_rounds(value, exact):
    assert type(value) is float
    if value == math.inf:
        assert exact > MAX
    else:
        assert abs(Fraction(value) - exact) <= Fraction(exact) / 10**14


@given(gen.kink_lists(gen.floats), gen.floats, gen.methods)
def test_floats_of_any_magnitude_agree_with_fractions(kinks, gamma, method):
    least, (low, high) = brute_force(*kinks)
    solution, certificate = milkink.solve(*kinks, method=method), milkink.certify(*kinks, gamma)
    assert solution.interval == certificate.interval == (low, high)
    assert solution.gamma == (low if least else float((Fraction(low) + Fraction(high)) / 2))
    assert certificate.ok is (low <= gamma <= high)
    assert milkink.subdifferential(*kinks, gamma) == subdifferential_10_11(*kinks, gamma)
    assert_rounds(solution.error, least)
    assert_rounds(milkink.error(*kinks, gamma), error_8(*kinks, gamma))
    assert_rounds(certificate.excess, error_8(*kinks, gamma) - least)
    assert_rounds(
        certificate.distance, abs(Fraction(gamma) - Fraction(sorted([low, gamma, high])[1]))
    )


def test_error_overflows_only_if_its_true_value_does():
    ulp = math.ulp(MAX)
    alpha = [MAX - 2 * ulp, 0.625 * ulp, 0.625 * ulp, 0.75 * ulp]  # each addition rounds up
    assert milkink.error(alpha, [-1.0], 0.0) == error_8(alpha, [-1.0], 0) == MAX
    assert milkink.error([MAX, MAX], [-1.0], 0.0) == math.inf


def test_midpoint_neither_overflows_nor_underflows():
    assert milkink.solve([MAX], [-MAX]).gamma == MAX
    assert milkink.solve([-MAX], [MAX]).gamma == -MAX
    assert milkink.solve([5e-324], [-5e-324]).gamma == 5e-324


def test_excess_does_not_cancel():
    assert milkink.certify([1e30, 0.0], [1e30, -1.0], -0.5).excess == 0.5


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, object])
def test_integers_beyond_float64_stay_exact(dtype):
    alpha = np.array([2**60 + 1, 2**60 + 3], dtype=dtype)
    assert milkink.solve(alpha, [-1]).interval == (2**60 + 1, 2**60 + 3)


@pytest.mark.parametrize("other", [5, 0.5, -1])
def test_a_list_of_large_integers_is_not_rounded_to_suit_its_other_members(other):
    assert milkink.solve([2**63 + 1, 2**63 + 2, other], [-(2**64)]).interval[0] == 2**63 + 2
    assert type(milkink.solve([2.0**63, other], [-1]).gamma) is float


@pytest.mark.parametrize("sign", [-1, 1])
def test_integers_become_fractions_only_past_2_to_the_53(sign):
    assert type(milkink.error(np.array([sign * 2**53, 0]), [0], 0)) is float
    for alpha in (np.array([sign * (2**53 + 1), 0]), [sign * (2**53 + 1), sign * 2.0**60]):
        assert type(milkink.error(alpha, [0], 0)) is Fraction
    assert milkink.error([Fraction(1, 2), np.int64(3)], [0], 0) == Fraction(7, 2)


def test_no_result_is_minus_zero():
    solution = milkink.solve([-0.0, 1], [0.0, 0.0])
    assert str([solution.gamma, *solution.interval]) == "[0.0, 0.0, 0.0]"
    assert str(milkink.certify([-0.0, 1], [0.0, 0.0], 0).interval) == "(0.0, 0.0)"


@given(gen.kink_lists(gen.fractions), gen.fractions, st.fractions(0, 3))
def test_tol_is_relative_to_the_largest_kink(kinks, gamma, tol):
    low, high = brute_force(*kinks)[1]
    room = tol * max(map(abs, all_kinks(*kinks)))
    assert milkink.certify(*kinks, gamma, tol=tol).ok is (low - room <= gamma <= high + room)
    assert milkink.certify(*kinks, high + room, tol=tol)


def test_by_default_one_ulp_off_is_wrong():
    gamma = math.nextafter(4, 0)
    assert not milkink.certify([1, 4, 6], [-2, -5], gamma)
    assert milkink.certify([1, 4, 6], [-2, -5], gamma, tol=1e-12)


@pytest.mark.parametrize("one", [1.0, Fraction(1)])
@pytest.mark.parametrize("gamma", [math.nan, math.inf, -math.inf])
def test_a_bias_that_is_not_finite_is_judged_wrong(gamma, one):
    np.testing.assert_equal(
        dataclasses.astuple(milkink.certify([one], [-3], gamma, tol=1)),
        (False, (math.nan, math.nan), (1, 3), abs(gamma), abs(gamma)),
    )


def test_certificate_prints_its_verdict_and_can_be_asserted():
    wrong, right = milkink.certify([-1], [0], 2), milkink.certify([-1], [0], 0)
    with pytest.raises(AssertionError):
        assert wrong
    assert str(right).splitlines()[0] == "optimal"
    assert [" ".join(line.split()) for line in str(wrong).splitlines()] == [
        "NOT optimal",
        "subdifferential [1, 1]",
        "interval [-1.0, 0.0]",
        "distance 2.0",
        "excess 2.0",
    ]
