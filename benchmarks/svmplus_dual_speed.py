"""The dual solvers of SVM+ beside CVXOPT, on one thread each, as ratios within one run."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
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
_THETAS = (math.inf, 2)
_LEAST_GAINS = {100: 1.0, 200: 1.7, 400: 3.5, 1200: 8}  # CVXOPT's time over the default fit's
_TIMED_POINTS = 2000  # a problem is solved again until so many points have been timed


def _noisy_classes(
    points: int, columns: int = 10, idle: int = 2, seed: int = 0
) -> tuple[Array, Array, Array]:
    """Two Gaussians. X* is the noise across the boundary, and some idle columns."""
    rng = np.random.default_rng(seed)
    y = np.resize([-1.0, 1.0], points)
    noise = rng.normal(size=(points, columns))
    across = y * noise.sum(axis=1) / columns**0.5
    X_star = np.column_stack([across, rng.normal(size=(points, idle))])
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
    theta: float = math.inf

    def name(self, points: int) -> str:
        if self.data is _digits:
            return f"{points}, digits, C = {self.C}"
        return f"{points}, {self[1:-1]}"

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


def _cvxopt(K: Array, K_star: Array, y: Array, regime: _Regime, gap: float) -> list[Array]:
    """Solve the same dual to an absolute gap, as its expanded form has no useful relative one."""
    n, S, C = len(y), K_star / regime.gamma, regime.C
    q = -C * S.sum(axis=1)
    caps = n if regime.theta < math.inf else 0
    signs = [-1.0] * (2 * n) + [1.0] * caps  # -x <= 0, and then alpha <= theta C
    result = cvxopt.solvers.qp(
        cvxopt.matrix(np.block([[K * np.outer(y, y) + S, S], [S, S]])),
        cvxopt.matrix(np.concatenate([q - 1, q])),
        cvxopt.spmatrix(signs, range(len(signs)), [*range(2 * n), *range(caps)]),
        cvxopt.matrix(np.append(np.zeros(2 * n), np.full(caps, regime.theta * C))),
        cvxopt.matrix(np.array([np.append(y, np.zeros(n)), np.ones(2 * n)])),
        cvxopt.matrix([0.0, n * C]),
        options={"show_progress": False, "abstol": gap, "reltol": 0.0},
    )
    return np.split(np.ravel(result["x"]), 2)


def _best(call: Callable[[], Any], points: int) -> tuple[Any, float]:
    """The result and the time of the quickest run. The shorter they are, the more are made."""
    with threadpool_limits(1):
        runs = [timed(call) for _ in range(_TIMED_POINTS // points)]
    return min(runs, key=lambda run: run[1])


def _race(points: int, regime: _Regime) -> Row:
    """The default fit starts from X and X*, and the others from ready Gram matrices."""
    X, X_star, y = regime.data(points)
    model, fit_seconds = _best(partial(regime.model("auto").fit, X, y, X_star=X_star), points)
    certificates = {"default fit": model.solutions_[0].certificate}
    seconds = {"default fit": fit_seconds}

    K = svmplus.gram(X, X, gamma=model.gamma_x_)
    K_star = svmplus.gram(X_star, X_star, gamma=model.gamma_xstar_)
    costs: dict[str, Any] = {"C": regime.C, "gamma": regime.gamma, "theta": regime.theta}
    for solver in ["numpy", "cvxpy"] if points <= _MOST_FOR_CVXPY else ["numpy"]:
        solve = partial(svmplus.solve, K, K_star, y, **costs, solver=solver)
        solution, seconds[solver] = _best(solve, points)
        certificates[solver] = solution.certificate

    # CVXOPT may stop at the gap that `solve` has to certify, though ours aim lower.
    optimum = certificates["numpy"].dual
    peer = partial(_cvxopt, K, K_star, y, regime, 1e-6 * optimum)
    (alpha, beta), seconds["cvxopt"] = _best(peer, points)
    certificates["cvxopt"] = svmplus.certify(K, K_star, y, alpha, beta, **costs)

    row: Row = {"l and regime": regime.name(points), "points": points}
    row["theta"] = str(regime.theta)  # as JSON has no infinity
    for name in ("default fit", "numpy", "cvxpy", "cvxopt"):
        row[name] = row[f"{name} gap"] = None
    for name, certificate in certificates.items():
        check(abs(certificate.dual / optimum - 1) < 1e-5, "the solvers disagree")
        row[name] = seconds[name]
        row[f"{name} gap"] = float(f"{certificate.gap:.0e}")
    return row


def races(sizes: Iterable[int] = _LEAST_GAINS) -> Iterator[Row]:
    for points, theta, regime in itertools.product(sizes, _THETAS, _REGIMES):
        yield _race(points, regime._replace(theta=theta))


def _hands_over(points: int, regime: _Regime) -> bool:
    X, X_star, y = regime.data(points)
    with mock.patch("svmplus._working_set", wraps=svmplus._working_set) as working_set:
        regime.model("auto").fit(X, y, X_star=X_star)
    return working_set.called


def _in_the_plane(seed: int) -> _Regime:
    return _Regime(partial(_noisy_classes, columns=2, idle=0, seed=seed), C=10, gamma=1, theta=2)


def handovers(sizes: Iterable[int] = _LEAST_GAINS) -> Iterator[Row]:
    """At each size, the first draw in the plane on which pivoting hands over. It has no limit."""
    for points in sizes:
        seed = next(seed for seed in itertools.count() if _hands_over(points, _in_the_plane(seed)))
        row = _race(points, _in_the_plane(seed))
        gain = round(row["cvxopt"] / row["default fit"], 2)
        yield row | {"l and regime": f"{points}, plane, seed {seed}", "CVXOPT / default fit": gain}


def ratios(rows: list[Row]) -> Iterator[Row]:
    """CVXOPT's time over ours at each size and theta: the geometric mean, and the worst of six."""
    for (points, theta), group in itertools.groupby(rows, itemgetter("points", "theta")):
        regimes = list(group)
        summary: Row = {"points": points, "theta": theta}
        for name in ("numpy", "default fit"):
            gains = [row["cvxopt"] / row[name] for row in regimes]
            summary[f"{name}, typical"] = round(statistics.geometric_mean(gains), 2)
            summary[f"{name}, worst"] = round(min(gains), 2)
        yield summary


def limits(rows: list[Row]) -> Iterator[Row]:
    """The geometric mean over both thetas at each size, and the worst regime at the largest."""
    gains: dict[int, list[float]] = {}
    for row in rows:
        gains.setdefault(row["points"], []).append(row["cvxopt"] / row["default fit"])
    name = "CVXOPT / default fit"
    for points, of_this_size in gains.items():
        typical = statistics.geometric_mean(of_this_size)
        yield figure(f"{name}, {points} points", typical, ">=", _LEAST_GAINS[points])
    most = max(gains)
    yield figure(f"{name}, {most} points, worst", min(gains[most]), ">=", 2)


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
    peak = traced + max(copies, default=0)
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
