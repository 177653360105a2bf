"""The optimum is an order statistic, which `select` and the certificate rest on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import milkink
import strategies as gen
from test_milkink import all_kinks, both_formulations, brute_force, exact_kinks


@both_formulations
@given(data=st.data(), method=gen.methods)
def test_minimisers_lie_between_two_order_statistics(formulation, data, method):
    alpha, beta = data.draw(exact_kinks(formulation))
    t, K = all_kinks(alpha, beta), len(alpha)
    assert brute_force(alpha, beta)[1] == (t[K - 1], t[K])
    assert milkink.solve(alpha, beta, method=method).interval == (t[K - 1], t[K])


def test_select_equals_scan_on_large_arrays():
    rng = np.random.default_rng(0)
    for case in range(2000):
        t = rng.normal(size=rng.integers(300, 5001))
        t = t.round(2) if case % 4 == 0 else t
        alpha, beta = np.split(t, [rng.integers(1, len(t))])
        assert milkink.solve(alpha, beta, method="select") == milkink.solve(alpha, beta), case


def test_scan_sorts_the_kinks_and_select_does_not(monkeypatch):
    monkeypatch.setattr(np, "unique", lambda *a, **k: 1 / 0)
    alpha, beta = np.random.default_rng(0).normal(size=(2, 50))
    assert milkink.solve(alpha, beta, method="select").error > 0
    with pytest.raises(ZeroDivisionError):
        milkink.solve(alpha, beta, method="scan")
