"""Tasks with privileged features. All but the last are real, from scikit-learn's bundled sets."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from sklearn import datasets

from benchmarks.report import Array


class Task(NamedTuple):
    name: str
    X: Array
    X_star: Array
    y: Array
    real: bool = True


def _explained_noise() -> Task:
    """X is a clean point plus noise. X* is its clean margin, and what the noise added to that."""
    clean, noise = np.random.default_rng(0).normal(size=(2, 2200, 10))
    normal = np.full(10, 10**-0.5)
    y = np.sign(clean @ normal)
    X_star = np.column_stack([clean @ normal, 0.7 * noise @ normal]) * y[:, None]
    return Task("explained noise (synthetic)", clean + 0.7 * noise, X_star, y, real=False)


def tasks() -> list[Task]:
    """Each name gives the data, then X, then X*."""
    cells, benign = datasets.load_breast_cancer(return_X_y=True)
    is_large = cells[:, [20]] > np.median(cells[:, 20])  # by the worst radius
    images, digits = datasets.load_digits(return_X_y=True)
    coarse = images.reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4)).reshape(-1, 16)
    pair = (digits == 5) | (digits == 8)
    wines, cultivar = datasets.load_wine(return_X_y=True)
    flowers, species = datasets.load_iris(return_X_y=True)
    patients, progress = datasets.load_diabetes(return_X_y=True)
    excess = progress - np.median(progress)
    return [
        Task("cancer: means; the rest", cells[:, :10], cells[:, 10:], benign),
        Task("cancer: standard errors; worst", cells[:, 10:20], cells[:, 20:], benign),
        Task("cancer: means; large or not", cells[:, :10], is_large, benign),
        Task("digits 5 and 8: 4 x 4; 8 x 8", coarse[pair], images[pair], digits[pair]),
        Task("odd digits: top half; bottom half", images[:, :32], images[:, 32:], digits % 2),
        Task("wine 1: four assays; the rest", wines[:, :4], wines[:, 4:], cultivar == 1),
        Task("two irises: sepals; petals", flowers[50:, :2], flowers[50:, 2:], species[50:]),
        Task("diabetes: body; serum", patients[:, :4], patients[:, 4:], excess > 0),
        Task("diabetes: all; distance from median", patients, abs(excess)[:, None], excess > 0),
        _explained_noise(),
    ]
