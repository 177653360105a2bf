"""Ports for the problems of --full, with bugs that can be planted. None imports the project."""

import numpy as np

import ports

NEW_BAG_BUGS = [
    "batch centred",
    "training offsets",
    "clipped to the training range",
    "buffer of the largest training bag",
    "as many bags as in training",
    "maximum carried over",
    "rows of zeros dropped",
    "float32",
    "scaled by the batch",
    "cached by the training set",
]
CACHE = {}


def milkink(formulation, M, sizes, y, X, sizes_test, X_test, bug=None):
    """Training is right, so that only the test bags can show a bug."""
    answer = ports.milkink(formulation, M, sizes, y, X)
    spreads = [np.where(A.std(axis=0) > 0, A.std(axis=0), 1) for A in (X, X_test)]
    rows = {
        "batch centred": X_test - X_test.mean(axis=0) + X.mean(axis=0),
        "clipped to the training range": X_test.clip(X.min(axis=0), X.max(axis=0)),
        "float32": X_test.astype("f4"),
        "scaled by the batch": X_test * spreads[0] / spreads[1],
    }.get(bug, X_test)
    cuts = np.resize(sizes, len(sizes_test)) if bug == "training offsets" else sizes_test
    bags = np.split(rows, np.cumsum(cuts)[:-1])
    if bug == "buffer of the largest training bag":
        bags = [bag[: sizes.max()] for bag in bags]
    if bug == "rows of zeros dropped":
        bags = [bag[bag.any(axis=1)] if bag.any() else bag for bag in bags]
    decision = np.array([max(bag @ answer["w"], default=0) - answer["gamma"] for bag in bags])
    if bug == "as many bags as in training":
        decision[len(y) :] = 0
    if bug == "maximum carried over":
        decision = np.maximum.accumulate(decision)
    if bug == "cached by the training set":
        key = formulation, M, X.tobytes(), y.tobytes(), len(decision)
        decision = CACHE.setdefault(key, decision)
    return answer | {"decision_test": decision}


THETA_BUGS = [
    "theta ignored",
    "cap without C",
    "cap of theta max(C, 1)",
    "cap of theta min(C, 1)",
    "cap of (1 + theta) C",
    "theta rounded",
    "theta = 1 is off",
    "theta at most 3",
    "positives alone capped",
    "clipped after solving",
    "the plain bias",
    "b from capped alphas too",
]


def svmplus(C, gamma, theta, y, X, X_star, X_test, bug=None, **p):
    """The right port in alpha and delta, given a wrong cap or followed by a wrong step."""
    cap = {
        "theta ignored": len(y) * C,
        "clipped after solving": len(y) * C,
        "cap without C": theta,
        "cap of theta max(C, 1)": theta * max(C, 1),
        "cap of theta min(C, 1)": theta * min(C, 1),
        "cap of (1 + theta) C": (1 + theta) * C,
        "theta rounded": round(theta) * C,
        "theta = 1 is off": (theta if theta > 1 else len(y)) * C,
        "theta at most 3": min(theta, 3) * C,
        "positives alone capped": np.where(y > 0, theta, len(y)) * C,
    }.get(bug, theta * C)
    answer = ports.svmplus_in_alpha_and_delta(C, gamma, y, X, X_star, X_test, cap / C, **p)
    alpha, b = answer["alpha"], answer["b"]
    ours, theirs = ports.kernels_of(p)
    f = ports.kernel(X, X, *ours) @ (alpha * y)
    s = ports.kernel(X_star, X_star, *theirs) @ (alpha + answer["beta"] - C) / gamma
    r = 1 - y * f - s
    if bug == "clipped after solving":
        alpha = np.minimum(alpha, theta * C)
    if bug == "the plain bias":
        b = (r[y > 0].max() - r[y < 0].max()) / 2
    if bug == "b from capped alphas too":
        used = alpha > 1e-5 * C
        b = (r[used & (y > 0)].mean() - r[used & (y < 0)].mean()) / 2
    return {"decision": ports.kernel(X_test, X, *ours) @ (alpha * y) + b}


def svmplus_with_an_extreme_b(C, gamma, theta, y, X, X_star, X_test, side, **p):
    """Right: a linear program pushes b to one end of the biases that are optimal."""
    from scipy.optimize import linprog

    answer = ports.svmplus_in_alpha_and_delta(
        C, gamma, y, X, X_star, X_test, theta, ports.TIGHT, **p
    )
    alpha, n = answer["alpha"], len(y)
    ours, theirs = ports.kernels_of(p)
    f = ports.kernel(X, X, *ours) @ (alpha * y)
    s = ports.kernel(X_star, X_star, *theirs) @ (alpha + answer["beta"] - C) / gamma
    margins = np.column_stack([y, np.ones(n), np.eye(n)])  # in b, b* and zeta
    bounds = [(None, None), (-s.min(), None), *[(0, None)] * n]
    costs = np.r_[1e-4 * side, n, np.full(n, theta)]
    b, b_star = linprog(costs, -margins, y * f + s - 1, bounds=bounds).x[:2]
    return answer | {"decision": answer["decision"] - answer["b"] + b, "b": b, "b_star": b_star}
