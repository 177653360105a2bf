"""The oracle passes correct ports, and catches planted bugs from the required lines alone."""

import functools
import hashlib
import inspect

import numpy as np
import pytest

import ports
import references as ref
from conformance import check, milkink_judge, port, svmplus_judge

MIL, SVM = milkink_judge.KIT, svmplus_judge.KIT
cases = functools.cache(lambda kit: kit.cases())


def report(kit, function, tol=None, lines=None, **options):
    parameters, answers = inspect.signature(function).parameters, []
    for case in cases(kit):
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        given = {k: v for k, v in case.problem.items() if takes_all or k in parameters}
        answer = function(**given, **options)
        answers.append({k: np.ravel(answer[k]).astype(float) for k in lines or kit.required})
    return check.judged(kit, cases(kit), port.Run(answers, None, "", 1), tol or kit.tol)


@pytest.mark.parametrize(
    ("bug", "stage", "hint"),
    [
        ("b pooled", "normal", "b pools"),
        ("a by bag", "normal", "a is the mean of the negative bags' means"),
        ("w reversed", "normal", "opposite sign"),
        ("no M", "normal", "right direction"),
        ("float32", "normal", "float32"),
        ("six digits", "normal", "%.17g"),
        ("sorted labels", "normal", ""),
        ("equal sizes", "normal", ""),
        ("no margin", "bias", "margin is missing"),
        ("formulations swapped", "bias", "other formulation"),
        ("formulation ignored", "bias", "other formulation"),
        ("maximum from 0", "bias", "starts from 0"),
        ("maximum from -1e9", "bias", ""),
        ("beta from 0", "bias", ""),
        ("minimum", "bias", ""),
        ("no Step 0", "bias", "Step 0"),
        ("ties merged", "bias", "equal kinks"),
        ("strict start", "bias", "equal kinks"),
        ("stops early", "bias", ""),
        ("short buffer", "bias", ""),
        ("kinks at beta", "bias", "kinks lie at -beta"),
        ("intercept", "bias", "intercept is -gamma"),
    ],
)
def test_a_bug_in_milkink_is_caught_and_named(bug, stage, hint):
    (failure,) = report(MIL, ports.milkink, bug=bug).failure
    assert (failure["stage"], bool(failure["hint"])) == (stage, bool(hint)), failure
    assert hint in failure["hint"]


@pytest.mark.parametrize(
    ("bug", "hint"),
    [
        ("X* ignored", "ordinary SVM"),
        ("gamma inverted", "gamma is inverted"),
        ("C and gamma swapped", "C and gamma have changed places"),
        ("kernel parameters swapped", "two kernels have changed places"),
        ("b averaged over support vectors", "b is wrong"),
        ("no b", "b is wrong"),
        ("b reversed", "b is wrong"),
        ("sign", "convention"),
        *[
            (bug, "")
            for bug in ("alpha free", "beta free", "no balance of alpha", "no balance of delta")
        ],
        *[
            (bug, "")
            for bug in ("alpha capped at C", "C left out of delta", "C divided by l", "labels")
        ],
        *[(bug, "") for bug in ("gamma halved", "gamma ignored", "X for X*", "one kernel")],
        *[(bug, "") for bug in ("homogeneous poly", "degree ignored", "width halved")],
    ],
)
def test_a_bug_in_svmplus_is_caught_and_named(bug, hint):
    pytest.importorskip("cvxopt")
    result = report(SVM, ports.svmplus, bug=bug)
    (failure,) = result.failure
    assert result.verdict["failed"] >= 5
    assert (failure["stage"], bool(failure["hint"])) == ("decision values", bool(hint)), failure
    assert hint in failure["hint"]


@pytest.mark.parametrize(
    ("kit", "function", "options"),
    [
        (MIL, ports.milkink, {}),
        (MIL, ports.milkink, {"bug": "float32", "tol": 1e-5}),
        (MIL, ports.milkink, {"bug": "six digits", "tol": 1e-5}),
        (MIL, ports.milkink_by_brute_force, {"lines": ["w", "gamma", "alpha", "beta"]}),
        (SVM, ports.svmplus, {"tol": 2e-3}),
        (SVM, ports.svmplus, {"gap": 1e-4, "lines": ["decision", "alpha", "beta"]}),
        (SVM, ports.svmplus_by_its_primal, {"tol": 2e-3}),
    ],
)
def test_correct_ports_pass(kit, function, options):
    pytest.importorskip("cvxopt")
    result = report(kit, function, **options)
    assert result.verdict["summary"] == f"{len(cases(kit))} passed", result.findings()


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
        return (answer := ports.milkink_by_brute_force(**p)) | change(answer)

    (failure,) = report(MIL, function, lines=["w", "gamma", "alpha", "beta"]).failure
    assert (failure["stage"], bool(failure["hint"])) == ("kinks", bool(hint))
    assert hint in failure["hint"]


@pytest.mark.parametrize(
    ("bug", "line"), [("beta free", "FAILS  beta >= 0"), ("no b", "are optimal")]
)
def test_alpha_and_beta_show_the_condition_that_fails(bug, line):
    pytest.importorskip("cvxopt")
    assert (
        line in report(SVM, ports.svmplus, bug=bug, lines=["decision", "alpha", "beta"]).findings()
    )


def test_an_early_stop_is_named_and_passes_with_a_looser_tol():
    def early(**p):
        return {"decision": 1.05 * ports.svmplus_by_its_primal(**p)["decision"]}

    assert "loosen --tol" in report(SVM, early).failure[0]["hint"]
    assert report(SVM, early, tol=0.06).verdict["verdict"] == "PASS"


def test_each_family_of_milkink_is_what_it_says():
    def holds(family, alpha, t):
        return {
            "ties": set(alpha) & set(t),
            "repeated kinks": len({*alpha}) + len({*t}) < len(alpha + t),
            "separable": max(alpha) < min(t),
            "touching": max(alpha) == min(t),
            "all-negative scores": max(alpha + t) < 1,
            "all-positive scores": min(alpha + t) > -1,
            "hundreds of kinks": len(alpha + t) >= 300,
        }.get(family, True)

    for family, p in cases(MIL):
        bags, y = np.split(p["X"], p["sizes"].cumsum()[:-1]), p["y"] > 0
        w = [p["M"] * (b - a) for a, b in zip(*ref.barycenters(bags, y), strict=True)]
        alpha, beta = ref.kinks_6_7(bags, y, w, 1)
        assert holds(family, alpha, [-b for b in beta]), family


@pytest.mark.parametrize(("kit", "digest"), [(MIL, "dd2d21668bd6"), (SVM, "b2711486c392")])
def test_the_problems_are_fixed_and_come_smallest_first(kit, digest):
    """Answers that were computed elsewhere stay valid only while this holds."""
    problems = [case.problem for case in cases(kit)]
    assert hashlib.sha256("".join(port.text(problems)).encode()).hexdigest()[:12] == digest
    assert problems[0]["X"].size <= 12 < 300 < problems[-1]["X"].size
