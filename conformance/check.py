"""Judge a port's run, and write the report."""

from __future__ import annotations

import textwrap
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from conformance import protocol
from conformance.kit import Case, Fault, Kit, Problem
from conformance.port import Run

_OUTCOMES = ("passed", "failed", "skipped", "unanswered")
_MOST_SHOWN = 4000  # characters of a problem
_Pair = tuple[Problem, protocol.Record]


class _Failure(NamedTuple):
    number: int
    case: Case
    answer: protocol.Record
    fault: Fault


class Report(NamedTuple):
    """Three tables. `failure` has a row for the smallest failing problem, if there is one."""

    outcomes: list[str]  # one per problem
    families: list[dict[str, Any]]
    failure: list[dict[str, Any]]
    verdict: dict[str, Any]

    def findings(self) -> str:
        lines = []
        for row in self.failure:
            lines += [f"The smallest failure is problem {row['problem']} ({row['family']}):", ""]
            small = len(row["input"]) <= _MOST_SHOWN
            lines += [row["input"] if small else "(It is long: --json writes it.)\n"]
            for key in ("stage", "expected", "got", "detail", "hint"):
                lines += [f"{key:<10}" + row[key].replace("\n", "\n" + " " * 10)] * bool(row[key])
            lines += [""]
        if self.verdict["verdict"] != "PASS" and self.verdict["stderr"]:
            lines += [
                "The end of its standard error:",
                textwrap.indent(self.verdict["stderr"], "  "),
                "",
            ]
        return "\n".join([*lines, f"{self.verdict['verdict']}: {self.verdict['summary']}"])


def _hint(kit: Kit, failures: list[_Failure], passes: list[_Pair], tol: float) -> str:
    """The first cause that explains every failure at the stage of the first."""
    stage = failures[0].fault.stage
    alike = [(f.case.problem, f.answer) for f in failures if f.fault.stage == stage]
    with np.errstate(all="ignore"):
        for hint in kit.hints:
            pairs = alike + passes if hint.passes_too else alike
            if hint.stage == stage and all(hint.fits(*pair, tol) for pair in pairs):
                return hint.text
    return ""


def judged(kit: Kit, cases: list[Case], run: Run, tol: float) -> Report:
    outcomes, failures, passes = ["unanswered"] * len(cases), [], []
    for i, (case, answer) in enumerate(zip(cases, run.answers, strict=False)):
        if "skip" in answer:
            outcomes[i] = "skipped"
        elif fault := kit.fault(case.problem, answer, tol):
            outcomes[i] = "failed"
            failures.append(_Failure(i + 1, case, answer, fault))
        else:
            outcomes[i] = "passed"
            passes.append((case.problem, answer))
    counts = Counter(zip((case.family for case in cases), outcomes, strict=True))
    families = [
        {"family": family} | {outcome: counts[family, outcome] for outcome in _OUTCOMES}
        for family in sorted({case.family for case in cases})
    ]
    smallest = [
        {"problem": f.number, "family": f.case.family, **f.fault._asdict()}
        | {
            "hint": _hint(kit, failures, passes, tol),
            "input": "".join(protocol.written(f.number, f.case.problem)),
        }
        for f in failures[:1]
    ]
    totals = {outcome: outcomes.count(outcome) for outcome in _OUTCOMES}
    summary = ", ".join(f"{n} {outcome}" for outcome, n in totals.items() if n)
    trouble = run.trouble
    if totals["skipped"] == len(cases):
        trouble = trouble or f"the port skipped every problem up to the last, problem {len(cases)}"
    verdict = {
        "verdict": "FAIL" if trouble or failures else "PASS",
        "summary": f"{summary}; {trouble}" if trouble else summary,
        **totals,
        "tol": tol,
        "stderr": run.stderr,
    }
    return Report(outcomes, families, smallest, verdict)
