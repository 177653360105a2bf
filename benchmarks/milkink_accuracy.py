"""How often MIL-kink is right, as in the paper and with a tuned normal, beside a baseline."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import milkink
from benchmarks.datasets import DataSet
from benchmarks.report import Array, Row
from benchmarks.timing import timed

_INNER_FOLDS = 5
_Folds = list[tuple[DataSet, DataSet]]  # the training and the test part of each


def whitened(bags: Any, y: Array, shrink: float, diagonal: bool) -> Array:
    """w = (S + shrink D)^-1 M (b - a). This is the recipe of docs/milkink.md."""
    sparse = scipy.sparse.issparse(bags[0])
    X: Any = scipy.sparse.vstack([*bags], format="csr") if sparse else np.vstack([*bags])
    mean = np.ravel(X.mean(axis=0))
    squares = X.power(2) if sparse else X**2
    variance = np.ravel(squares.mean(axis=0)) - mean**2
    varies = variance > 1e-9 * mean**2
    X, mean, variance = X[:, varies], mean[varies], variance[varies]
    D = shrink * (variance if diagonal else variance.sum() / len(varies))
    shape = len(mean), len(mean)
    S = LinearOperator(shape, lambda v: (X @ v - mean @ v) @ X / X.shape[0] + D * v)
    w: Array = milkink.barycenter_normal(bags, y) * varies
    w[varies], _ = cg(S, w[varies], M=scipy.sparse.diags(1 / (variance + D)))
    return w


_NORMALS = [milkink.barycenter_normal] + [
    partial(whitened, shrink=shrink, diagonal=diagonal)
    for diagonal, shrink in itertools.product((False, True), (100, 10, 1))
]


def _correct(model: milkink.MILKink, data: DataSet) -> int:
    return round(model.score(data.bags, data.y) * len(data.y))


def tuned(data: DataSet) -> milkink.MILKink:
    """Choose the normal and the formulation on `data` alone. Of equals, the first wins."""
    wins = np.zeros((len(_NORMALS), 2))
    for (train, test), i in itertools.product(data.folds(_INNER_FOLDS), range(len(_NORMALS))):
        with contextlib.suppress(ValueError):  # an inner fold without a class or a direction
            w = _NORMALS[i](train.bags, train.y)
            for f in (1, 2):
                model = milkink.MILKink(formulation=f, normal=w).fit(train.bags, train.y)
                wins[i, f - 1] += _correct(model, test)
    i, f = divmod(int(wins.argmax()), 2)
    return milkink.MILKink(formulation=f + 1, normal=_NORMALS[i]).fit(data.bags, data.y)


def _tuned_figures(folds: _Folds) -> Row:
    correct = 0
    seconds = []
    for train, test in folds:
        model, elapsed = timed(partial(tuned, train))
        seconds.append(elapsed)
        correct += _correct(model, test)
    return {
        "tuned %": round(100 * correct / sum(len(test.y) for _, test in folds), 1),
        "tuned ms": round(1000 * float(np.median(seconds))),
    }


def _bag_means(bags: milkink.Bags) -> Any:
    means = np.vstack([np.ravel(bag.mean(axis=0)) for bag in bags])
    return scipy.sparse.csr_array(means) if scipy.sparse.issparse(bags[0]) else means


def _auc(folds: _Folds, scores: list[Array]) -> float:
    """In %, over the test bags of all folds together, as one fold may lack a class."""
    y = np.concatenate([test.y for _, test in folds])
    return round(100 * float(roc_auc_score(y, np.concatenate(scores))), 1)


def _baseline_figures(folds: _Folds) -> Row:
    """Logistic regression on the standardised mean of each bag."""
    correct = 0
    scores = []
    for train, test in folds:
        means = _bag_means(train.bags)
        scaler = StandardScaler(with_mean=not scipy.sparse.issparse(means))
        model = make_pipeline(scaler, LogisticRegression(max_iter=10_000)).fit(means, train.y)
        scores.append(model.decision_function(_bag_means(test.bags)))
        correct += int(np.count_nonzero((scores[-1] > 0) == (test.y > 0)))
    return {
        "logistic %": round(100 * correct / sum(map(len, scores)), 1),
        "logistic AUC": _auc(folds, scores),
    }


def cross_validation(sets: list[DataSet], tune: bool) -> Iterator[Row]:
    """The paper's experiment. A set's two rows share the figures of the other models."""
    for data in sets:
        folds = list(data.folds())
        positives = float(np.mean(data.y > 0))
        others = _baseline_figures(folds) | (_tuned_figures(folds) if tune else {})
        for formulation in (1, 2):
            correct = 0
            training, scores, seconds = [], [], []
            for train, test in folds:
                fit = milkink.MILKink(formulation=formulation).fit
                model, elapsed = timed(partial(fit, train.bags, train.y))
                seconds.append(elapsed)
                training.append(model.score(train.bags, train.y))
                scores.append(model.decision_function(test.bags))
                correct += _correct(model, test)
            yield {
                "set": data.name,
                "formulation": formulation,
                "bags": len(data.y),
                "correct": correct,
                "training %": round(100 * float(np.mean(training)), 1),
                "testing %": round(100 * correct / len(data.y), 1),
                "AUC": _auc(folds, scores),
                "ms a fit": round(1000 * float(np.median(seconds)), 2),
                "majority %": round(100 * max(positives, 1 - positives), 1),
                **others,
            }
