"""How often SVM+ is right beside an ordinary SVM, untuned and tuned on validation data."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import svmplus
from benchmarks.report import Row
from benchmarks.svmplus_tasks import Task
from benchmarks.timing import timed

_MOST_POINTS = 100  # for training, and as many for validation; a small set gives a third to each
_BEHIND = 2  # points of accuracy below the SVM's, beyond which a fit counts as behind


class Setting(NamedTuple):
    """The widths are multiples of "scale". theta = 1 is the SVM, to which X* means nothing."""

    C: float
    width: float
    theta: float = 1
    gamma: float = 1
    width_star: float = 1


def grid(
    theta: float, gammas: tuple[float, ...] = (1,), widths_star: tuple[float, ...] = (1,)
) -> list[Setting]:
    """Every method searches the same values of C and of the width on X."""
    choices = itertools.product((0.1, 1, 10, 100), (0.1, 1), [theta], gammas, widths_star)
    return [Setting(*choice) for choice in choices]


_GAMMAS = (0.01, 0.1, 1, 10, 100)
_WIDTHS_STAR = (1, 10, 100, 1000)
SVM = grid(1)
PLAIN = grid(math.inf, _GAMMAS, _WIDTHS_STAR)
WITH_THETA = SVM + grid(2, _GAMMAS, _WIDTHS_STAR) + PLAIN
SMALL = grid(2)
TOUR = SVM + SMALL + grid(math.inf)
_GRIDS = {
    "SVM": SVM,
    "SVM+, whole grid": PLAIN,
    "SVM+, gamma = 1 and scale": grid(math.inf),
    "theta of 1, 2 and infinity, whole grid": WITH_THETA,
    "theta = 2, gamma = 1 and scale": SMALL,
}


class _Outcome(NamedTuple):
    validation: float
    test: float
    seconds: float


_Split = dict[Setting, _Outcome | None]  # None if the fit was refused


class Trial(NamedTuple):
    task: Task
    splits: list[_Split]


def _model(setting: Setting, scale: float, scale_star: float) -> Any:
    if setting.theta == 1:
        return SVC(C=setting.C, gamma=setting.width * scale)
    return svmplus.SVMPlus(
        C=setting.C,
        gamma=setting.gamma,
        theta=setting.theta,
        gamma_x=setting.width * scale,
        gamma_xstar=setting.width_star * scale_star,
    )


def _split(task: Task, settings: list[Setting], seed: int) -> _Split:
    size = min(_MOST_POINTS, len(task.y) // 3)
    divide = partial(train_test_split, train_size=size, random_state=seed)
    train, rest = divide(np.arange(len(task.y)), stratify=task.y)
    validation, test = divide(rest, stratify=task.y[rest])
    X = StandardScaler().fit(task.X[train]).transform(task.X)
    X_star = StandardScaler().fit_transform(task.X_star[train])
    scale, scale_star = (1 / (A.shape[1] * A.var()) for A in (X[train], X_star))

    outcomes: _Split = dict.fromkeys(settings)
    for setting in settings:
        model = _model(setting, scale, scale_star)
        privileged = {} if setting.theta == 1 else {"X_star": X_star}
        try:
            _, seconds = timed(partial(model.fit, X[train], task.y[train], **privileged))
        except svmplus.ConvergenceError:
            continue
        right = 100 * (model.predict(X) == task.y)
        outcomes[setting] = _Outcome(right[validation].mean(), right[test].mean(), seconds)
    return outcomes


def trial(task: Task, settings: list[Setting], splits: int) -> Trial:
    """Fit every setting on every split."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "w = 0")  # validation judges such a model
        return Trial(task, [_split(task, settings, seed) for seed in range(splits)])


def _outcomes(split: _Split, settings: list[Setting]) -> list[_Outcome]:
    return [outcome for outcome in map(split.get, settings) if outcome]


def tuned(split: _Split, settings: list[Setting]) -> float:
    """The test accuracy of the best setting on validation data, averaged over any that tie."""
    outcomes = _outcomes(split, settings)
    best = max(outcome.validation for outcome in outcomes)
    return float(np.mean([outcome.test for outcome in outcomes if outcome.validation == best]))


def _mean(values: Any) -> float:
    return round(float(np.mean(values)), 1) + 0.0  # so that -0.0 shows as 0


def _mean_and_error(name: str, values: Any) -> Row:
    error = np.std(values, ddof=1) / len(values) ** 0.5
    return {name: _mean(values), f"{name} se": round(float(error), 1)}


def comparison(trials: list[Trial]) -> Iterator[Row]:
    """A row for each task. Each method is tuned on those of its settings that were tried."""
    for task, splits in trials:
        svm, plain, with_theta = (
            np.array([tuned(split, settings) for split in splits])
            for settings in (SVM, PLAIN, WITH_THETA)
        )
        yield {
            "task": task.name,
            "splits": len(splits),
            **_mean_and_error("SVM", svm),
            **_mean_and_error("SVM+", plain),
            **_mean_and_error("gain", plain - svm),
            **_mean_and_error("theta gain", with_theta - svm),
            "refused": sum(outcome is None for split in splits for outcome in split.values()),
        }


def _untuned_figures(name: str, splits: list[_Split], theta: float) -> Row:
    """A refused fit has no accuracy, and counts as behind."""
    pairs = [(split[Setting(1, 1)], split[Setting(1, 1, theta)]) for split in splits]
    gains = [ours.test - svm.test for svm, ours in pairs if svm and ours]
    return {
        f"{name} gain": _mean(gains) if gains else None,
        f"{name} behind": len(splits) - sum(gain >= -_BEHIND for gain in gains),
        f"{name} refused": len(splits) - len(gains),
    }


def untuned(trials: list[Trial]) -> Iterator[Row]:
    """A row for each task: SVM+ at its defaults and with theta = 2, over the SVM at its own."""
    for task, splits in trials:
        yield {
            "task": task.name,
            "SVM": _mean([tuned(split, [Setting(1, 1)]) for split in splits]),
            **_untuned_figures("plain", splits, math.inf),
            **_untuned_figures("theta", splits, 2),
        }


def grids(trials: list[Trial]) -> Iterator[Row]:
    """A row for each grid: its mean accuracy on the real tasks, and the time of one search."""
    real = [split for task, splits in trials if task.real for split in splits]
    made_up = [split for task, splits in trials if not task.real for split in splits]
    svm = np.array([tuned(split, SVM) for split in real])
    for name, settings in _GRIDS.items():
        accuracies = np.array([tuned(split, settings) for split in real])
        times = [sum(outcome.seconds for outcome in _outcomes(split, settings)) for split in real]
        yield {
            "grid": name,
            "settings": len(settings),
            "real tasks": _mean(accuracies),
            **_mean_and_error("gain", accuracies - svm),
            "synthetic": _mean([tuned(split, settings) for split in made_up]),
            "seconds": round(float(np.mean(times)), 2),
        }
