"""MIL-kink's time and memory beside the floor and an LP solver, as ratios within one run."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.optimize
import scipy.sparse

import milkink
from benchmarks.checks import check, check_fit
from benchmarks.limits import figure, ratio
from benchmarks.report import Array, Row
from benchmarks.timing import best_times, peak_bytes


class _Files:
    """Bags on disk, one file each."""

    def __init__(self, folder: Path, bags: list[Array]) -> None:
        self.paths = [folder / f"{i}.npy" for i in range(len(bags))]
        for path, bag in zip(self.paths, bags, strict=True):
            np.save(path, bag)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, i: int) -> Any:
        return np.load(self.paths[i])


def _fits(rows: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    ids = np.sort(rng.integers(rows // 10, size=rows))
    sizes = np.unique(ids, return_counts=True)[1]
    y = rng.random(len(sizes)) < 0.5
    X = rng.normal(size=(rows, 100))
    X[:, 0] += 0.5 * np.repeat(y, sizes)
    bags, as_list = milkink.Bags(X, ids), [b.copy() for b in np.split(X, np.cumsum(sizes)[:-1])]
    u, v = rng.normal(size=rows), rng.normal(size=100)
    cases = [
        ("Bags", bags, 1, 2),
        ("Bags", bags, 2, 1.7),
        ("list", as_list, 1, 7),
        ("list", as_list, 2, 7),
    ]
    for name, given, formulation, limit in cases:
        fit = partial(milkink.MILKink(formulation=formulation).fit, given, y)
        check_fit(fit(), X, sizes, y)
        seconds, floor = best_times([fit, lambda: (u @ X, X @ v)], 15)
        yield ratio(f"fit / floor, {name}, Formulation {formulation}", seconds, floor, "<=", limit)

    def memory(name: str, matrix: Array, given: Any) -> Row:
        fit = partial(milkink.MILKink().fit, given, y)
        check_fit(fit(), matrix, sizes, y)
        return figure(f"bytes an instance, {name}", peak_bytes(fit) / rows, "<=", 64)

    yield memory("list", X, as_list)
    for dtype in ("float64", "float32", "int16"):
        matrix = (100 * X).astype(dtype)
        yield memory(dtype, matrix, milkink.Bags(matrix, ids))
    with tempfile.TemporaryFile() as file:
        X.tofile(file)
        mapped = np.memmap(file, dtype=float, mode="r", shape=X.shape)
        yield memory("memory map", X, milkink.Bags(mapped, ids))
    with tempfile.TemporaryDirectory() as folder:
        large = np.array_split(X, rows // 250)
        y = np.arange(len(large)) % 2 == 0
        sizes = np.array(list(map(len, large)))
        yield memory("a file per bag", X, _Files(Path(folder), large))


def _sparse_list(count: int) -> Row:
    """Bags of 8 rows, with 30 of 66,000 columns filled in each, as the standard text sets have."""
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(8 * count), 30)
    X = scipy.sparse.csr_array(
        (rng.random(len(rows)), (rows, rng.integers(66_000, size=len(rows))))
    )
    ids = np.arange(8 * count) // 8
    bags = list(milkink.Bags(X, ids))
    y = np.arange(count) % 2 == 0

    def as_list() -> milkink.MILKink:
        return milkink.MILKink().fit(bags, y)

    def stacked() -> milkink.MILKink:
        return milkink.MILKink().fit(milkink.Bags(scipy.sparse.vstack(bags), ids), y)

    check(np.allclose(as_list().coef_, stacked().coef_), "a list gives another normal")
    listed_seconds, stacked_seconds = best_times([as_list, stacked], 15)
    return ratio("sparse list / stacked first", listed_seconds, stacked_seconds, "<=", 2)


def _lp(alpha: Array, beta: Array) -> partial[Any]:
    """The paper's LP in (gamma, xi, zeta), built and ready for HiGHS."""
    N = len(alpha) + len(beta)
    signs = np.repeat([-1.0, 1.0], [len(alpha), len(beta)])[:, None]
    return partial(
        scipy.optimize.linprog,
        np.append(0, np.ones(N)),
        A_ub=scipy.sparse.hstack([signs, -scipy.sparse.identity(N)], format="csr"),
        b_ub=-np.concatenate([alpha, beta]),
        bounds=[(None, None)] + [(0, None)] * N,
        method="highs",
    )


def _methods(kinks: int) -> tuple[Array, Array, list[Any]]:
    alpha, beta = np.random.default_rng(0).normal(size=(2, kinks // 2))
    calls = [partial(milkink.solve, alpha, beta, method=method) for method in ("scan", "select")]
    check(all(milkink.certify(alpha, beta, call().gamma) for call in calls), f"{kinks} kinks")
    return alpha, beta, calls


def milkink_speed(rows: int = 10**6) -> Iterator[Row]:
    yield from _fits(rows)
    yield _sparse_list(rows // 2500)
    scan, select = best_times(_methods(10 * rows)[2], 7)
    yield ratio(f"scan / select, {10 * rows} kinks", scan, select, ">=", 1)
    alpha, beta, calls = _methods(rows // 100)
    lp = _lp(alpha, beta)
    check(milkink.certify(alpha, beta, lp().x[0], tol=1e-7), "the LP's bias is not optimal")
    (highs,) = best_times([lp], 3)
    for method, seconds in zip(("scan", "select"), best_times(calls, 100), strict=True):
        yield ratio(f"HiGHS / {method}, {rows // 100} kinks", highs, seconds, ">=", 1000)
