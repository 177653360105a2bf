"""Corners of exact arithmetic, and how a certificate prints."""

import numpy as np
import pytest

import milkink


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


def test_no_result_is_minus_zero():
    solution = milkink.solve([-0.0, 1], [0.0, 0.0])
    assert str([solution.gamma, *solution.interval]) == "[0.0, 0.0, 0.0]"
    assert str(milkink.certify([-0.0, 1], [0.0, 0.0], 0).interval) == "(0.0, 0.0)"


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
