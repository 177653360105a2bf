"""The dual solvers of SVM+ beside CVXOPT, on one thread each, as ratios within one run."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import cvxopt
import numpy as np
from threadpoolctl import threadpool_limits

import svmplus
from benchmarks.checks import check
from benchmarks.limits import figure
from benchmarks.report import Array, Row
from benchmarks.timing import peak_bytes, timed

_MOST_FOR_CVXPY = 1200  # points; twice as many take it minutes
_FEW = 200  # points, at which overheads decide and no limit is set


class _Regime(NamedTuple):
    C: float
    gamma: float
    gamma_x: float
    gamma_xstar: float


_REGIMES = [
    _Regime(1, 1, 0.1, 0.3),
    _Regime(10, 0.1, 0.1, 0.3),
    _Regime(100, 0.01, 0.001, 0.001),
    _Regime(1, 100, 0.1, 0.3),
]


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


def _best(call: Callable[[], Any], points: int) -> tuple[Any, float]:
    """The result and the time of one run, or of the best of five if they are short."""
    with threadpool_limits(1):
        runs = [timed(call) for _ in range(5 if points <= _FEW else 1)]
    return min(runs, key=lambda run: run[1])


def _race(points: int, regime: _Regime) -> Row:
    """The default fit starts from X and X*, and the others from ready Gram matrices."""
    X, X_star, y = _noisy_classes(points)
    K = svmplus.gram(X, X, gamma=regime.gamma_x)
    K_star = svmplus.gram(X_star, X_star, gamma=regime.gamma_xstar)
    solve = partial(svmplus.solve, K, K_star, y, C=regime.C, gamma=regime.gamma)
    model = svmplus.SVMPlus(**regime._asdict())
    calls: dict[str, Callable[[], svmplus.Solution]] = {
        "default fit": lambda: model.fit(X, y, X_star=X_star).solutions_[0],
        "numpy": partial(solve, solver="numpy"),
        "tol=1e-3": partial(solve, solver="numpy", tol=1e-3),
    }
    if points <= _MOST_FOR_CVXPY:
        calls["cvxpy"] = partial(solve, solver="cvxpy")
    certificates, seconds = {}, {}
    for name, call in calls.items():
        solution, seconds[name] = _best(call, points)
        certificates[name] = solution.certificate

    # CVXOPT may stop at the gap that `solve` has to certify, though ours aim lower.
    optimum = certificates["numpy"].dual
    peer = partial(_cvxopt, K, K_star, y, regime.C, regime.gamma, 1e-6 * optimum)
    (alpha, beta), seconds["cvxopt"] = _best(peer, points)
    certificates["cvxopt"] = svmplus.certify(
        K, K_star, y, alpha, beta, C=regime.C, gamma=regime.gamma
    )

    row: Row = {"l and regime": f"{points}, {tuple(regime)}", "points": points}
    for name in ("default fit", "numpy", "tol=1e-3", "cvxpy", "cvxopt"):
        row[name] = row[f"{name} gap"] = None
    for name, certificate in certificates.items():
        allowed = 1e-3 if name == "tol=1e-3" else 1e-5
        check(abs(certificate.dual / optimum - 1) < allowed, "the solvers disagree")
        row[name] = seconds[name]
        row[f"{name} gap"] = float(f"{certificate.gap:.0e}")
    return row


def races(sizes: tuple[int, ...] = (_FEW, 1200), largest: int = 2400) -> Iterator[Row]:
    """Race in every regime at each size, and at the largest only in the first, to save minutes."""
    for points in sizes:
        for regime in _REGIMES:
            yield _race(points, regime)
    yield _race(largest, _REGIMES[0])


def limits(rows: list[Row]) -> Iterator[Row]:
    rows = [row for row in rows if row["points"] > _FEW]
    gains = [row["cvxopt"] / row["numpy"] for row in rows]
    yield figure("CVXOPT / NumPy, geometric mean", statistics.geometric_mean(gains), ">=", 2)
    yield figure("NumPy / CVXOPT, worst regime", 1 / min(gains), "<=", 1.5)
    gains = [row["cvxopt"] / row["default fit"] for row in rows]
    yield figure("CVXOPT / default fit, geometric mean", statistics.geometric_mean(gains), ">=", 2)


def large(points: int = 5000) -> Iterator[Row]:
    X, X_star, y = _noisy_classes(points)
    model = svmplus.SVMPlus(**_REGIMES[0]._asdict(), solver="numpy")
    fit = partial(model.fit, X, y, X_star=X_star)
    peak, seconds = timed(partial(peak_bytes, fit))  # `fit` certifies its result, or raises
    yield {
        "l and regime": f"{points}, {tuple(_REGIMES[0])}",
        "seconds": seconds,
        "peak GB": round(peak / 1e9, 2),
        "gap": float(f"{model.solutions_[0].certificate.gap:.0e}"),
    }
