"""The accuracy of SVM+ on Nystroem features as the points grow many, with and without theta."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator

from sklearn.datasets import make_classification
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC

import svmplus
from benchmarks.report import Array, Row

_TEST = slice(-5000, None)


def _features(A: Array, points: int) -> Array:
    width = 1 / (A.shape[1] * A[:points].var())
    mapped: Array = Nystroem(gamma=width, random_state=0).fit(A[:points]).transform(A)
    return mapped


def accuracies(sizes: tuple[int, ...] = (1000, 5000, 20_000)) -> Iterator[Row]:
    """X is half of the ten columns, and X* is all of them."""
    A, y = make_classification(
        25_000, n_features=10, n_informative=10, n_redundant=0, class_sep=2, random_state=0
    )
    for points in sizes:
        Z = _features(A[:, :5], points)
        Z_star = _features(A, points)
        svm = LinearSVC(loss="hinge", max_iter=100_000, random_state=0).fit(Z[:points], y[:points])
        row: Row = {"points": points, "LinearSVC": round(100 * svm.score(Z[_TEST], y[_TEST]), 1)}
        for theta in (2, 10, math.inf):
            model = svmplus.SVMPlus(theta=theta, kernel_x="linear", kernel_xstar="linear")
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "w = 0")  # the accuracy shows it
                model.fit(Z[:points], y[:points], X_star=Z_star[:points])
            row[f"theta = {theta}"] = round(100 * model.score(Z[_TEST], y[_TEST]), 1)
        yield row
