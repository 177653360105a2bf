"""The dual solvers of SVM+ beside CVXOPT, on one thread each, as ratios within one run."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import cvxopt
import numpy as np
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

import svmplus
from benchmarks.checks import check
from benchmarks.limits import figure
from benchmarks.report import Array, Row
from benchmarks.timing import peak_bytes, timed

_MOST_FOR_CVXPY = 400  # points; at 1,200 it would take most of the command's time
_FEW = 400  # points, up to which overheads decide and no limit is set


def _noisy_classes(points: int) -> tuple[Array, Array, Array]:
    """Two Gaussians in 10 dimensions. X* is the noise across the boundary, and two idle columns."""
    rng = np.random.default_rng(0)
    y = np.resize([-1.0, 1.0], points)
    noise = rng.normal(size=(points, 10))
    X_star = np.column_stack([y * noise.sum(axis=1) / 10**0.5, rng.normal(size=(points, 2))])
    return noise + 0.3 * y[:, None], X_star, y


def _digits(points: int) -> tuple[Array, Array, Array]:
    """Is the digit above 4? X is the top half of its image, and X* the bottom half."""
    images, digits = load_digits(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(digits))[:points]
    return images[rows, :32], images[rows, 32:], np.where(digits[rows] > 4, 1.0, -1.0)


class _Regime(NamedTuple):
    data: Callable[[int], tuple[Array, Array, Array]]
    C: float
    gamma: float
    gamma_x: float | str = "scale"
    gamma_xstar: float | str = "scale"

    def name(self, points: int) -> str:
        if self.data is _digits:
            return f"{points}, digits, C = {self.C}"
        return f"{points}, {self[1:]}"

    def model(self, solver: str) -> svmplus.SVMPlus:
        settings = dict(zip(self._fields[1:], self[1:], strict=True))
        return svmplus.SVMPlus(solver=solver).set_params(**settings)


_REGIMES = [
    _Regime(_noisy_classes, 1, 1, 0.1, 0.3),
    _Regime(_noisy_classes, 10, 0.1, 0.1, 0.3),
    _Regime(_noisy_classes, 100, 0.01, 0.001, 0.001),
    _Regime(_noisy_classes, 1, 100, 0.1, 0.3),
    _Regime(_digits, 1, 1),
    _Regime(_digits, 100, 1),
]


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
    """The result and the time of one run, or of the best of three if they are short."""
    with threadpool_limits(1):
        runs = [timed(call) for _ in range(3 if points <= _FEW else 1)]
    return min(runs, key=lambda run: run[1])


def _race(points: int, regime: _Regime) -> Row:
    """The default fit starts from X and X*, and the others from ready Gram matrices."""
    X, X_star, y = regime.data(points)
    model, fit_seconds = _best(partial(regime.model("auto").fit, X, y, X_star=X_star), points)
    certificates = {"default fit": model.solutions_[0].certificate}
    seconds = {"default fit": fit_seconds}

    K = svmplus.gram(X, X, gamma=model.gamma_x_)
    K_star = svmplus.gram(X_star, X_star, gamma=model.gamma_xstar_)
    solve = partial(svmplus.solve, K, K_star, y, C=regime.C, gamma=regime.gamma)
    calls = {
        "numpy": partial(solve, solver="numpy"),
        "tol=1e-3": partial(solve, solver="numpy", tol=1e-3),
    }
    if points <= _MOST_FOR_CVXPY:
        calls["cvxpy"] = partial(solve, solver="cvxpy")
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

    row: Row = {"l and regime": regime.name(points), "points": points}
    for name in ("default fit", "numpy", "tol=1e-3", "cvxpy", "cvxopt"):
        row[name] = row[f"{name} gap"] = None
    for name, certificate in certificates.items():
        allowed = 1e-3 if name == "tol=1e-3" else 1e-5
        check(abs(certificate.dual / optimum - 1) < allowed, "the solvers disagree")
        row[name] = seconds[name]
        row[f"{name} gap"] = float(f"{certificate.gap:.0e}")
    return row


def races(sizes: tuple[int, ...] = (100, 200, 400, 1200)) -> Iterator[Row]:
    for points in sizes:
        for regime in _REGIMES:
            yield _race(points, regime)


def ratios(rows: list[Row]) -> Iterator[Row]:
    """CVXOPT's time over ours at each size: the geometric mean of the regimes, and the worst."""
    for points in sorted({row["points"] for row in rows}):
        summary: Row = {"points": points}
        for name in ("numpy", "default fit"):
            gains = [row["cvxopt"] / row[name] for row in rows if row["points"] == points]
            summary[f"{name}, typical"] = round(statistics.geometric_mean(gains), 2)
            summary[f"{name}, worst"] = round(min(gains), 2)
        yield summary


def limits(rows: list[Row]) -> Iterator[Row]:
    rows = [row for row in rows if row["points"] > _FEW]
    gains = [row["cvxopt"] / row["numpy"] for row in rows]
    yield figure("CVXOPT / NumPy, geometric mean", statistics.geometric_mean(gains), ">=", 2)
    yield figure("NumPy / CVXOPT, worst regime", 1 / min(gains), "<=", 1.5)
    gains = [row["cvxopt"] / row["default fit"] for row in rows]
    yield figure("CVXOPT / default fit, geometric mean", statistics.geometric_mean(gains), ">=", 2)


def _large(points: int, regime: _Regime) -> Row:
    """tracemalloc misses LAPACK's own copy of the largest matrix factorised, so that is added."""
    X, X_star, y = regime.data(points)
    model = regime.model("numpy")
    fit = partial(model.fit, X, y, X_star=X_star)  # which certifies its result, or raises
    cholesky = np.linalg.cholesky
    copies = []

    def counted(H: Array) -> Array:
        copies.append(H.nbytes)
        return cholesky(H)

    with mock.patch.object(np.linalg, "cholesky", counted):
        traced, seconds = timed(partial(peak_bytes, fit))
    peak = traced + max(copies)
    return {
        "l and regime": regime.name(points),
        "seconds": seconds,
        "peak GB": round(peak / 1e9, 2),
        "bytes a pair": round(peak / points**2),
        "gap": float(f"{model.solutions_[0].certificate.gap:.0e}"),
    }


def large(points: int = 5000, images: int = 1797) -> Iterator[Row]:
    yield _large(points, _REGIMES[0])
    for regime in _REGIMES[-2:]:
        yield _large(images, regime)
