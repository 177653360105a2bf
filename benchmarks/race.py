"""Time a port beside ours. An answer is checked before its time counts. This needs NumPy alone."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from numpy.random import RandomState

import milkink
from benchmarks.report import blas_threads
from benchmarks.timing import Row, best_times
from conformance import check, milkink_cases, port, svmplus_cases, svmplus_judge
from conformance.kit import Case, Kit, Problem

_REPEATS = 3  # of each workload, on both sides; the best time counts
SIZES = {"milkink": (200, 2000, 20_000), "svmplus": (100, 400, 1600)}  # bags, and points
_THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")


class _Workload(NamedTuple):
    series: str
    size: int
    problem: Problem
    ours: Callable[[], object]


def _milkink_workloads() -> Iterator[_Workload]:
    for formulation, count in itertools.product((1, 2), SIZES["milkink"]):
        p = milkink_cases.gaussian(RandomState(0), count, largest=19, n=20, M=1e6)
        fit = partial(milkink.MILKink(formulation=formulation).fit, milkink_cases.bags(p), p["y"])
        yield _Workload(
            f"Formulation {formulation}", len(p["X"]), p | {"formulation": formulation}, fit
        )


def _svmplus_workloads() -> Iterator[_Workload]:
    for kernel, points in itertools.product(("rbf", "linear"), SIZES["svmplus"]):
        p = svmplus_cases.problem(0, points, (kernel, kernel), (0.7, 2.5))
        model = svmplus_judge.model(p)
        fit = partial(model.fit, p["X"], p["y"], X_star=p["X_star"])
        yield _Workload(f"{kernel} kernels, solver={model.solver}", points, p, fit)


def threads(run: port.Run) -> Row:
    """Both sides inherit the settings. What the port made of them shows in the cores it used."""
    settings = {name: os.environ[name] for name in _THREAD_SETTINGS if name in os.environ}
    ours = max(blas_threads().values(), default=None) or next(iter(settings.values()), None)
    return {
        "settings": " ".join(map("=".join, settings.items())) or "none",
        "our BLAS threads": ours or f"up to {os.cpu_count()}",
        "cores the port used": round(run.cores, 1),
    }


def race(kit: Kit, given: port.Port, tol: float) -> tuple[list[Row], Row, check.Report]:
    """Return a row for each workload, the threads, and the verdict on the port's answers."""
    workloads = list(_milkink_workloads() if kit.name == "milkink" else _svmplus_workloads())
    workloads.sort(key=lambda w: w.size)
    cases = [Case(f"{w.series}, {w.size}", w.problem) for w in workloads for _ in range(_REPEATS)]
    kit = kit.timed()
    run = port.run(kit, given, [case.problem for case in cases])
    report, rows = check.judged(kit, cases, run, tol), []
    for i, w in enumerate(workloads):
        tries = slice(i * _REPEATS, (i + 1) * _REPEATS)
        outcome = min(
            report.outcomes[tries], key=["failed", "unanswered", "skipped", "passed"].index
        )
        (ours,) = best_times([w.ours], _REPEATS)
        passed = outcome == "passed"
        theirs = min(a["seconds"].item() for a in run.answers[tries]) if passed else None
        rows.append(
            {"workload": w.series, "size": w.size, "answer": outcome, "ours": ours, "port": theirs}
            | {"port / ours": None if theirs is None else float(f"{theirs / ours:.3g}")}
        )
    return sorted(rows, key=lambda row: row["workload"]), threads(run), report
