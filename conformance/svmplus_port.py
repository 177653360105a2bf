"""SVM+ in NumPy alone: a correct port to start from. docs/oracle.md has the protocol.

    python bench.py check svmplus -- python conformance/svmplus_port.py

It solves the dual by a plain interior-point method, and shares no code with svmplus.py.
It passes with --full too.
SPDX-License-Identifier: MIT
"""

from __future__ import annotations

import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def kernel(A: Array, B: Array, code: float, degree: float, width: float) -> Array:
    if code == 2:
        return np.asarray(np.exp(-width * ((A[:, None] - B) ** 2).sum(axis=2)))
    return np.asarray((1 + A @ B.T) ** degree if code == 1 else A @ B.T)


def folded(values: Array, sign: int) -> Array:
    """The cap's third of the values moves with alpha, so it is added to alpha's third."""
    of_alpha, of_beta, of_cap = np.split(values, 3)
    return np.append(of_alpha + sign * of_cap, of_beta)


def fit(
    K: Array, K_star: Array, y: Array, C: float, gamma: float, theta: float
) -> tuple[Array, Array, Array]:
    """Return alpha, beta and (b, b*).

    x is (alpha, beta, theta C - alpha). z is what the primal has to spare in its margins and in
    xi >= 0, and then zeta. At the optimum, x z = 0.
    """
    n = len(y)
    S = K_star / gamma
    H = np.block([[K * np.outer(y, y) + S, S], [S, S]])
    A = np.column_stack([np.append(y, np.zeros(n)), np.ones(2 * n)])
    x = np.repeat([C / 2, C / 2, theta * C - C / 2], n)
    z = C / 2 / x
    biases: Array = np.zeros(2)
    for _ in range(200):
        alpha, beta = x[:n], x[n : 2 * n]
        delta = alpha + beta - C
        xi = S @ delta + biases[1]
        surplus = np.append(y * (K @ (alpha * y) + biases[0]) - 1 + xi, xi)
        imbalance = np.array([alpha @ y, delta.sum()])
        error = max(x @ z, *abs(imbalance)) / alpha.sum()
        if error < 1e-9 and abs(surplus - folded(z, -1)).max() < 1e-7:
            return alpha, beta, biases

        # One Newton step towards that surplus, no imbalance, and each x z at a fifth of their mean.
        target = (x @ z) / (3 * n) / 5
        diagonal = folded(z / x, 1) + 1e-13 * H.diagonal()  # the second term keeps it regular
        system = np.block([[H + np.diag(diagonal), A], [A.T, np.zeros((2, 2))]])
        step = np.linalg.solve(system, np.append(folded(target / x, -1) - surplus, -imbalance))
        dx = np.append(step[:-2], -step[:n])
        dz = target / x - z - z * dx / x
        length = 1 / max(1, -min(dx / x) / 0.9, -min(dz / z) / 0.9)  # x and z stay above 0
        x = x + length * dx
        z = z + length * dz
        biases = biases + length * step[-2:]
    raise RuntimeError("the solver did not converge")


def answer(p: dict[str, Array]) -> dict[str, Any]:
    X = p["X"].reshape(len(p["y"]), -1)
    X_star = p["X_star"].reshape(len(p["y"]), -1)
    X_test = p["X_test"].reshape(-1, X.shape[1])
    on_x = p["kernel_x"][0], p["degree_x"][0], p["gamma_x"][0]
    on_x_star = p["kernel_xstar"][0], p["degree_xstar"][0], p["gamma_xstar"][0]
    given_theta = p["theta"][0] if "theta" in p else np.inf
    theta = min(given_theta, len(X))  # no alpha can reach l C
    start = time.perf_counter()
    K = kernel(X, X, *on_x)
    K_star = kernel(X_star, X_star, *on_x_star)
    alpha, beta, (b, b_star) = fit(K, K_star, p["y"], p["C"][0], p["gamma"][0], theta)
    seconds = time.perf_counter() - start
    decision = kernel(X_test, X, *on_x) @ (alpha * p["y"]) + b
    return {
        "problem": p["problem"],
        "decision": decision,
        "alpha": alpha,
        "beta": beta,
        "b": b,
        "b_star": b_star,
        "seconds": seconds,
    }


def main() -> None:
    problem = {}
    for line in sys.stdin:
        name, _, *numbers = line.split()
        problem[name] = np.array(numbers, dtype=float)
        if name == "X_test":  # the last line of a problem
            for key, values in answer(problem).items():
                print(key, np.size(values), *(f"{v:.17g}" for v in np.ravel(values)), flush=True)


if __name__ == "__main__":
    main()
