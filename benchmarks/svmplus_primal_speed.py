"""The primal solver for linear SVM+ beside LIBLINEAR's plain SVM, on one thread each."""

from __future__ import annotations

import contextlib
import itertools
import math
import warnings
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from unittest import mock

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import svmplus
from benchmarks.checks import check
from benchmarks.limits import figure, ratio
from benchmarks.report import Array, Row
from benchmarks.timing import peak_bytes, timed


def _classes(points: int) -> tuple[Array, Array, Array]:
    """Two Gaussians in 20 dimensions. X* is the true hinge loss and margin, each with noise."""
    rng = np.random.default_rng(0)
    y = np.resize([-1.0, 1.0], points)
    X = rng.normal(size=(points, 20)) + 0.25 * y[:, None]
    margin = y * X.sum(axis=1) / 20**0.5
    X_star = np.column_stack([np.maximum(0, 1 - margin), margin])
    return X, X_star + 0.1 * rng.normal(size=X_star.shape), y


class _Fit(NamedTuple):
    seconds: float
    steps: int
    bytes_a_point: int
    accuracy: float


def _fit(X: Array, X_star: Array, y: Array, theta: float) -> _Fit:
    """`fit` certifies its result, or raises. Each step makes one Cholesky factorisation."""
    model = svmplus.SVMPlus(theta=theta, kernel_x="linear", kernel_xstar="linear", solver="primal")
    fit = partial(model.fit, X, y, X_star=X_star)
    with mock.patch.object(np.linalg, "cholesky", wraps=np.linalg.cholesky) as steps:
        peak, seconds = timed(partial(peak_bytes, fit))
    return _Fit(seconds, steps.call_count, round(peak / len(y)), model.score(X, y))


def races(sizes: tuple[int, ...] = (200_000, 1_000_000)) -> Iterator[Row]:
    """Time the whole fits."""
    for points in sizes:
        X, X_star, y = _classes(points)
        peer = LinearSVC(loss="hinge", random_state=0)
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            plain = _fit(X, X_star, y, math.inf)
            mixed = _fit(X, X_star, y, 2)
            _, peer_seconds = timed(partial(peer.fit, X, y))
        accuracy = min(plain.accuracy, mixed.accuracy)
        check(accuracy > peer.score(X, y) - 0.05, "SVM+ does not separate the classes")
        yield {
            "points": points,
            "primal": plain.seconds,
            "steps": plain.steps,
            "us a point and step": round(1e6 * plain.seconds / points / plain.steps, 3),
            "bytes a point": plain.bytes_a_point,
            "theta = 2": mixed.seconds,
            "its steps": mixed.steps,
            "its bytes": mixed.bytes_a_point,
            "LinearSVC": peer_seconds,
            "its passes": int(peer.n_iter_),
            "converged": bool(peer.n_iter_ < peer.max_iter),
        }


def _certified(X: Array, X_star: Array, y: Array) -> int:
    count = 0
    for C, gamma in itertools.product([1e-3, 0.1, 10, 1e3], repeat=2):
        with warnings.catch_warnings(), contextlib.suppress(svmplus.ConvergenceError):
            warnings.filterwarnings("ignore", "w = 0")
            count += svmplus.solve_linear(X, X_star, y, C=C, gamma=gamma).certificate.ok
    return count


def limits(rows: list[Row], points: int = 5000) -> Iterator[Row]:
    for row in rows:
        size = f"{row['points']} points"
        yield ratio(f"LinearSVC / primal, {size}", row["LinearSVC"], row["primal"], ">=", 1.2)
        yield figure(f"bytes a point, {size}", row["bytes a point"], "<=", 400)
    small, large = rows[0], rows[-1]
    growth = large["us a point and step"] / small["us a point and step"]
    yield figure("time a point and step, large / small", growth, "<=", 1.5)
    yield ratio("theta = 2 / infinity", large["theta = 2"], large["primal"], "<=", 2)
    yield figure("bytes a point, theta = 2", large["its bytes"], "<=", 500)
    X, X_star, y = _classes(points)
    for name, features in {
        "informative": X_star,
        "noise": np.random.default_rng(1).normal(size=X_star.shape),
        "Nystroem": Nystroem(n_components=30, random_state=0).fit_transform(X_star),
    }.items():
        yield figure(f"certified of 16, {name} X*", _certified(X, features, y), ">=", 16)
