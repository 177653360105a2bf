"""For bench.py: time and memory beside the floor and other solvers, as ratios within one run."""

from __future__ import annotations

import itertools
import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import cvxopt
import numpy as np
import scipy.optimize
import scipy.sparse

import milkink
import svmplus
from bench_timing import Array, Row, best_times, check, check_fit, peak_bytes, verdict

# (C, gamma, gamma_x, gamma_xstar)
_REGIMES = [(1, 1, 0.1, 0.3), (10, 0.1, 0.1, 0.3), (100, 0.01, 0.001, 0.001), (1, 100, 0.1, 0.3)]


def judge(name: str, value: float, sense: str, target: float, seconds: list[float]) -> Row:
    """A figure beside its target. `seconds` are the two times, if the figure is their ratio."""
    return {
        "figure": name,
        "value": round(value, 2),
        "target": f"{sense} {target}",
        "verdict": verdict(value <= target if sense == "<=" else value >= target),
        "seconds": seconds,
    }


def _ratio(name: str, top: float, bottom: float, sense: str, target: float) -> Row:
    return judge(name, top / bottom, sense, target, [top, bottom])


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
        ("Bags", bags, 1, 1.4),
        ("Bags", bags, 2, 1.2),
        ("list", as_list, 1, 4),
        ("list", as_list, 2, 4),
    ]
    for name, given, formulation, target in cases:
        fit = partial(milkink.MILKink(formulation=formulation).fit, given, y)
        check_fit(fit(), X, sizes, y)
        seconds, floor = best_times([fit, lambda: (u @ X, X @ v)], 25)
        yield _ratio(
            f"fit / floor, {name}, Formulation {formulation}", seconds, floor, "<=", target
        )

    def memory(name: str, matrix: Array, given: Any) -> Row:
        fit = partial(milkink.MILKink().fit, given, y)
        check_fit(fit(), matrix, sizes, y)
        return judge(f"bytes an instance, {name}", peak_bytes(fit) / rows, "<=", 64, [])

    yield memory("list", X, as_list)
    for dtype in ("float64", "float32", "int16"):
        matrix = (100 * X).astype(dtype)
        yield memory(dtype, matrix, milkink.Bags(matrix, ids))
    with tempfile.TemporaryFile() as file:
        X.tofile(file)
        mapped = np.memmap(file, dtype=float, mode="r", shape=X.shape)
        yield memory("memory map", X, milkink.Bags(mapped, ids))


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
    scan, select = best_times(_methods(10 * rows)[2], 7)
    yield _ratio(f"scan / select, {10 * rows} kinks", scan, select, ">=", 1)
    alpha, beta, calls = _methods(rows // 100)
    lp = _lp(alpha, beta)
    check(milkink.certify(alpha, beta, lp().x[0], tol=1e-7), "the LP's bias is not optimal")
    (highs,) = best_times([lp], 3)
    for method, seconds in zip(("scan", "select"), best_times(calls, 100), strict=True):
        yield _ratio(f"HiGHS / {method}, {rows // 100} kinks", highs, seconds, ">=", 1000)


def _noisy_classes(points: int) -> tuple[Array, Array, Array]:
    """Two Gaussians in 10 dimensions. X* is the noise across the boundary, and two idle columns."""
    rng = np.random.default_rng(0)
    y = np.resize([-1.0, 1.0], points)
    noise = rng.normal(size=(points, 10))
    X_star = np.column_stack([y * noise.sum(axis=1) / 10**0.5, rng.normal(size=(points, 2))])
    return noise + 0.3 * y[:, None], X_star, y


def _cvxopt(K: Array, K_star: Array, y: Array, C: float, gamma: float, gap: float) -> list[Array]:
    """Solve the same dual to an absolute gap, as its expanded form has no useful relative one."""
    n, S = len(y), K_star / gamma
    q = -C * S.sum(axis=1)
    result = cvxopt.solvers.qp(
        cvxopt.matrix(np.block([[K * np.outer(y, y) + S, S], [S, S]])),
        cvxopt.matrix(np.concatenate([q - 1, q])),
        cvxopt.spmatrix(-1.0, range(2 * n), range(2 * n)),
        cvxopt.matrix(np.zeros(2 * n)),
        cvxopt.matrix(np.array([np.append(y, np.zeros(n)), np.ones(2 * n)])),
        cvxopt.matrix([0.0, n * C]),
        options={"show_progress": False, "abstol": gap, "reltol": 0.0},
    )
    return np.split(np.ravel(result["x"]), 2)


def svmplus_speed(races: list[Row], sizes: tuple[int, ...] = (1200, 2400)) -> Iterator[Row]:
    """Time the three solvers from ready Gram matrices. Each row is added to `races` too."""
    for points, regime in itertools.product(sizes, _REGIMES):
        (X, X_star, y), (C, gamma, gamma_x, gamma_xstar) = _noisy_classes(points), regime
        problem = (
            svmplus.gram(X, X, gamma=gamma_x),
            svmplus.gram(X_star, X_star, gamma=gamma_xstar),
            y,
        )
        ours = [
            partial(svmplus.solve, *problem, C=C, gamma=gamma, solver=s) for s in ("numpy", "cvxpy")
        ]
        certificates = [call().certificate for call in ours]
        optimum = certificates[0].dual
        # CVXOPT may stop at the gap that `solve` has to certify, though ours aim lower.
        peer = partial(_cvxopt, *problem, C, gamma, 1e-6 * optimum)
        alpha, beta = peer()
        certificates.append(svmplus.certify(*problem, alpha, beta, C=C, gamma=gamma))
        check(all(abs(c.dual / optimum - 1) < 1e-5 for c in certificates), "the solvers disagree")
        row: Row = {"l and regime": f"{points}, {regime}"}
        seconds = best_times([*ours, peer], 1 if points > 2000 else 3)
        for name, time, certificate in zip(
            ("numpy", "cvxpy", "cvxopt"), seconds, certificates, strict=True
        ):
            row |= {name: time, f"{name} gap": float(f"{certificate.gap:.0e}")}
        races.append(row)
        yield row


def svmplus_targets(races: list[Row]) -> Iterator[Row]:
    gains = [row["cvxopt"] / row["numpy"] for row in races]
    yield judge("CVXOPT / NumPy, geometric mean", statistics.geometric_mean(gains), ">=", 2, [])
    yield judge("NumPy / CVXOPT, worst regime", 1 / min(gains), "<=", 1.25, [])


def svmplus_large(points: int = 5000) -> Iterator[Row]:
    X, X_star, y = _noisy_classes(points)
    for regime in _REGIMES:
        C, gamma, gamma_x, gamma_xstar = regime
        model = svmplus.SVMPlus(
            C=C, gamma=gamma, gamma_x=gamma_x, gamma_xstar=gamma_xstar, solver="numpy"
        )
        fit = partial(model.fit, X, y, X_star=X_star)
        peak = peak_bytes(fit)  # `fit` certifies its result, or raises
        yield {
            "l and regime": f"{points}, {regime}",
            "seconds": best_times([fit], 1)[0],
            "peak GB": round(peak / 1e9, 2),
            "gap": float(f"{model.solutions_[0].certificate.gap:.0e}"),
        }
