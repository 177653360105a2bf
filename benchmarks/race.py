"""Time a port beside ours. An answer is checked before its time counts. This needs NumPy alone."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

import milkink
from benchmarks.report import Row, blas_threads
from benchmarks.timing import best_times
from conformance import check, milkink_cases, milkink_new_bags, port, svmplus_judge, svmplus_theta
from conformance.oracles import Oracle
from conformance.problems import Case, Problem
from conformance.protocol import Record
from conformance.svmplus_cases import KERNELS

_REPEATS = 3  # of each workload, on both sides; the best time counts
SIZES = {"milkink": (200, 2000, 20_000), "svmplus": (100, 400, 1600)}  # bags, and points
_THETA = 2.0  # under --full
_LINEAR, _RBF = KERNELS.index("linear"), KERNELS.index("rbf")
_SVMPLUS: list[tuple[str, str, Problem]] = [  # a series, our solver, and how its problems differ
    ("linear kernels, solver=primal", "primal", {"kernel_x": _LINEAR, "kernel_xstar": _LINEAR}),
    ("rbf kernels, solver=numpy", "numpy", {}),
    ("rbf kernels, most beta above 0", "numpy", {"C": 5.0, "gamma_x": 4.0, "gamma_xstar": 1000.0}),
]
_THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")


class _Workload(NamedTuple):
    series: str
    problem: Problem
    solver: str = "auto"  # ours, for SVM+
    file: str = ""  # from which it came

    @property
    def size(self) -> int:
        return len(self.problem["X"])

    @property
    def case(self) -> Case:
        return Case(self.file or f"{self.series}, {self.size}", self.problem)


def _fit_milkink(p: Problem) -> milkink.MILKink:
    """From the arrays that the port gets, so that making the Bags counts."""
    model = milkink.MILKink(M=p["M"], formulation=p["formulation"])
    return model.fit(milkink_cases.bags(p), p["y"])


def _ours(algorithm: str, workload: _Workload) -> Callable[[], object]:
    p = workload.problem
    if algorithm == "milkink":
        return partial(_fit_milkink, p)
    model = svmplus_judge.model(p).set_params(solver=workload.solver)
    return partial(model.fit, p["X"], p["y"], X_star=p["X_star"])


def _milkink_workloads(full: bool) -> Iterator[_Workload]:
    for formulation, count in itertools.product((1, 2), SIZES["milkink"]):
        p = milkink_cases.gaussian(RandomState(0), count, largest=19, n=20, M=1e6)
        p["formulation"] = formulation
        if full:
            p = milkink_new_bags.with_test_bags(RandomState(0), p)
        yield _Workload(f"Formulation {formulation}", p)


def _svmplus_problem(points: int) -> Problem:
    """Two Gaussians. X* is the slack with noise, and an idle column."""
    rng = RandomState(0)
    y = rng.permutation(np.where(np.arange(points) < points / 2, 1.0, -1.0))
    X = 0.6 * rng.normal(size=(points, 3)) + 0.35 * y[:, None] + 0.2
    slack = np.maximum(0, 1 - y * (X - 0.2).sum(axis=1))
    X_star = np.column_stack([slack + 0.3 * rng.rand(points), 0.5 * rng.normal(size=points)])
    return {
        "C": 0.7,
        "gamma": 2.5,
        "kernel_x": _RBF,
        "degree_x": 2,
        "gamma_x": 0.45,
        "kernel_xstar": _RBF,
        "degree_xstar": 3,
        "gamma_xstar": 1.3,
        "features": 3,
        "features_star": 2,
        "y": y,
        "X": X.round(2),
        "X_star": X_star.round(2),
        "X_test": (0.7 * rng.normal(size=(12, 3)) + 0.2).round(2),
    }


def _svmplus_workloads(full: bool) -> Iterator[_Workload]:
    for (series, solver, changes), points in itertools.product(_SVMPLUS, SIZES["svmplus"]):
        p = _svmplus_problem(points) | changes
        yield _Workload(series, svmplus_theta.with_theta(p, _THETA) if full else p, solver)


def built_in(algorithm: str, full: bool) -> list[_Workload]:
    return list(_milkink_workloads(full) if algorithm == "milkink" else _svmplus_workloads(full))


def from_file(cases: list[Case]) -> list[_Workload]:
    return [_Workload(f"{file} #{i}", p, file=file) for i, (file, p) in enumerate(cases, 1)]


def plan(workloads: list[_Workload], timeout: float) -> str:
    """What is said before the port starts, as nothing more shows until it ends."""
    sizes = [w.size for w in workloads]
    count = "1 problem" if len(sizes) == 1 else f"{len(sizes)} problems"
    return (
        f"The port gets {count} of up to {max(sizes):,} rows, smallest first and {_REPEATS} times "
        f"each.\nIt has {timeout:g} s in all, which --timeout changes."
    )


def threads(run: port.Run) -> Row:
    """Both sides inherit the settings. What the port made of them shows in the cores it used."""
    settings = {name: os.environ[name] for name in _THREAD_SETTINGS if name in os.environ}
    ours = max(blas_threads().values(), default=None) or next(iter(settings.values()), None)
    return {
        "settings": " ".join(map("=".join, settings.items())) or "none",
        "our BLAS threads": ours or f"up to {os.cpu_count()}",
        "cores the port used": round(run.cores, 1),
    }


def _row(algorithm: str, workload: _Workload, outcome: str, answers: list[Record]) -> Row:
    """The best time of the port's tries counts."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "w = 0")
        (ours,) = best_times([_ours(algorithm, workload)], _REPEATS)
    theirs = min(answer["seconds"].item() for answer in answers) if outcome == "passed" else None
    return {
        "workload": workload.series,
        "size": workload.size,
        "answer": outcome,
        "ours": ours,
        "port": theirs,
        "port / ours": None if theirs is None else float(f"{theirs / ours:.3g}"),
    }


def race(
    oracle: Oracle, workloads: list[_Workload], given: port.Port, tol: float
) -> tuple[list[Row], Row, check.Report]:
    """Return a row for each workload, the threads, and the verdict on the port's answers."""
    numbered = dict(enumerate(workloads, 1))
    by_size = sorted(numbered, key=lambda n: numbered[n].size)  # a timeout costs only the largest
    numbers = [number for number in by_size for _ in range(_REPEATS)]
    cases = [numbered[number].case for number in numbers]
    oracle = oracle._replace(required=(*oracle.required, "seconds"), unseen="", full_adds="")
    run = port.run(oracle, given, [case.problem for case in cases], numbers)
    report = check.judged(oracle, cases, run, tol, numbers=numbers)
    rows = []
    for number, workload in numbered.items():
        answers = run.answers[numbers.index(number) :][:_REPEATS]
        rows.append(_row(oracle.name, workload, report.outcomes[number - 1], answers))
    return rows, threads(run), report
