"""The primal solver for linear SVM+ beside LIBLINEAR's plain SVM, on one thread each."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from functools import partial
from unittest import mock

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import svmplus
from benchmarks.timing import Array, Row, check, judge, peak_bytes, timed


def _classes(points: int) -> tuple[Array, Array, Array]:
    """Two Gaussians in 20 dimensions. X* is the true hinge loss and margin, each with noise."""
    rng = np.random.default_rng(0)
    y = np.resize([-1.0, 1.0], points)
    X = rng.normal(size=(points, 20)) + 0.25 * y[:, None]
    margin = y * X.sum(axis=1) / 20**0.5
    X_star = np.column_stack([np.maximum(0, 1 - margin), margin])
    return X, X_star + 0.1 * rng.normal(size=X_star.shape), y


def races(done: list[Row], sizes: tuple[int, ...] = (200_000, 1_000_000)) -> Iterator[Row]:
    """Time both whole fits. Each row is added to `done` too."""
    for points in sizes:
        X, X_star, y = _classes(points)
        ours = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", solver="primal")
        fit, peer = partial(ours.fit, X, y, X_star=X_star), LinearSVC(loss="hinge", random_state=0)
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            (_, seconds), (_, peer_seconds) = timed(fit), timed(partial(peer.fit, X, y))
            with mock.patch.object(np.linalg, "cholesky", wraps=np.linalg.cholesky) as steps:
                peak = peak_bytes(fit)  # `fit` certifies its result, or raises
        check(ours.score(X, y) > peer.score(X, y) - 0.05, "SVM+ does not separate the classes")
        done.append(
            {
                "points": points,
                "primal": seconds,
                "steps": steps.call_count,
                "us a point and step": round(1e6 * seconds / points / steps.call_count, 3),
                "bytes a point": round(peak / points),
                "LinearSVC": peer_seconds,
                "its passes": int(peer.n_iter_),
                "converged": bool(peer.n_iter_ < peer.max_iter),
            }
        )
        yield done[-1]


def _certified(X: Array, X_star: Array, y: Array) -> int:
    count = 0
    for C, gamma in itertools.product([1e-3, 0.1, 10, 1e3], repeat=2):
        with warnings.catch_warnings(), contextlib.suppress(svmplus.ConvergenceError):
            warnings.filterwarnings("ignore", ".*w = 0")
            count += svmplus.solve_linear(X, X_star, y, C=C, gamma=gamma).certificate.ok
    return count


def targets(done: list[Row], points: int = 5000) -> Iterator[Row]:
    for row in done:
        times = [row["LinearSVC"], row["primal"]]
        yield judge(
            f"LinearSVC / primal, {row['points']} points", times[0] / times[1], ">=", 2, times
        )
        yield judge(f"bytes a point, {row['points']} points", row["bytes a point"], "<=", 400, [])
    small, *_, large = (row["us a point and step"] for row in done)
    yield judge("time a point and step, large / small", large / small, "<=", 1.5, [])
    X, X_star, y = _classes(points)
    for name, features in {
        "informative": X_star,
        "noise": np.random.default_rng(1).normal(size=X_star.shape),
        "Nystroem": Nystroem(n_components=30, random_state=0).fit_transform(X_star),
    }.items():
        yield judge(f"certified of 16, {name} X*", _certified(X, features, y), ">=", 16, [])
