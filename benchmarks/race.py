"""Time a port beside ours. An answer is checked before its time counts. This needs NumPy alone."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

import milkink
from benchmarks.report import Row, blas_threads
from benchmarks.timing import best_times
from conformance import check, milkink_cases, port, svmplus_cases, svmplus_judge
from conformance.oracles import Oracle
from conformance.problems import Case, Problem
from conformance.protocol import Record

_REPEATS = 3  # of each workload, on both sides; the best time counts
SIZES = {"milkink": (200, 2000, 20_000), "svmplus": (100, 400, 1600)}  # bags, and points
_THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")


class _Workload(NamedTuple):
    series: str
    size: int
    problem: Problem
    ours: Callable[[], object]


def _fit_milkink(p: Problem) -> milkink.MILKink:
    """From the arrays that the port gets, so that making the Bags counts."""
    model = milkink.MILKink(M=p["M"], formulation=p["formulation"])
    return model.fit(milkink_cases.bags(p), p["y"])


def _milkink_workloads() -> Iterator[_Workload]:
    for formulation, count in itertools.product((1, 2), SIZES["milkink"]):
        p = milkink_cases.gaussian(RandomState(0), count, largest=19, n=20, M=1e6)
        p["formulation"] = formulation
        yield _Workload(f"Formulation {formulation}", len(p["X"]), p, partial(_fit_milkink, p))


def _svmplus_problem(points: int, kernel: int) -> Problem:
    """Two Gaussians. X* is the slack with noise, and an idle column."""
    rng = RandomState(0)
    y = rng.permutation(np.where(np.arange(points) < points / 2, 1.0, -1.0))
    X = 0.6 * rng.normal(size=(points, 3)) + 0.35 * y[:, None] + 0.2
    slack = np.maximum(0, 1 - y * (X - 0.2).sum(axis=1))
    X_star = np.column_stack([slack + 0.3 * rng.rand(points), 0.5 * rng.normal(size=points)])
    return {
        "C": 0.7,
        "gamma": 2.5,
        "kernel_x": kernel,
        "degree_x": 2,
        "gamma_x": 0.45,
        "kernel_xstar": kernel,
        "degree_xstar": 3,
        "gamma_xstar": 1.3,
        "features": 3,
        "features_star": 2,
        "y": y,
        "X": X.round(2),
        "X_star": X_star.round(2),
        "X_test": (0.7 * rng.normal(size=(12, 3)) + 0.2).round(2),
    }


def _svmplus_workloads() -> Iterator[_Workload]:
    for kernel, points in itertools.product(("rbf", "linear"), SIZES["svmplus"]):
        p = _svmplus_problem(points, svmplus_cases.KERNELS.index(kernel))
        solver = "primal" if kernel == "linear" else "numpy"  # the fastest
        model = svmplus_judge.model(p).set_params(solver=solver)
        fit = partial(model.fit, p["X"], p["y"], X_star=p["X_star"])
        yield _Workload(f"{kernel} kernels, solver={solver}", points, p, fit)


def threads(run: port.Run) -> Row:
    """Both sides inherit the settings. What the port made of them shows in the cores it used."""
    settings = {name: os.environ[name] for name in _THREAD_SETTINGS if name in os.environ}
    ours = max(blas_threads().values(), default=None) or next(iter(settings.values()), None)
    return {
        "settings": " ".join(map("=".join, settings.items())) or "none",
        "our BLAS threads": ours or f"up to {os.cpu_count()}",
        "cores the port used": round(run.cores, 1),
    }


def _row(workload: _Workload, outcomes: list[str], answers: list[Record]) -> Row:
    """The worst outcome of the port's tries counts, and the best time."""
    outcome = min(outcomes, key=["failed", "unanswered", "skipped", "passed"].index)
    (ours,) = best_times([workload.ours], _REPEATS)
    theirs = min(answer["seconds"].item() for answer in answers) if outcome == "passed" else None
    return {
        "workload": workload.series,
        "size": workload.size,
        "answer": outcome,
        "ours": ours,
        "port": theirs,
        "port / ours": None if theirs is None else float(f"{theirs / ours:.3g}"),
    }


def race(oracle: Oracle, given: port.Port, tol: float) -> tuple[list[Row], Row, check.Report]:
    """Return a row for each workload, the threads, and the verdict on the port's answers."""
    workloads = list(_milkink_workloads() if oracle.name == "milkink" else _svmplus_workloads())
    workloads.sort(key=lambda w: w.size)
    cases = [Case(f"{w.series}, {w.size}", w.problem) for w in workloads for _ in range(_REPEATS)]
    oracle = oracle._replace(required=(*oracle.required, "seconds"), full_adds="")
    run = port.run(oracle, given, [case.problem for case in cases])
    report = check.judged(oracle, cases, run, tol)
    rows = []
    for i, workload in enumerate(workloads):
        tries = slice(i * _REPEATS, (i + 1) * _REPEATS)
        rows.append(_row(workload, report.outcomes[tries], run.answers[tries]))
    return sorted(rows, key=lambda row: row["workload"]), threads(run), report
