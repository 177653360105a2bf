"""Judge a port's run, and write the report."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from conformance import protocol
from conformance.faults import Fault, malformed
from conformance.hints import Evidence
from conformance.oracles import Oracle
from conformance.port import Run
from conformance.problems import Case

_OUTCOMES = ("passed", "failed", "skipped", "unanswered")
_WORST_FIRST = ("failed", "unanswered", "skipped", "passed")
_MOST_SHOWN = 4000  # characters of a problem
_MARGIN = 10  # characters for the name of each finding
_Row = dict[str, Any]


class _Result(NamedTuple):
    number: int
    case: Case
    outcome: str
    answer: protocol.Record
    fault: Fault | None = None

    @property
    def stage(self) -> str | None:
        return self.fault.stage if self.fault else None


class Report(NamedTuple):
    """Three tables. `failure` has a row for the first failing problem, if there is one."""

    outcomes: list[str]  # one per problem
    families: list[_Row]
    failure: list[_Row]
    verdict: _Row

    def findings(self) -> str:
        paragraphs = []
        for row in self.failure:
            paragraphs.append(f"The first failure is problem {row['problem']} ({row['family']}):")
            is_short = len(row["input"]) <= _MOST_SHOWN
            paragraphs.append(row["input"].strip() if is_short else "(--json writes it in full.)")
            keys = [key for key in ("stage", "expected", "got", "detail", "hint") if row[key]]
            paragraphs.append("\n".join(_finding(key, row[key]) for key in keys))
        if self.verdict["verdict"] != "PASS" and self.verdict["stderr"]:
            stderr = textwrap.indent(self.verdict["stderr"], "  ")
            paragraphs.append(f"Its standard error:\n{stderr}")
        paragraphs.append(f"{self.verdict['verdict']}: {self.verdict['summary']}")
        return "\n\n".join(paragraphs)


def _finding(name: str, text: str) -> str:
    return name.ljust(_MARGIN) + text.replace("\n", "\n" + " " * _MARGIN)


def _judged(
    oracle: Oracle, number: int, case: Case, answer: protocol.Record, tol: float
) -> _Result:
    with np.errstate(all="ignore"):
        fault = malformed(answer, oracle.required) or oracle.judge(case.problem, answer, tol)
    return _Result(number, case, "failed" if fault else "passed", answer, fault)


def _result(
    oracle: Oracle, number: int, case: Case, answer: protocol.Record | None, tol: float
) -> _Result:
    if answer is None:
        return _Result(number, case, "unanswered", {})
    if "skip" in answer:
        return _Result(number, case, "skipped", answer)
    return _judged(oracle, number, case, answer, tol)


def _worst_of_each(tries: list[_Result]) -> list[_Result]:
    """One result for each number, in their order."""
    worst: dict[int, _Result] = {}
    for result in sorted(tries, key=lambda result: _WORST_FIRST.index(result.outcome)):
        worst.setdefault(result.number, result)
    return [worst[number] for number in sorted(worst)]


def _families(results: list[_Result]) -> list[_Row]:
    counts = Counter((result.case.family, result.outcome) for result in results)
    return [
        {"family": family} | {outcome: counts[family, outcome] for outcome in _OUTCOMES}
        for family in sorted({result.case.family for result in results})
    ]


def _explained(oracle: Oracle, results: list[_Result], tol: float) -> str:
    """The hint for the first stage that has one. No cause explains a malformed answer."""
    answered = [result for result in results if result.outcome in ("passed", "failed")]
    stages = dict.fromkeys(result.fault.stage for result in answered if result.fault)
    if "answer" in stages:
        return ""
    for stage in stages:
        failed = [(r.case.problem, r.answer) for r in answered if r.stage == stage]
        others = [(r.case.problem, r.answer) for r in answered if r.stage != stage]
        with np.errstate(all="ignore"):
            hint = oracle.hint(Evidence(stage, failed, others, tol))
        if hint:
            return hint
    return ""


def _hint(oracle: Oracle, results: list[_Result], tol: float) -> str:
    """A fault in an optional line must not hide what the required lines show."""
    hint = _explained(oracle, results, tol)
    says_more = any(r.fault and r.answer.keys() & oracle.optional for r in results)
    if hint or not says_more:
        return hint
    required_alone = []
    for result in results:
        if result.fault:
            lines = {k: v for k, v in result.answer.items() if k not in oracle.optional}
            judged_again = _judged(oracle, result.number, result.case, lines, tol)
            result = judged_again._replace(answer=result.answer)  # as a hint may not belie a line
        required_alone.append(result)
    return _explained(oracle, required_alone, tol)


def _first_failure(results: list[_Result], hint: str) -> list[_Row]:
    failures = [(result, result.fault) for result in results if result.fault]
    if not failures:
        return []
    first, fault = failures[0]
    row = {
        "problem": first.number,
        "family": first.case.family,
        **fault._asdict(),
        "hint": hint,
        "input": "".join(protocol.written(first.number, first.case.problem)),
    }
    return [row]


def _never_tested(oracle: Oracle, results: list[_Result]) -> list[str]:
    """The options, and then the families, that occur in skipped problems alone; and prediction."""
    skipped = [result.case for result in results if result.outcome == "skipped"]
    judged = [result.case for result in results if result.outcome in ("passed", "failed")]

    def options(cases: list[Case]) -> set[str]:
        return {option for case in cases for option in oracle.options(case.problem)}

    families = {case.family for case in skipped} - {case.family for case in judged}
    untested = sorted(options(skipped) - options(judged)) + sorted(families)
    if not any(result.answer.keys() & {"decision", "decision_test"} for result in results):
        untested.append("prediction")
    return untested


def _largest(oracle: Oracle, results: list[_Result]) -> dict[str, int]:
    """The most of each dimension among the problems that passed."""
    largest: Counter[str] = Counter()
    for result in results:
        if result.outcome == "passed":
            largest |= Counter(oracle.dimensions(result.case.problem))
    return dict(largest)


def judged(
    oracle: Oracle,
    cases: list[Case],
    run: Run,
    tol: float,
    *,
    may_skip: bool = True,
    numbers: Sequence[int] = (),
) -> Report:
    """Cases that share one of the `numbers` are tries of one problem, of which the worst counts."""
    tries = zip_longest(numbers or range(1, len(cases) + 1), cases, run.answers)
    results = _worst_of_each([_result(oracle, *each, tol) for each in tries])
    outcomes = [result.outcome for result in results]
    totals = {outcome: outcomes.count(outcome) for outcome in _OUTCOMES}

    trouble = run.trouble
    if not trouble and totals["skipped"] == len(results):
        trouble = f"the port skipped every problem up to the last, problem {len(results)}"
    if not trouble and totals["skipped"] and not may_skip:
        trouble = f"--no-skips allows none, from problem {outcomes.index('skipped') + 1} on"
    never_tested = _never_tested(oracle, results)
    largest = _largest(oracle, results)
    passes = not trouble and not totals["failed"]

    summary = ", ".join(f"{n} {outcome}" for outcome, n in totals.items() if n)
    if trouble:
        summary += f"; {trouble}"
    if passes:
        summary += "; up to " + ", ".join(f"{n:,} {name}" for name, n in largest.items())
    if never_tested and totals["passed"]:
        summary += f"; never tested: {'; '.join(never_tested)}"
    if passes and oracle.unseen:
        summary += f"; the protocol cannot test {oracle.unseen}"
    if passes and oracle.full_adds:
        summary += f"; --full adds {oracle.full_adds}"
    verdict = {
        "verdict": "PASS" if passes else "FAIL",
        "summary": summary,
        **totals,
        "never tested": never_tested,
        "largest": largest,
        "tol": tol,
        "stderr": run.stderr,
    }
    failure = _first_failure(results, _hint(oracle, results, tol))
    return Report(outcomes, _families(results), failure, verdict)
