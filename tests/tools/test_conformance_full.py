"""--full judges prediction on new bags, and theta."""

import numpy as np
import pytest
from test_conformance_verdicts import ALL_LINES, is_small, report, sample

import full_ports
import ports
from conformance import oracles, svmplus_judge
from conformance.draws import DRAWN
from conformance.problems import ONE_CHANGE

MIL, SVM = oracles.FULL_ORACLES.values()
SOME_MIL = sample(MIL, 8)


def test_test_bags_differ_from_the_training_bags_in_number_sizes_and_mean():
    for _, p in MIL.cases(0):
        assert list(p)[-3:] == ["sizes_test", "X_test", "X"]
        assert len(p["sizes_test"]) != len(p["sizes"])
        assert {*p["sizes_test"]} != {*p["sizes"]}
        assert not np.array_equal(p["X_test"].mean(axis=0), p["X"].mean(axis=0))


@pytest.mark.parametrize("bug", full_ports.NEW_BAG_BUGS)
def test_a_bug_in_predicting_new_bags_is_caught(bug):
    (failure,) = report(SOME_MIL, full_ports.milkink, only=is_small, bug=bug).failure
    assert failure["stage"] == "decision_test"


def test_a_right_prediction_passes_and_a_short_one_is_malformed():
    def short(**p):
        answer = full_ports.milkink(**{name: p[name] for name in p if name != "features"})
        return answer | {"decision_test": answer["decision_test"][1:]}

    verdict = report(SOME_MIL, full_ports.milkink).verdict
    assert (verdict["verdict"], verdict["never tested"]) == ("PASS", [])
    assert report(SOME_MIL, short, only=is_small).failure[0]["stage"] == "answer"


def test_the_cap_binds_in_most_problems_on_both_sides_of_c_1():
    every = [case.problem for case in SVM.cases(0)]
    assert {tuple(p)[:3] for p in every} == {("C", "gamma", "theta")}
    assert min(p["theta"] for p in every) == 1 < 4 < max(p["theta"] for p in every) < np.inf
    for side in (-1, 1):
        chosen = [p for p in every if np.sign(p["C"] - 1) == side]
        shares = [svmplus_judge.reference(p).solution.alpha.max() / p["C"] for p in chosen]
        binds = np.isclose(shares, [p["theta"] for p in chosen], rtol=1e-4)
        assert binds.sum() > max(30, 0.6 * len(chosen))


@pytest.mark.parametrize("bug", full_ports.THETA_BUGS)
def test_a_bug_in_theta_is_caught(bug):
    pytest.importorskip("cvxopt")
    needs = {"theta = 1 is off": DRAWN, "theta at most 3": "one positive in 50"}
    family = needs.get(bug, ONE_CHANGE)
    result = report(SVM, full_ports.svmplus, only=lambda case: case.family == family, bug=bug)
    (failure,) = result.failure
    assert ("theta is ignored" in failure["hint"]) is (bug == "theta ignored")


@pytest.mark.parametrize("theta", [{}, {"theta": np.inf}, {"theta": 1.5}])
def test_the_hint_on_b_speaks_of_the_cap_only_where_there_is_one(theta):
    plain = [case for case in oracles.ORACLES["svmplus"].cases(0) if case.family == ONE_CHANGE]
    cases = [case._replace(problem=case.problem | theta) for case in plain]

    def shifted(**p):
        return {"decision": ports.svmplus_by_smo(**p)["decision"] + 1}

    (failure,) = report(SVM._replace(cases=lambda seed: cases), shifted).failure
    assert "so b is wrong" in failure["hint"]
    assert ("cap" in failure["hint"]) is (theta == {"theta": 1.5})


def test_the_hint_on_theta_agrees_with_the_detail():
    def uncapped(theta, **p):
        return ports.svmplus_by_smo(**p)

    one_change = {"only": lambda case: case.family == ONE_CHANGE, "lines": ALL_LINES}
    (failure,) = report(SVM, uncapped, **one_change).failure
    assert "theta is ignored" in failure["hint"]
    assert "FAILS  alpha <= theta C" in failure["detail"]


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (ports.svmplus_in_alpha_and_delta, {"lines": ALL_LINES}),
        (ports.svmplus_by_smo, {"lines": ALL_LINES, "only": is_small}),
        (ports.svmplus_by_its_primal, {"only": is_small}),
    ],
)
def test_right_ports_with_other_solvers_pass(function, options):
    pytest.importorskip("cvxopt")
    result = report(SVM, function, **options)
    assert result.verdict["verdict"] == "PASS", result.findings()


@pytest.mark.parametrize("lines", [ALL_LINES, ["decision", "b", "b_star"]])
def test_either_end_of_the_optimal_biases_passes_and_a_step_beyond_fails(lines):
    pytest.importorskip("cvxopt")
    widths = []
    for _, p in filter(is_small, SVM.cases(0)):
        high, low = (full_ports.svmplus_with_an_extreme_b(**p, side=side) for side in (-1, 1))
        widths.append(high["b"] - low["b"])
        for answer, step in ((high, 0.05), (low, -0.05)):
            given = {name: np.ravel(answer[name]) for name in lines}
            assert SVM.judge(p, given, SVM.tol) is None
            if abs(answer["decision"]).min() < 2:
                assert SVM.judge(p, {"decision": answer["decision"] + step}, SVM.tol)
    assert np.count_nonzero(np.array(widths) > 0.05) >= 2


def test_an_alpha_above_its_cap_is_named():
    p = next(case.problem for case in SVM.cases(0) if case.family == ONE_CHANGE)
    ours = svmplus_judge.reference(p)
    fault = SVM.judge(p, {"decision": ours.decision, "alpha": 1.1 * ours.solution.alpha}, SVM.tol)
    assert fault.expected == "alpha <= theta C"


def test_b_star_may_make_up_for_the_ports_own_w_star():
    """K* is nearly constant and gamma small, so a step in beta moves every slack alike."""
    p = next(case.problem for case in SVM.cases(0) if case.family == ONE_CHANGE)
    p = p | {"gamma": 1e-4, "gamma_xstar": 1e-9}
    ours = svmplus_judge.reference(p)
    s = ours.solution
    answer = {"decision": ours.decision, "alpha": s.alpha, "b_star": np.array([s.b_star - 0.5])}
    step = 0.5 * p["gamma"] / len(s.beta)
    assert SVM.judge(p, answer | {"beta": s.beta + step}, SVM.tol) is None
    assert SVM.judge(p, answer | {"beta": s.beta}, SVM.tol).stage == "biases"
