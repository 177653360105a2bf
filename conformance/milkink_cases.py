"""The problems for a port of MIL-kink that random draws would miss: ties, extremes and large sizes.

Natural data hides bugs, so most are tiny, of integers and at M = 1. Their sizes are powers of two,
which makes every mean exact, so that ties survive any order of summation. NumPy never changes
the stream of RandomState, so the set is the same everywhere.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import RandomState

import milkink
from conformance import draws
from conformance.problems import ONE_CHANGE, Case, Problem
from conformance.protocol import Array

_TINY = 25  # data sets in a family; each comes in both formulations
_LARGE = 6
_HUGE = 2


def problem(X: Array, sizes: Array, y: Array, M: float = 1, formulation: int = 1) -> Problem:
    return {
        "formulation": formulation,
        "M": M,
        "features": X.shape[1],
        "sizes": sizes,
        "y": y,
        "X": X,
    }


def bags(p: Problem) -> milkink.Bags:
    return milkink.Bags(p["X"], np.repeat(np.arange(len(p["y"])), p["sizes"]))


def our_normal(p: Problem) -> Array:
    return milkink.barycenter_normal(bags(p), p["y"], M=p["M"])


def options(p: Problem) -> list[str]:
    return [f"formulation {p['formulation']}"]


def dimensions(p: Problem) -> dict[str, int]:
    negative = p["y"] < 0
    alphas = p["sizes"][negative].sum() if p["formulation"] == 1 else negative.sum()
    return {
        "kinks": int(alphas + np.sum(~negative)),
        "instances": len(p["X"]),
        "bags": len(p["y"]),
        "rows in a bag": int(p["sizes"].max()),
        "features": p["features"],
    }


def _tiny(rng: RandomState, sizes: tuple[int, ...] = (1, 2), reach: int = 3) -> Problem:
    """Negative bags, then positive ones."""
    negative: Array = np.empty(0)
    while negative.sum() not in (1, 2, 4, 8):
        negative = rng.choice(sizes, rng.randint(1, 5))
    positive = rng.choice(sizes, rng.choice([1, 2, 2, 4]))
    y = np.repeat([-1.0, 1.0], [len(negative), len(positive)])
    X = rng.randint(-reach, reach + 1, (negative.sum() + positive.sum(), rng.randint(1, 3)))
    return problem(X.astype(float), np.concatenate([negative, positive]), y)


def _one_sided(rng: RandomState, side: int) -> Problem:
    """Moved along the normal until every score has the sign of `side`."""
    p = _tiny(rng)
    return p | {"X": p["X"] + side * 10 * np.sign(milkink.barycenter_normal(bags(p), p["y"]))}


def _unsorted(rng: RandomState) -> Problem:
    p = _tiny(rng)
    order = rng.permutation(len(p["y"]))
    return problem(np.concatenate(list(bags(p)[order])), p["sizes"][order], p["y"][order])


def gaussian(
    rng: RandomState, count: int = 12, largest: int = 6, n: int = 3, M: float = 1, offset: float = 0
) -> Problem:
    """Overlapping classes, in bags of unequal sizes and in any order."""
    y = rng.permutation(np.resize([-1.0, 1, -1], count))
    sizes = rng.randint(1, largest + 1, count)
    X = rng.normal(size=(sizes.sum(), n)) + 0.5 / n**0.5 * np.repeat(y, sizes)[:, None]
    return problem((X + offset * rng.choice([-1, 1], n)).round(2), sizes, y, M)


def _rescaled(rng: RandomState, scale: float, M: float = 1) -> Problem:
    p = gaussian(rng, n=rng.randint(1, 5), M=M)
    return p | {"X": p["X"] * scale}


def _far(rng: RandomState, level: float, side: int) -> Problem:
    """Like prices: positive, near `level`, and lower (-1) or higher (1) in the positive bags."""
    p = gaussian(rng, n=rng.randint(2, 6), M=1e6)
    return p | {"X": np.round(level * (1 + side * 0.15 * p["X"]))}


def _unlike_columns(rng: RandomState) -> Problem:
    """Columns of very different sizes, one of which differs by a tiny share of its mean."""
    p = gaussian(rng, n=5, M=rng.choice([0.5, 1e6]))
    return p | {"X": p["X"] * rng.permutation([1, 1e-3, 1e-8, 1e-16, 1e3]) + [0, 0, 0, 0, 1e3]}


def _repeats_and_zeros(rng: RandomState) -> Problem:
    """Counts, with rows of zeros, a column of zeros, and bags that occur twice."""
    p = gaussian(rng, count=8, n=4, M=7)
    counts = np.floor(p["X"].clip(0)) * rng.permutation([1, 1, 1, 0])
    chosen = rng.randint(8, size=14)
    X = np.concatenate(list(bags(p | {"X": counts})[chosen]))
    return problem(X, p["sizes"][chosen], p["y"][chosen], p["M"])


def _idle_columns(rng: RandomState) -> Problem:
    """A constant column other than 0, and a column that repeats another."""
    p = gaussian(rng, n=4, M=3)
    constant, copy, original = rng.permutation(4)[:3]
    p["X"][:, constant] = rng.choice([1, -2.5])
    p["X"][:, copy] = p["X"][:, original]
    return p


def _outlier(rng: RandomState) -> Problem:
    p = gaussian(rng, count=20, M=40)
    p["X"][rng.randint(len(p["X"]))] *= 1e4
    return p


def _barely_overlapping(rng: RandomState) -> Problem:
    """Negative instances at -1 and positive ones at 1, each off by about 1e-9, so that w is 1."""
    p = gaussian(rng, n=1, M=0.5)
    return p | {"X": np.repeat(p["y"], p["sizes"])[:, None] + 1e-9 * p["X"]}


# The largest problems have few kinks, so that a port which tries every kink still ends in time.


def _many_instances(formulation: int) -> Case:
    """The positive bags are the large ones in Formulation 1, and the negative ones in 2."""
    rng = RandomState(formulation)
    y = rng.permutation(np.resize([-1.0, 1], 60))
    large = y > 0 if formulation == 1 else y < 0
    sizes = np.where(large, rng.randint(2000, 2700, 60), rng.randint(1, 40, 60))
    centres = rng.normal(size=60) + 0.5 * y
    X = np.repeat(centres, sizes) + 0.4 * rng.normal(size=sizes.sum())
    return Case("over 65,536 instances", problem(X[:, None].round(2), sizes, y, 4, formulation))


def _wide(rng: RandomState) -> Problem:
    X = 1 + draws.correlated(rng, rng.normal(size=6), 4200)
    return problem(X.round(1), np.ones(6, dtype=int), np.resize([-1.0, 1], 6))


def _vast_bags(rng: RandomState) -> Problem:
    """Two bags, whose last rows alone set the bias."""
    negative = np.append(rng.normal(size=1300), 9)
    positive = np.append(rng.normal(1, size=10_300), 8)
    X = np.append(negative, positive)[:, None].round(2)
    return problem(X, np.array([len(negative), len(positive)]), np.array([-1.0, 1]), M=5)


def _changes(rng: RandomState) -> Iterator[Case]:
    """Each problem differs from the one before in one line, so that no stale result is right."""
    p = gaussian(rng, count=21, largest=9, M=2)
    other_rows = p["X"].copy()
    other_rows[5:-5] = rng.permutation(other_rows[5:-5])
    changes: list[Problem] = [
        {},
        {"M": 0.3},
        {"formulation": 2},
        {"y": rng.permutation(p["y"])},
        {"sizes": rng.permutation(p["sizes"])},
        {"X": other_rows},
        {"formulation": 1},
    ]
    for change in changes:
        p = p | change
        yield Case(ONE_CHANGE, p)


def _overlap(alpha: Array, t: Array) -> float:
    return float(alpha.max() - t.min())


def _tied(alpha: Array, t: Array) -> bool:
    """An alpha equals a -beta at an end of the optimal interval."""
    ends = milkink.solve(alpha, -t).interval
    return _overlap(alpha, t) > 0 and any(end in alpha and end in t for end in ends)


def _repeated(alpha: Array, t: Array) -> bool:
    low, _ = milkink.solve(alpha, -t).interval
    return _overlap(alpha, t) > 0 and any(np.count_nonzero(v == low) > 1 for v in (alpha, t))


def _family(
    name: str,
    count: int,
    draw: Callable[[RandomState], Problem],
    wanted: Callable[[Array, Array], bool] = lambda alpha, t: True,
) -> Iterator[Case]:
    """Draw until `count` data sets have the kinks (alpha, -beta) that are wanted."""
    rng = RandomState(list(name.encode()))
    while count:
        try:
            p = draw(rng)
            w = our_normal(p)
        except ValueError:  # the barycenters coincide
            continue
        alpha, beta = milkink.kinks(bags(p), p["y"], w)
        if wanted(alpha, -beta):
            count -= 1
            yield from (Case(name, p | {"formulation": f}) for f in (1, 2))


def cases() -> Iterator[Case]:
    close = partial(_tiny, reach=2)
    families = [
        _family("overlapping", _TINY, _tiny, lambda alpha, t: _overlap(alpha, t) > 0),
        _family("ties", _TINY, close, _tied),
        _family("repeated kinks", _TINY, close, _repeated),
        _family("separable", _TINY, _tiny, lambda alpha, t: _overlap(alpha, t) < 0),
        _family("touching", _TINY, close, lambda alpha, t: _overlap(alpha, t) == 0),
        _family("one-instance bags", _TINY, partial(_tiny, sizes=(1,))),
        _family("unequal bags", _TINY, partial(_tiny, sizes=(1, 2, 4))),
        _family("all-negative scores", _TINY, partial(_one_sided, side=-1)),
        _family("all-positive scores", _TINY, partial(_one_sided, side=1)),
        _family("unsorted labels", _TINY, _unsorted),
        _family("large offsets", _LARGE, partial(gaussian, offset=1e3)),
        _family("large offsets and M", _LARGE, partial(gaussian, offset=1e6, M=1e6)),
        _family("close kinks far from 0", _LARGE, partial(gaussian, count=60, offset=1e6)),
        _family("close kinks near the margin", _LARGE, partial(_rescaled, scale=1e-4)),
        _family("barely overlapping", 5, _barely_overlapping, lambda a, t: _overlap(a, t) > 0),
        _family("tiny features", _LARGE, partial(_rescaled, scale=1e-10, M=1e6)),
        _family("unlike columns", _LARGE, _unlike_columns),
        _family("prices, low scores", _LARGE, partial(_far, level=3e5, side=-1)),
        _family("prices, high scores", _HUGE, partial(_far, level=3e5, side=1)),
        _family("vast low scores", _HUGE, partial(_far, level=1e14, side=-1)),
        _family("vast high scores", _HUGE, partial(_far, level=1e14, side=1)),
        _family("repeats and zeros", _LARGE, _repeats_and_zeros),
        _family("an outlier", _LARGE, _outlier),
        _family("constant and repeated columns", _LARGE, _idle_columns),
        _family("thousands of features", 1, _wide, lambda alpha, t: _overlap(alpha, t) > 0),
        _family("a bag of thousands", 1, _vast_bags),
        map(_many_instances, (1, 2)),
        _changes(RandomState(0)),
        _changes(RandomState(1)),
    ]
    return itertools.chain(*families)
