"""The oracle passes correct ports, and catches planted bugs from the required lines alone."""

import hashlib
import inspect
import re
from collections import Counter
from functools import partial

import numpy as np
import pytest

import ports
from conformance import check, oracles, port, problems, svmplus_cases
from conformance.draws import DRAWN
from test_milkink import barycenters, kinks_6_7

MIL, SVM = oracles.ORACLES.values()
HARD = SVM._replace(cases=lambda seed: SVM.hard_cases())
MADE = SVM._replace(cases=lambda seed: problems.by_size(svmplus_cases.cases()))
ALL_LINES = ["decision", "alpha", "beta", "b", "b_star"]


def report(oracle, function, tol=None, lines=None, only=lambda case: True, **options):
    parameters = inspect.signature(function).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    cases = list(filter(only, oracle.cases(0)))
    answers = []
    for case in cases:
        given = {k: v for k, v in case.problem.items() if takes_all or k in parameters}
        answer = function(**given, **options)
        answers.append({k: np.ravel(answer[k]).astype(float) for k in lines or oracle.required})
    return check.judged(oracle, cases, port.Run(answers, None, "", 1), tol or oracle.tol)


def is_small(case):
    p = case.problem
    return len(p["y"]) <= 60 and max(map(np.size, p.values())) < 3000


def sample(oracle, count):
    """The smallest problems of each family. A bug that these catch, all of them catch."""
    seen = Counter()
    cases = []
    for case in oracle.cases(0):
        seen[case.family] += 1
        most = 15 * count if case.family == DRAWN else count
        if seen[case.family] <= most and max(map(np.size, case.problem.values())) < 4000:
            cases.append(case)
    return oracle._replace(cases=lambda seed: cases)


SOME_MIL = sample(MIL, 8)
SOME_SVM = sample(SVM, 2)
# Bugs that need all the problems.
RARE = {"strict start", "no Step 0", "repeated rows dropped", "C at most 10"}


@pytest.mark.parametrize(
    ("bug", "stage", "hint"),
    [
        ("b pooled", "normal", "b pools"),
        ("a by bag", "normal", "a is the mean of the negative bags' means"),
        ("w reversed", "normal", "opposite sign"),
        ("no M", "normal", "it must be M (b - a)"),
        ("float32", "normal", ""),
        ("six digits", "normal", ""),
        ("sorted labels", "normal", ""),
        ("equal sizes", "normal", ""),
        ("no margin", "bias", "margin is missing"),
        ("formulations swapped", "bias", "have changed places"),
        ("formulation ignored", "bias", "that of Formulation 1"),
        ("maximum from 0", "bias", "starts from 0"),
        ("maximum from -1e9", "bias", ""),
        ("maximum from -2^53", "bias", ""),
        ("float32 key", "bias", ""),
        ("near ties", "bias", ""),
        ("small differences zeroed", "normal", "entries of 0"),
        ("beta from 0", "bias", ""),
        ("minimum", "bias", ""),
        ("no Step 0", "bias", ""),
        ("Step 0 with a tolerance", "bias", ""),
        ("ties merged", "bias", ""),
        ("strict start", "bias", ""),
        ("stops early", "bias", ""),
        ("short buffer", "bias", ""),
        ("kinks at beta", "bias", "kinks lie at -beta"),
        ("intercept", "bias", "intercept is -gamma"),
    ],
)
def test_a_bug_in_milkink_is_caught_and_named(bug, stage, hint):
    (failure,) = report(MIL if bug in RARE else SOME_MIL, ports.milkink, bug=bug).failure
    assert (failure["stage"], bool(failure["hint"])) == (stage, bool(hint)), failure
    assert hint in failure["hint"]


@pytest.mark.parametrize(
    ("bug", "hint"),
    [
        ("X* ignored", "ordinary SVM"),
        ("alpha capped at C", "ordinary SVM"),
        ("gamma inverted", "gamma is inverted"),
        ("C and gamma swapped", "C and gamma have changed places"),
        ("kernel parameters swapped", "two kernels have changed places"),
        ("b averaged over support vectors", "b is wrong"),
        ("no b", "b is wrong"),
        ("b reversed", "b is wrong"),
        ("sign", "convention"),
        ("fixed widths", ""),
        ("degree capped at 3", "the degree may be higher"),
        ("two columns of X*", "the first 2 of the columns"),
        ("repeated rows dropped", ""),
        ("contradictions dropped", ""),
        ("gives up on a rare class", ""),
        ("homogeneous poly", ""),
        ("degree ignored", ""),
        ("width halved", ""),
        *[
            (bug, "")
            for bug in ("alpha free", "beta free", "no balance of alpha", "no balance of delta")
        ],
        *[(bug, "") for bug in ("C left out of delta", "C divided by l", "labels")],
        *[(bug, "") for bug in ("gamma halved", "gamma ignored", "X for X*", "one kernel")],
        *[(bug, "") for bug in ("gamma at least 0.1", "C at most 10")],
    ],
)
def test_a_bug_in_svmplus_is_caught_and_named(bug, hint):
    pytest.importorskip("cvxopt")
    result = report(SVM if bug in RARE else SOME_SVM, ports.svmplus, only=is_small, bug=bug)
    (failure,) = result.failure
    assert result.verdict["failed"] >= 2
    assert (failure["stage"], bool(failure["hint"])) == ("decision values", bool(hint)), failure
    assert hint in failure["hint"]


WRONG_ALPHA = "its alpha is wrong|its alpha and beta are NOT optimal"
WRONG_B = "its alpha is right, but its b is wrong"
WRONG_SUM = r"its alpha is right, but the decision values are not K \(alpha y\) \+ b"


@pytest.mark.parametrize("lines", [ALL_LINES, ["decision", "alpha", "b"]])
@pytest.mark.parametrize(
    ("bug", "hint", "detail"),
    [
        ("X* ignored", "ordinary SVM", WRONG_ALPHA),
        ("alpha capped at C", "ordinary SVM", WRONG_ALPHA),
        ("gamma inverted", "gamma is inverted", WRONG_ALPHA),
        ("C and gamma swapped", "C and gamma have changed places", WRONG_ALPHA),
        ("kernel parameters swapped", "two kernels have changed places", WRONG_ALPHA),
        ("degree capped at 3", "the degree may be higher", WRONG_ALPHA),
        ("two columns of X*", "the first 2 of the columns", WRONG_ALPHA),
        ("b averaged over support vectors", "b is wrong", WRONG_B),
        ("no b", "b is wrong", WRONG_B),
        ("b reversed", "b is wrong", WRONG_B),
        ("sign", "the sign is opposite", WRONG_SUM),
        ("b subtracted", "^$", WRONG_SUM),
    ],
)
def test_the_hint_agrees_with_the_detail(bug, hint, detail, lines):
    pytest.importorskip("cvxopt")
    (failure,) = report(SOME_SVM, ports.svmplus, lines=lines, only=is_small, bug=bug).failure
    assert re.search(hint, failure["hint"]), failure
    assert re.search(detail, failure["detail"]), failure


@pytest.mark.parametrize(
    ("lines", "is_blamed"), [([], True), (["alpha"], True), (["b"], False), (["b", "beta"], False)]
)
def test_a_b_that_is_subtracted_is_blamed_only_if_it_is_not_shown(lines, is_blamed):
    """beta is malformed, so that the hint has to come from a second judgement."""
    pytest.importorskip("cvxopt")

    def function(**p):
        return ports.svmplus(**p, bug="b subtracted") | {"beta": []}

    (failure,) = report(SOME_SVM, function, lines=["decision", *lines], only=is_small).failure
    assert ("b is wrong" in failure["hint"]) is is_blamed


@pytest.mark.parametrize(
    ("oracle", "function", "options"),
    [
        (MIL, ports.milkink, {}),
        (MIL, ports.milkink, {"bug": "float32", "tol": 1e-5}),
        (MIL, ports.milkink, {"bug": "six digits", "tol": 1e-5}),
        (MIL, ports.milkink_by_brute_force, {"lines": ["w", "gamma", "alpha", "beta"]}),
        (SVM, ports.svmplus, {"lines": ALL_LINES}),
        (SVM, ports.svmplus_in_alpha_and_delta, {"lines": ALL_LINES}),
        (MADE, ports.svmplus, {"bug": "expanded distances", "lines": ALL_LINES}),
        (SVM, ports.svmplus_in_alpha_and_delta, {"tol": SVM.tol / 3}),
        (SVM, ports.svmplus_by_its_primal, {"tol": SVM.tol / 3}),
        (HARD, ports.svmplus, {"options": ports.TIGHT, "lines": ALL_LINES}),
    ],
)
def test_correct_ports_pass(oracle, function, options):
    pytest.importorskip("cvxopt")
    result = report(oracle, function, **options)
    assert result.verdict["passed"] == len(oracle.cases(0)), result.findings()


def test_expanded_distances_in_float32_fail_on_a_column_of_years():
    pytest.importorskip("cvxopt")
    bug = "expanded distances in float32"
    result = report(SVM, ports.svmplus, only=lambda case: "years" in case.family, bug=bug)
    assert result.verdict["summary"] == "6 failed"


@pytest.mark.parametrize("part", range(4))
def test_an_smo_at_the_usual_tolerance_passes_with_room(part):
    """Its path depends on rounding, so it gets more room than the third that we screened for."""
    cases = SVM.cases(0)[part::4]
    answers = [ports.svmplus_by_smo(**case.problem) for case in cases]
    for lines, tol in (ALL_LINES, SVM.tol), (["decision"], SVM.tol / 2):
        run = port.Run([{k: np.ravel(a[k]) for k in lines} for a in answers], None, "", 1)
        result = check.judged(SVM, cases, run, tol)
        assert result.verdict["passed"] == len(cases), result.findings()


@pytest.mark.parametrize(
    ("bug", "family"),
    [
        ("ten steps", "large C, small gamma"),
        ("ridge", "large C, small gamma"),
        ("float32 Gram", "large C, small gamma"),
        ("expanded distances in float32", "offset of 1e3"),
        ("expanded distances", "offset of 1e7"),
        ("small alphas dropped", "large features"),
        ("small alphas dropped", "tiny C"),
    ],
)
def test_each_hard_family_exposes_its_weakness(bug, family):
    pytest.importorskip("cvxopt")
    result = report(
        HARD, ports.svmplus, only=lambda case: case.family == family, bug=bug, options=ports.TIGHT
    )
    assert result.verdict["failed"] > 0


def test_the_tolerance_follows_tiny_decision_values():
    pytest.importorskip("cvxopt")

    def flat(**p):
        decision = ports.svmplus(**p, options=ports.TIGHT)["decision"]
        assert abs(decision).max() < 1e-3
        return {"decision": 0 * decision}

    assert report(HARD, flat, only=lambda case: case.family == "tiny C").verdict["passed"] == 0


@pytest.mark.parametrize(
    ("change", "lines", "expected"),
    [
        (
            lambda a: {"alpha": 0 * a["alpha"] - 1, "beta": 0 * a["beta"] - 1, "b": 999},
            ALL_LINES,
            "alpha >= 0",
        ),
        (lambda a: {"beta": a["beta"] - a["beta"].max() - 1}, ["decision", "beta"], "beta >= 0"),
        (lambda a: {"beta": a["beta"] + a["alpha"]}, ALL_LINES, "sum(alpha + beta - C) = 0"),
        (lambda a: {"alpha": 2 * a["alpha"]}, ["decision", "alpha"], "sum(alpha + beta - C) = 0"),
        (lambda a: {"b": 999}, ALL_LINES, "from its own alpha and b"),
        (lambda a: {"b": 999}, ["decision", "b"], "b = "),
        (lambda a: {"b_star": 999}, ALL_LINES, "b_star = "),
    ],
)
def test_right_decision_values_do_not_excuse_other_lines(change, lines, expected):
    pytest.importorskip("cvxopt")

    def function(**p):
        answer = ports.svmplus(**p)
        return answer | change(answer)

    result = report(
        SVM, function, lines=lines, only=lambda case: case.family == "one change at a time"
    )
    assert result.verdict["passed"] == 0
    assert expected in result.failure[0]["expected"]


def test_a_beta_that_is_feasible_must_be_optimal_too():
    pytest.importorskip("cvxopt")

    def function(**p):
        answer = ports.svmplus(**p)
        return answer | {"beta": np.sort(answer["beta"])}

    result = report(SVM, function, lines=ALL_LINES, only=is_small)
    assert result.verdict["failed"] > result.verdict["passed"]
    assert "a dual objective of" in result.failure[0]["expected"]


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        (lambda a: {"beta": -a["beta"]}, "kinks lie at -beta"),
        (lambda a: {"alpha": a["alpha"] - 1, "beta": a["beta"] - 1}, "margin is missing"),
        (lambda a: {"alpha": a["alpha"][:1]}, ""),
    ],
)
def test_kinks_that_are_shown_are_judged_before_the_bias(change, hint):
    def function(**p):
        answer = ports.milkink_by_brute_force(**p)
        return answer | change(answer)

    (failure,) = report(
        SOME_MIL, function, lines=["w", "gamma", "alpha", "beta"], only=is_small
    ).failure
    assert (failure["stage"], bool(failure["hint"])) == ("kinks", bool(hint))
    assert hint in failure["hint"]


def wrong_b(**p):
    answer = ports.svmplus_by_smo(**p)  # whose gap is far above tol, as in many right ports
    return answer | {"b": answer["b"] + 0.5, "decision": answer["decision"] + 0.5}


def wrong_prediction(**p):
    answer = ports.svmplus(**p)
    return answer | {"decision": answer["decision"] * 2}


@pytest.mark.parametrize(
    ("function", "lines", "said"),
    [
        (wrong_b, ALL_LINES, "its alpha is right, but its b is wrong"),
        (wrong_b, ALL_LINES[:2], "its alpha is right, but its b is wrong"),
        (wrong_prediction, ALL_LINES, "the decision values are not K (alpha y) + b"),
        (partial(ports.svmplus, bug="gamma halved"), ALL_LINES[:2], "its alpha is wrong"),
        (partial(ports.svmplus, bug="beta free"), ALL_LINES, "FAILS  beta >= 0"),
    ],
)
def test_the_part_of_an_answer_that_is_wrong_is_named(function, lines, said):
    pytest.importorskip("cvxopt")
    details = []
    for _, p in filter(lambda case: case.family == "one change at a time", SVM.cases(0)):
        answer = function(**p)
        fault = SVM.judge(p, {name: np.ravel(answer[name]) for name in lines}, SVM.tol)
        details += [fault.detail] if fault else []
    assert len(details) >= 5
    assert all(said in detail for detail in details), details
    assert all(("NOT optimal" in detail) == ("FAILS" in said) for detail in details)


def test_a_wrong_b_is_blamed_beside_an_alpha_of_few_digits():
    (failure,) = report(SOME_SVM, wrong_b, lines=ALL_LINES, only=is_small).failure
    assert "so b is wrong" in failure["hint"]


def test_the_b_that_is_offered_gives_the_right_values():
    p = next(case.problem for case in SVM.cases(0) if case.family == "one change at a time")
    answer = {name: np.ravel(value) for name, value in wrong_b(**p).items()}
    offered = float(re.search(r"b = (\S+) gives", SVM.judge(p, answer, SVM.tol).detail)[1])
    assert offered == pytest.approx(answer["b"].item() - 0.5, abs=0.01)


def from_zero_in_full(formulation, M, sizes, y, X):
    """All lines of a port that seeks each bag's largest score from 0."""
    answer = ports.milkink(formulation, M, sizes, y, X, bug="maximum from 0")
    bags = np.split(X @ answer["w"], sizes.cumsum()[:-1])
    tops = np.array([max(0, *bag) for bag in bags])
    negative = np.concatenate(bags)[np.repeat(y, sizes) < 0] if formulation == 1 else tops[y < 0]
    more = {"alpha": negative + 1, "beta": 1 - tops[y > 0], "decision": tops - answer["gamma"]}
    return answer | more


@pytest.mark.parametrize(
    "more", [["decision"], ["alpha"], ["beta", "decision"], ["alpha", "beta", "decision"]]
)
def test_no_hint_is_lost_because_a_port_says_more(more):
    result = report(SOME_MIL, from_zero_in_full, lines=["w", "gamma", *more], only=is_small)
    assert "starts from 0" in result.failure[0]["hint"]


@pytest.mark.parametrize("beta", [lambda a: -a["beta"] - 1, lambda a: a["beta"][1:]])
def test_no_hint_is_lost_to_an_optional_line_that_is_wrong_or_malformed(beta):
    pytest.importorskip("cvxopt")

    def function(**p):
        answer = ports.svmplus(**p, bug="gamma inverted")
        return answer | {"beta": beta(answer)}

    (failure,) = report(SOME_SVM, function, lines=ALL_LINES, only=is_small).failure
    assert "gamma is inverted" in failure["hint"]


@pytest.mark.parametrize(
    "options",
    [{"options": {"abstol": 1e-3}}, {"bug": "small alphas dropped", "options": ports.TIGHT}],
    ids=["a loose abstol", "a threshold for support vectors"],
)
def test_a_weakness_on_the_hard_set_is_not_taken_for_a_wrong_model(options):
    pytest.importorskip("cvxopt")
    (failure,) = report(HARD, ports.svmplus, only=is_small, **options).failure
    assert failure["hint"] == ""


@pytest.mark.parametrize("bug", ["gamma halved", "labels", "X for X*"])
def test_one_test_row_is_no_evidence_of_a_wrong_b(bug):
    pytest.importorskip("cvxopt")
    cases = [c._replace(problem=c.problem | {"X_test": c.problem["X"][:1]}) for c in MADE.cases(0)]
    result = report(SVM._replace(cases=lambda seed: cases), ports.svmplus, only=is_small, bug=bug)
    assert "b is wrong" not in result.failure[0]["hint"]


def test_an_expanded_dual_at_cvxopts_defaults_fails_and_is_not_taken_for_a_wrong_model():
    pytest.importorskip("cvxopt")
    (failure,) = report(SVM, ports.svmplus, options={}, lines=ALL_LINES).failure
    assert failure["hint"] == ""


@pytest.mark.parametrize(("error", "tol"), [(5e-14, 1e-13), (5e-8, 1e-7)])
def test_a_small_error_fails_unless_tol_allows_it(error, tol):
    def inexact(**p):
        answer = ports.milkink_by_brute_force(**p)
        return answer | {"gamma": answer["gamma"] * (1 + error)}

    (failure,) = report(SOME_MIL, inexact, only=is_small).failure
    assert ("gamma is off by" in failure["detail"], failure["hint"]) == (True, "")
    assert not report(SOME_MIL, inexact, only=is_small, tol=tol).failure


@pytest.mark.parametrize(("shift", "hint"), [(0.05, ""), (0.2, "the values are off by a constant")])
def test_an_error_that_an_early_stop_could_give_gets_no_hint_and_passes_a_looser_tol(shift, hint):
    pytest.importorskip("cvxopt")

    def early(**p):
        return {"decision": ports.svmplus(**p)["decision"] + shift}

    (failure,) = report(SOME_SVM, early, only=is_small).failure
    assert failure["hint"].partition(",")[0] == hint
    assert report(SOME_SVM, early, tol=0.9, only=is_small).verdict["verdict"] == "PASS"


def test_zeros_fail_at_a_tiny_c_and_pass_where_w_is_zero():
    def passes(p, decision):
        return not SVM.judge(p, {"decision": np.full(len(p["X_test"]), decision)}, SVM.tol)

    for _, p in filter(lambda case: case.family == "one change at a time", SVM.cases(0)):
        assert not passes(p | {"C": 1e-6}, 0)
        assert not passes(p | {"C": 1e-9}, 0)
        assert passes(p | {"X": 0 * p["X"], "X_star": 0 * p["X_star"]}, 1e-4)


def test_each_family_of_milkink_is_what_it_says():
    claims = {
        "ties": lambda alpha, t: set(alpha) & set(t),
        "repeated kinks": lambda alpha, t: len({*alpha}) + len({*t}) < len(alpha + t),
        "separable": lambda alpha, t: max(alpha) < min(t),
        "touching": lambda alpha, t: max(alpha) == min(t),
        "all-negative scores": lambda alpha, t: max(alpha + t) < 1,
        "all-positive scores": lambda alpha, t: min(alpha + t) > -1,
        "thousands of features": lambda alpha, t: max(alpha) > min(t),
    }
    for family, p in MIL.cases(0):
        if family in claims:
            bags, y = np.split(p["X"], p["sizes"].cumsum()[:-1]), p["y"] > 0
            w = [p["M"] * (b - a) for a, b in zip(*barycenters(bags, y), strict=True)]
            alpha, beta = kinks_6_7(bags, y, w, 1)
            assert claims[family](alpha, [-b for b in beta]), family


def test_the_svmplus_problems_vary_every_parameter_and_dimension():
    every = [case.problem for case in SVM.cases(0)]

    def values(name, side=None, kernel=None):
        """Those that are in use."""
        return {p[name] for p in every if side is None or p[f"kernel_{side}"] == kernel}

    assert len({(p["kernel_x"], p["kernel_xstar"]) for p in every}) == 9
    assert min(len(values("C")), len(values("gamma"))) > 50
    for side in ("x", "xstar"):
        assert values(f"degree_{side}", side, 1) >= {1, 2, 3, 4, 5}
        assert len(values(f"gamma_{side}", side, 2)) > 20
    for name in ("features", "features_star"):
        assert values(name) > {1, 2, 3, 4, 5}
        assert max(values(name)) > 20
    for name in ("y", "X_test"):
        lengths = {len(p[name]) for p in every}
        assert (min(lengths) < 5, len(lengths) > 10, max(lengths) > 100) == (True, True, True)
    shares = [np.mean(p["y"] > 0) for p in every]
    assert (min(shares) <= 0.02, max(shares) >= 0.98) == (True, True)


@pytest.mark.parametrize(
    ("oracle", "digest"), [(MIL, "ec02f0c24cfc"), (MADE, "fdd3b7096b1d"), (HARD, "df7dacd728cc")]
)
def test_the_problems_are_fixed_and_come_smallest_first(oracle, digest):
    """Answers that were computed elsewhere need --problems once this changes."""
    every = [case.problem for case in oracle.cases(0)]
    assert hashlib.sha256("".join(problems.text(every)).encode()).hexdigest()[:12] == digest
    assert 5 * every[0]["X"].size < every[-1]["X"].size
