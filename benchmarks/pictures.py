"""A picture of each method, from real fits. Each is on white, so that it reads on a dark page."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

import milkink
import svmplus
from benchmarks.report import Array

_COLOURS = {False: "#0072b2", True: "#d55e00"}  # negative and positive
_MARKERS = {False: "o", True: "^"}
_NAMES = {False: "negative", True: "positive"}
_NEGATIVE_BAGS = [
    [(0.0, 2.4), (0.7, 3.2), (0.9, 2.2)],
    [(0.2, 0.3), (0.6, 1.2), (1.3, 0.2)],
    [(2.6, -0.2), (3.9, 0.1), (4.4, 2.3)],
]
_POSITIVE_BAGS = [
    [(0.9, 4.2), (1.7, 3.9), (2.6, 5.3)],
    [(1.4, 2.2), (2.0, 2.9), (1.3, 3.0)],
    [(5.2, 1.2), (6.0, 2.0), (5.6, 3.9)],
]


def _dots(axes: Axes, x: ArrayLike, y: ArrayLike, positive: bool, size: int, name: str) -> None:
    axes.scatter(x, y, size, _COLOURS[positive], marker=_MARKERS[positive], zorder=3, label=name)


def _draw_bags(axes: Axes, bags: list[Array], y: Array, model: milkink.MILKink) -> None:
    for bag, label in zip(bags, y, strict=True):
        axes.fill(*bag.T, color=_COLOURS[label], alpha=0.2)
    for label, name in _NAMES.items():
        X = np.vstack([bag for bag, c in zip(bags, y, strict=True) if c == label])
        _dots(axes, X[:, 0], X[:, 1], label, 36, f"in a {name} bag")
    a = np.vstack([bag for bag, label in zip(bags, y, strict=True) if not label]).mean(axis=0)
    b = a + model.coef_  # as M = 1
    arrow = {"arrowstyle": "->", "lw": 2, "shrinkA": 6, "shrinkB": 6}
    axes.annotate("", tuple(b), tuple(a), arrowprops=arrow)
    for name, point, label in (("a", a, False), ("b", b, True)):
        axes.scatter(point[0], point[1], 260, _COLOURS[label], marker="*", edgecolors="black")
        axes.annotate(
            name,
            tuple(point),
            (8, 6) if label else (8, -14),
            textcoords="offset points",
            size=15,
            weight="bold",
        )
    x = np.array([-1.0, 7.0])
    height = (-model.intercept_ - model.coef_[0] * x) / model.coef_[1]
    axes.plot(x, height, color="black", label=r"$w \cdot x = \gamma$")
    axes.set(xlim=(-0.5, 6.7), ylim=(-0.6, 6.3), aspect="equal", xticks=[], yticks=[])
    axes.set_title("1. The normal $w$ points from $a$ to $b$")
    axes.legend(loc="upper right", fontsize=10)


def _draw_error(axes: Axes, bags: list[Array], y: Array, model: milkink.MILKink) -> None:
    alpha, beta = milkink.kinks(bags, y, model.coef_)
    low, high = -beta.max() - 5, alpha.max() + 7

    def e(gammas: Array) -> list[float]:
        return [float(milkink.error(alpha, beta, gamma)) for gamma in gammas]

    corners = np.sort(np.concatenate([alpha, -beta, [low, high]]).clip(low, high))
    axes.plot(corners, e(corners), color="black")
    for kinks, label in ((alpha, False), (-beta, True)):
        shown = kinks[(low < kinks) & (kinks < high)]
        name = "kink of a positive bag" if label else "kink of a negative instance"
        _dots(axes, shown, e(shown), label, 60, name)
    best = float(model.solution_.gamma), float(model.solution_.error)
    axes.annotate(
        "minimum", best, (15, 50), textcoords="offset points", arrowprops={"arrowstyle": "->"}
    )
    axes.set(xlabel=r"bias $\gamma$", ylabel=r"error $e(\gamma)$", ylim=0)
    axes.set_title(r"2. The bias $\gamma$ is the best kink")
    axes.legend(loc="upper center", fontsize=10)


def _milkink_picture() -> Figure:
    bags = [np.array(bag) for bag in _NEGATIVE_BAGS + _POSITIVE_BAGS]
    y = np.arange(len(bags)) >= len(_NEGATIVE_BAGS)
    model = milkink.MILKink(M=1).fit(bags, y)
    figure = Figure(figsize=(9, 4.3), layout="constrained", facecolor="white")
    left, right = figure.subplots(1, 2)
    _draw_bags(left, bags, y, model)
    _draw_error(right, bags, y, model)
    return figure


def _svmplus_picture() -> Figure:
    """X is a clean point plus noise, and X* tells how far the noise pushed it the wrong way."""
    rng = np.random.RandomState(3)
    y = np.resize([-1, 1], 40)
    clean = np.column_stack([y * rng.uniform(0.7, 1.1, 40), rng.uniform(-2, 2, 40)])
    push = rng.normal(scale=0.8, size=40)
    X = clean - np.column_stack([y * push, np.zeros(40)])
    plus = svmplus.SVMPlus(kernel_x="linear", gamma=1, gamma_xstar=0.2, keep_slack=True)
    plus.fit(X, y, X_star=push)
    plain = svmplus.SVMPlus(kernel_x="linear", theta=1).fit(X, y, X_star=push)
    panels = [
        ("SVM: each point buys its own slack", plain, 1 - y * plain.decision_function(X)),
        ("SVM+: the slack is a function of X*", plus, plus.slack(push)),
    ]
    figure = Figure(figsize=(9, 6.2), layout="constrained", facecolor="white")
    columns = figure.subplots(2, 2, sharey="row", height_ratios=[5, 3]).T
    for (top, bottom), (title, model, needed) in zip(columns, panels, strict=True):
        slack = np.maximum(needed, 0)
        top.scatter(*X.T, s=330 * slack, color="grey", alpha=0.3, label="slack, as an area")
        for label, name in _NAMES.items():
            own = (y > 0) == label
            _dots(top, X[own, 0], X[own, 1], label, 22, name)
            _dots(bottom, push[own], slack[own], label, 22, name)
        (w,), (b,) = model.coef_, model.intercept_
        height = np.array([-2.4, 2.4])
        for level, style in ((0, "-"), (-1, ":"), (1, ":")):
            top.plot((level - b - w[1] * height) / w[0], height, style, color="black")
        top.set(title=title, xlim=(-3.6, 3), ylim=height, xticks=[], yticks=[], xlabel="X")
        bottom.set(xlabel="X*: how far noise pushed the point the wrong way")
    columns[0][1].set_ylabel("slack")
    figure.legend(*columns[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def draw(folder: Path) -> None:
    for name, figure in (("milkink", _milkink_picture()), ("svmplus", _svmplus_picture())):
        figure.savefig(folder / f"{name}.png", dpi=110)
        print(f"wrote {folder / name}.png")
