"""The oracle catches bugs of prediction, of size, of state and of special values."""

import itertools

import numpy as np
import pytest
from test_conformance_verdicts import MIL, SOME_MIL, SVM, is_small, report

import ports
from conformance import milkink_cases, svmplus_judge
from conformance.problems import LINES

LINES_WITH_DECISION = ["w", "gamma", "decision"]


def predicting(pool):
    def port(formulation, M, sizes, y, X):
        answer = ports.milkink(formulation, M, sizes, y, X)
        scores = np.split(X @ answer["w"] - answer["gamma"], sizes.cumsum()[:-1])
        return answer | {"decision": [pool(bag) for bag in scores]}

    return port


@pytest.mark.parametrize(
    ("pool", "hint"),
    [(np.mean, "mean scores"), (lambda bag: max(0, *bag), ""), (lambda bag: max(bag) > 0, "")],
)
def test_a_wrong_prediction_is_caught(pool, hint):
    (failure,) = report(
        SOME_MIL, predicting(pool), lines=LINES_WITH_DECISION, only=is_small
    ).failure
    assert (failure["stage"], bool(failure["hint"])) == ("decision", bool(hint))
    assert hint in failure["hint"]


@pytest.mark.parametrize(("lines", "untested"), [(None, ["prediction"]), (LINES_WITH_DECISION, [])])
def test_the_verdict_says_if_prediction_was_never_tested(lines, untested):
    verdict = report(SOME_MIL, predicting(np.max), lines=lines, only=is_small).verdict
    assert (verdict["verdict"], verdict["never tested"]) == ("PASS", untested)
    assert ("; never tested: prediction" in verdict["summary"]) is bool(untested)


def mean_of_chunk_means(p, chunk):
    def mean(rows):
        return np.mean([rows[i : i + chunk].mean(axis=0) for i in range(0, len(rows), chunk)], 0)

    bags = np.split(p["X"], p["sizes"].cumsum()[:-1])
    a = mean(np.vstack([bag for bag, label in zip(bags, p["y"], strict=True) if label < 0]))
    b = np.mean([mean(bag) for bag, label in zip(bags, p["y"], strict=True) if label > 0], axis=0)
    return ports.milkink(**without_width(p)) | {"w": p["M"] * (b - a)}


def without_width(p):
    return {name: value for name, value in p.items() if name != "features"}


def capped_bags(p, cap):
    bags = [bag[:cap] for bag in milkink_cases.bags(p)]
    return ports.milkink(**without_width(p) | {"X": np.vstack(bags), "sizes": [*map(len, bags)]})


def short_offsets(p, limit):
    return ports.milkink(**without_width(p) | {"X": p["X"][np.arange(len(p["X"])) % limit]})


@pytest.mark.parametrize(
    ("port", "size"),
    [(mean_of_chunk_means, 65_536), (capped_bags, 10_000), (short_offsets, 65_536)],
)
def test_a_bug_of_milkink_that_begins_at_a_size_is_caught(port, size):
    def failed(only):
        return report(MIL, lambda **p: port(p, size), only=only).verdict["failed"]

    assert failed(lambda case: len(case.problem["X"]) > size) > 0
    assert failed(lambda case: 1000 < len(case.problem["X"]) < 2000) == 0


def rank_50(K):
    values, vectors = np.linalg.eigh(K)
    return (vectors * values)[:, -50:] @ vectors[:, -50:].T


def blocks_of_256(K):
    block = np.arange(len(K)) // 256
    return K * (block[:, None] == block)


@pytest.mark.parametrize("spoil", [rank_50, blocks_of_256])
def test_a_k_star_that_is_cut_down_is_caught(spoil, monkeypatch):
    pytest.importorskip("cvxopt")
    (p,) = [case.problem for case in SVM.cases(0) if len(case.problem["y"]) > 256]
    kernel = ports.kernel

    def cut_down(A, B, *settings):
        K = kernel(A, B, *settings)
        return spoil(K) if A.shape == p["X_star"].shape else K

    monkeypatch.setattr(ports, "kernel", cut_down)
    assert svmplus_judge.error(p, ports.svmplus(**p)) > 3 * SVM.tol


def test_a_cap_on_the_support_vectors_is_caught():
    (p,) = [case.problem for case in SVM.cases(0) if len(case.problem["y"]) > 256]
    solution = svmplus_judge.reference(p).solution
    largest = solution.alpha * (solution.alpha >= np.sort(solution.alpha)[-200])
    K_test = ports.kernel(p["X_test"], p["X"], *ports.kernels_of(p)[0])
    assert svmplus_judge.error(p, {"decision": K_test @ (largest * p["y"]) + solution.b}) > SVM.tol


@pytest.mark.parametrize("batch", [256, 1000, 1024, 2048])
def test_a_last_partial_batch_of_test_rows_counts(batch):
    def port(**p):
        decision = svmplus_judge.reference(p).decision.copy()
        decision[len(decision) // batch * batch :] = 0
        return {"decision": decision}

    verdict = report(SVM, port, only=lambda case: len(case.problem["X_test"]) > batch).verdict
    assert verdict["failed"] > 0


@pytest.mark.parametrize("oracle", [MIL, SVM], ids=["milkink", "svmplus"])
def test_a_cache_whose_key_lacks_any_line_is_caught(oracle):
    """For each line, some problem follows one that differs in it alone, and whose answer fails."""

    def answer(p):
        if oracle is SVM:
            return {"decision": svmplus_judge.reference(p).decision}
        return {name: np.ravel(value) for name, value in ports.milkink(**without_width(p)).items()}

    caught = set()
    for (_, before), (_, p) in itertools.pairwise(oracle.cases(0)):
        changed = [name for name in p if not np.array_equal(p[name], before[name])]
        if len(changed) == 1 and oracle.judge(p, answer(before), 3 * oracle.tol):
            caught.update(changed)
    assert caught == set(LINES[oracle.name]) - {"features", "features_star"}


@pytest.mark.parametrize("names", [["X", "X_test"], ["X_star"]])
def test_dropping_constant_columns_is_caught(names):
    pytest.importorskip("cvxopt")

    def port(**p):
        varies = np.ptp(p[names[0]], axis=0) > 0
        return ports.svmplus(**p | {name: p[name][:, varies] for name in names})

    assert report(SVM, port, only=lambda case: "constant" in case.family).verdict["failed"] >= 2


@pytest.mark.parametrize(("theta", "verdict"), [(100, "FAIL"), (126, "PASS")])
def test_a_hidden_cap_of_100_c_is_caught(theta, verdict):
    pytest.importorskip("cvxopt")
    port = ports.svmplus_in_alpha_and_delta
    result = report(SVM, port, only=lambda case: "above 100 C" in case.family, theta=theta)
    assert result.verdict["verdict"] == verdict
