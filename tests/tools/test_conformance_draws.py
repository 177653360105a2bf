"""The drawn problems span what users bring, and catch bugs that no problem was made for."""

import itertools

import numpy as np
import pytest
from test_conformance_verdicts import MIL, SVM, report

import ports
from conformance import milkink_drawn, problems, svmplus_drawn, svmplus_judge
from conformance.draws import DRAWN


def is_drawn(case):
    return case.family == DRAWN


def drawn(oracle):
    return [case.problem for case in oracle.cases(0) if is_drawn(case)]


@pytest.mark.parametrize("module", [milkink_drawn, svmplus_drawn])
def test_a_seed_always_gives_the_same_problems_and_another_gives_others(module):
    def text(seed):
        return "".join(problems.text(p for _, p in itertools.islice(module.cases(seed), 3)))

    assert text(1) == text(1) != text(2)


def normal(p):
    bags = np.split(p["X"], p["sizes"].cumsum()[:-1])
    a = p["X"][np.repeat(p["y"], p["sizes"]) < 0].mean(axis=0)
    b = np.array([bag.mean(axis=0) for bag in bags])[p["y"] > 0].mean(axis=0)
    return p["M"] * (b - a)


def kinks(p, scores, top=np.max):
    """alpha and -beta."""
    tops = np.array([top(bag) for bag in np.split(scores, p["sizes"].cumsum()[:-1])])
    rows = scores[np.repeat(p["y"], p["sizes"]) < 0]
    return 1 + (rows if p["formulation"] == 1 else tops[p["y"] < 0]), tops[p["y"] > 0] - 1


def test_the_draws_of_milkink_overlap_and_stay_within_5000_kinks():
    for p in drawn(MIL):
        alpha, t = kinks(p, p["X"] @ normal(p))
        assert alpha.max() > t.min()
        assert MIL.dimensions(p)["kinks"] == len(alpha) + len(t) <= 5000
    features = [p["features"] for p in drawn(MIL)]
    assert (min(features), max(features) > 190) == (1, True)


def test_the_hard_problems_of_milkink_have_over_65536_kinks_to_sort():
    for _, p in MIL.hard_cases():
        alpha, t = kinks(p, p["X"] @ normal(p))
        assert np.sum(alpha >= t.min()) > 65_536


@pytest.mark.parametrize(
    ("dot", "top", "caught"),
    [
        (np.dot, np.max, False),
        (lambda X, w: X[:, : len(w) // 4 * 4 or 3] @ w[: len(w) // 4 * 4 or 3], np.max, True),
        (lambda X, w: X[:, :128] @ w[:128], np.max, True),
        (np.dot, lambda bag: bag[:256].max(), True),
        (np.dot, lambda bag: bag[-256:].max(), True),
        (np.dot, lambda bag: bag[:: 1 + len(bag) // 100].max(), True),
    ],
    ids=["right", "no tail", "128 features", "first rows", "last rows", "sampled rows"],
)
def test_a_wrong_training_score_moves_the_bias(dot, top, caught):
    def port(**p):
        w = normal(p)
        alpha, t = kinks(p, dot(p["X"], w), top)
        return {"w": w, "gamma": np.sort(np.append(alpha, t))[len(alpha) - 1]}

    assert (report(MIL, port, only=is_drawn).verdict["failed"] > 0) is caught


def test_the_draws_of_svmplus_reach_the_ends_of_every_range():
    every = drawn(SVM)
    for name in ("C", "gamma"):
        assert (min(p[name] for p in every), max(p[name] for p in every)) == (0.001, 100)
    assert max(p["C"] / p["gamma"] for p in every) == pytest.approx(1000)
    solved = [(p, svmplus_judge.reference(p)) for p in every]
    assert any(ours.solution.alpha.max() > 10 * p["C"] for p, ours in solved)
    assert any(abs(ours.decision).max() > 200 for _, ours in solved)
    assert any(p["X"].max() == 255 for p in every)
    assert any(p["X"].shape == p["X_test"].shape and (p["X"] != p["X_test"]).any() for p in every)


@pytest.mark.parametrize(
    "misread",
    [
        lambda p: {"gamma": max(p["gamma"], p["C"] / 50)},
        lambda p: {"C": max(round(p["C"], 2), 0.01)},
        lambda p: {"gamma_x": max(p["gamma_x"], 1e-4)},
    ],
    ids=["C / gamma capped", "C to two decimals", "a least width"],
)
def test_a_limit_on_a_parameter_of_svmplus_is_caught(misread):
    pytest.importorskip("cvxopt")

    def port(**p):
        return ports.svmplus_in_alpha_and_delta(**p | misread(p))

    summary = report(SVM, port, only=is_drawn).verdict["summary"]
    assert summary.endswith(" failed")
