"""The dual solvers of SVM+ beside CVXOPT, on one thread each, as ratios within one run."""

from __future__ import annotations

import itertools
import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cvxopt
import numpy as np
from threadpoolctl import threadpool_limits

import svmplus
from benchmarks.timing import Array, Row, check, judge, peak_bytes, timed

# (C, gamma, gamma_x, gamma_xstar)
_REGIMES = [(1, 1, 0.1, 0.3), (10, 0.1, 0.1, 0.3), (100, 0.01, 0.001, 0.001), (1, 100, 0.1, 0.3)]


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


def _best(call: Callable[[], Any], repeats: int) -> tuple[Any, float]:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* would need about")
        results, seconds = zip(*(timed(call) for _ in range(repeats)), strict=True)
    return results[0], min(seconds)


def svmplus_speed(races: list[Row], sizes: tuple[int, ...] = (1200, 2400)) -> Iterator[Row]:
    """Time the solvers from ready Gram matrices. Each row is added to `races` too."""
    for points, regime in itertools.product(sizes, _REGIMES):
        (X, X_star, y), (C, gamma, gamma_x, gamma_xstar) = _noisy_classes(points), regime
        K, K_star = (
            svmplus.gram(X, X, gamma=gamma_x),
            svmplus.gram(X_star, X_star, gamma=gamma_xstar),
        )
        solve, repeats = (
            partial(svmplus.solve, K, K_star, y, C=C, gamma=gamma),
            1 if points > 2000 else 2,
        )
        certificates, seconds = {}, {}
        for name, call in {
            "numpy": partial(solve, solver="numpy"),
            "tol=1e-3": partial(solve, solver="numpy", tol=1e-3),
            "cvxpy": solve,
        }.items():
            solution, seconds[name] = _best(call, repeats)
            certificates[name] = solution.certificate
        # CVXOPT may stop at the gap that `solve` has to certify, though ours aim lower.
        optimum = certificates["numpy"].dual
        (alpha, beta), seconds["cvxopt"] = _best(
            partial(_cvxopt, K, K_star, y, C, gamma, 1e-6 * optimum), repeats
        )
        certificates["cvxopt"] = svmplus.certify(K, K_star, y, alpha, beta, C=C, gamma=gamma)
        row: Row = {"l and regime": f"{points}, {regime}"}
        for name, certificate in certificates.items():
            allowed = 1e-3 if name == "tol=1e-3" else 1e-5
            check(abs(certificate.dual / optimum - 1) < allowed, "the solvers disagree")
            row |= {name: seconds[name], f"{name} gap": float(f"{certificate.gap:.0e}")}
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
        peak, seconds = timed(partial(peak_bytes, fit))  # `fit` certifies its result, or raises
        yield {
            "l and regime": f"{points}, {regime}",
            "seconds": seconds,
            "peak GB": round(peak / 1e9, 2),
            "gap": float(f"{model.solutions_[0].certificate.gap:.0e}"),
        }
