"""With a finite theta, b and b* need not be unique. Find all that are optimal."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from conformance.protocol import Array


class Leeway(NamedTuple):
    """The least and the most that may be added to each bias of one optimum."""

    b: tuple[float, float] = (0, 0)
    b_star: tuple[float, float] = (0, 0)


def leeway(y: Array, decision: Array, xi: Array, theta: float, allowance: float) -> Leeway:
    """From an optimum's values at the training points. Up to `allowance` times C counts as 0.

    Add u to b* + b and v to b* - b. The positive points feel u alone and the negative ones v, and
    xi >= 0 bounds u + v. The cost is piecewise linear, so the corners of its pieces are tried.
    """
    if theta == math.inf:
        return Leeway()
    shortfall = 1 - y * decision - xi
    least_sum = -2 * xi.min()
    u = np.append(shortfall[y > 0], least_sum - shortfall[y < 0])
    v = least_sum - u

    def cost(shifts: Array, label: int) -> Array:
        zeta = np.maximum(shortfall[y == label] - shifts[:, None], 0)
        return np.asarray(len(y) * shifts / 2 + theta * zeta.sum(axis=1))

    is_feasible = u[:, None] >= u  # for u[i] and v[j]
    costs = np.where(is_feasible, cost(u, 1)[:, None] + cost(v, -1), math.inf)
    i, j = np.nonzero(costs <= costs.min() + allowance)
    b = np.append(u[i] - v[j], 0) / 2
    b_star = np.append(u[i] + v[j], 0) / 2
    return Leeway((b.min(), b.max()), (b_star.min(), b_star.max()))
