"""Random numbers and tables of the kinds that users bring.

NumPy never changes the stream of RandomState, so a seed gives the same draws everywhere.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from conformance.protocol import Array

DRAWN = "drawn at random"  # the name of the family


def stream(seed: int, name: str, number: int = 0) -> RandomState:
    return RandomState([seed, number, *name.encode()])


def between(rng: RandomState, low: float, high: float) -> float:
    """Two digits, evenly spread in the logarithm."""
    return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")


def count(rng: RandomState, low: int, high: int) -> int:
    """A whole number, evenly spread in the logarithm."""
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def labels(rng: RandomState, length: int) -> Array:
    """Both of -1 and 1, often in unequal numbers, and sometimes sorted."""
    rare = between(rng, 0.01, 0.3)
    share = rng.choice([0.5, rng.uniform(0.3, 0.7), rare, 1 - rare], p=[0.3, 0.4, 0.15, 0.15])
    positives = np.clip(round(share * length), 1, length - 1)
    y = np.where(np.arange(length) < positives, 1.0, -1.0)
    orders = [y, y[::-1], rng.permutation(y)]
    return orders[rng.choice(3, p=[0.1, 0.1, 0.8])]


def correlated(rng: RandomState, signal: Array, features: int) -> Array:
    """Columns of about unit variance, which mix the signal with a few factors and some noise.

    Independent noise would average out over many columns, and leave the classes separable.
    """
    factors = np.column_stack([signal, rng.normal(size=(len(signal), 3))])
    loadings = rng.normal(size=(4, features)) / 2
    loadings[0] = rng.choice([-1, 1], features) * rng.uniform(0.3, 0.8, features)
    Z: Array = factors @ loadings + 0.4 * rng.normal(size=(len(signal), features))
    return Z


def _measurements(rng: RandomState, Z: Array) -> Array:
    """Off-centre, and each column in a unit of its own."""
    units = np.exp(rng.normal(size=Z.shape[1]))
    centres = rng.uniform(-2, 6, Z.shape[1])
    X: Array = (units * (Z + centres)).round(2)
    return X


_KINDS: list[Callable[[RandomState, Array], Array]] = [
    lambda rng, Z: Z.round(2),  # standardised
    lambda rng, Z: (0.2 + Z / Z.shape[1] ** 0.5).round(3),  # rows of about unit length
    _measurements,
    lambda rng, Z: (rng.choice([16, 255]) * (0.35 + Z / 3).clip(0, 1)).round(),  # pixels
    lambda rng, Z: (between(rng, 0.5, 20) * np.exp(Z.clip(max=3))).round(),  # counts
    lambda rng, Z: 1.0 * (rng.uniform(-0.5, 1, Z.shape[1]) < Z),  # yes or no
]


def recorded(rng: RandomState, Z: Array) -> Array:
    """Standardised columns, as one of the usual kinds of data."""
    return _KINDS[rng.randint(len(_KINDS))](rng, Z) + 0.0  # no -0.0
