"""For bench.py: does the time of MIL-kink grow no faster than Proposition 2 allows?"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

import milkink
from bench_timing import Row, best_times, check, check_fit, verdict

SWEPT = ("features", "negative instances", "positive instances", "kinks")
MAX_SLOPE = 1.25  # 1 is the bound itself, and the rest allows for data that outgrow the caches
_BAG = 10  # instances a bag


def bound(n: int, k_bar: int, m_bar: int, formulation: int) -> float:
    """p of Proposition 2, or q for Formulation 2."""
    kinks = m_bar // _BAG + (k_bar if formulation == 1 else k_bar // _BAG)
    return max(n * k_bar, n * m_bar, kinks * math.log2(kinks))


def judge(sweep: str, sizes: list[int], bounds: list[float], seconds: list[float]) -> Row:
    slope = float(np.polyfit(np.log(bounds), np.log(seconds), 1)[0])
    return {
        "sweep": sweep,
        "from": sizes[0],
        "to": sizes[-1],
        "slope": round(slope, 2),
        "verdict": verdict(slope <= MAX_SLOPE),
        "sizes": sizes,
        "bounds": bounds,
        "seconds": seconds,
    }


def _fit_seconds(n: int, k_bar: int, m_bar: int) -> list[float]:
    """Time `fit` in both formulations."""
    X = np.random.default_rng(0).random((k_bar + m_bar, n))
    X[k_bar:] += 0.01 / n  # the classes overlap, so that Steps 1 and 2 have their full work
    y = np.arange(0, len(X), _BAG) >= k_bar
    bags = milkink.Bags(X, np.arange(len(X)) // _BAG)
    fits = [partial(milkink.MILKink(formulation=f).fit, bags, y) for f in (1, 2)]
    for fit in fits:
        check_fit(fit(), X, np.full(len(y), _BAG), y)
    return best_times([*fits], 7)


def _solve_seconds(kinks: int, method: str) -> float:
    alpha, beta = np.random.default_rng(0).normal(size=(2, kinks // 2))
    solve = partial(milkink.solve, alpha, beta, method=method)
    check(milkink.certify(alpha, beta, solve().gamma), f"{method} on {kinks} kinks")
    return best_times([solve], 7)[0]


def sweeps(scale: float) -> Iterator[Row]:
    """Sweep each size over two decades. `scale` multiplies the numbers of instances and kinks."""
    steps = (1, 3, 10, 30, 100)
    few, many = round(2000 * scale), round(30_000 * scale)
    problems = [  # (n, k_bar, m_bar)
        [(20 * step, many, many) for step in steps],
        [(40, many * step, few) for step in steps],
        [(40, few, many * step) for step in steps],
    ]
    for axis, shapes in enumerate(problems):
        seconds = [_fit_seconds(*shape) for shape in shapes]
        for f in (1, 2):
            yield judge(
                f"{SWEPT[axis]}, Formulation {f}",
                [shape[axis] for shape in shapes],
                [bound(*shape, f) for shape in shapes],
                [pair[f - 1] for pair in seconds],
            )
    sizes = [round(100_000 * scale) * step for step in steps]
    for method in ("scan", "select"):
        bounds = [N * math.log2(N) if method == "scan" else N for N in sizes]
        yield judge(f"kinks, {method}", sizes, bounds, [_solve_seconds(N, method) for N in sizes])
