"""Ports written from the sources, each with bugs that can be planted. None imports the project."""

import numpy as np


def milkink(formulation, M, sizes, y, X, bug=None, real=float):
    """Steps 0 to 2 in loops. It gives the required lines alone."""
    real = np.float32 if bug == "float32" else real
    X, bags, start = X.astype(real), [], 0
    for size in sizes:
        bags.append(X[start : start + (sizes[0] if bug == "equal sizes" else size)])
        start += size
    y = sorted(y) if bug == "sorted labels" else y
    negative, positive = ([b for b, c in zip(bags, y, strict=True) if c == s] for s in (-1, 1))
    a = np.vstack([b.mean(axis=0) for b in negative] if bug == "a by bag" else negative).mean(
        axis=0
    )
    b = np.vstack(positive if bug == "b pooled" else [b.mean(axis=0) for b in positive]).mean(
        axis=0
    )
    w = real({"no M": 1, "w reversed": -M}.get(bug, M)) * (b - a)

    def top(bag):
        floor = {"maximum from 0": 0, "maximum from -1e9": -1e9}.get(bug, -np.inf)
        return (bag @ w).min() if bug == "minimum" else max(floor, *bag @ w)

    margin = 0 if bug == "no margin" else 1
    formulation = {"formulations swapped": 3 - formulation, "formulation ignored": 1}.get(
        bug, formulation
    )
    scores = np.vstack(negative) @ w if formulation == 1 else map(top, negative)
    alpha, t = [s + margin for s in scores], [top(bag) - margin for bag in positive]
    t = [min(v, -margin) for v in t] if bug == "beta from 0" else t
    t = [-v for v in t] if bug == "kinks at beta" else t
    alpha = alpha[:256] if bug == "short buffer" else alpha
    if max(alpha) <= min(t) and bug != "no Step 0":
        gamma = (max(alpha) + min(t)) / 2
    else:
        kinks = sorted(k for k in alpha + t if min(t) <= k <= max(alpha))
        kinks = sorted(set(kinks)) if bug == "ties merged" else kinks
        slope = -sum(k > min(t) if bug == "strict start" else k >= min(t) for k in alpha)
        gamma = min(t) - 1 if bug == "no Step 0" else kinks[-1]
        for kink in kinks:
            slope += 1
            if slope >= (-1 if bug == "stops early" else 0):
                gamma = kink
                break
    answer = {"w": w, "gamma": -gamma if bug == "intercept" else gamma}
    if bug == "six digits":
        return {name: np.char.mod("%g", value).astype(float) for name, value in answer.items()}
    return answer


def milkink_by_brute_force(formulation, M, sizes, y, X, **_):
    """In extended precision, from the last row up. It takes the highest optimal kink."""
    bag = np.repeat(np.arange(len(y)), sizes)[::-1]
    X, positive = X[::-1].astype(np.longdouble), y[bag] > 0
    b = np.mean([X[bag == i].mean(axis=0) for i in np.flatnonzero(y > 0)], axis=0)
    w = (M * b - M * X[~positive].mean(axis=0)).astype(float)
    top = np.array([(X[bag == i] @ w).max() for i in range(len(y))])
    alpha, beta = 1 + ((X[~positive] @ w)[::-1] if formulation == 1 else top[y < 0]), 1 - top[y > 0]
    t = np.sort(np.r_[alpha, -beta])[::-1, None]
    errors = (alpha - t).clip(0).sum(axis=1) + (beta + t).clip(0).sum(axis=1)
    return {"w": w, "gamma": t[errors.argmin()], "alpha": alpha, "beta": beta}


def kernel(A, B, code, degree, width, bug=None):
    distances = ((A[:, None] - B) ** 2).sum(axis=2)
    poly = ((bug != "homogeneous poly") + A @ B.T) ** (3 if bug == "degree ignored" else degree)
    return [A @ B.T, poly, np.exp(-(width / 2 if bug == "width halved" else width) * distances)][
        code
    ]


def svmplus(C, gamma, y, X, X_star, X_test, bug=None, gap=1e-9, **p):
    """The dual in CVXOPT, with b from the multiplier of its balance."""
    import cvxopt

    ours, theirs = ([p[f"{k}_{x}"] for k in ("kernel", "degree", "gamma")] for x in ("x", "xstar"))
    if bug == "kernel parameters swapped":
        ours[1:], theirs[1:] = theirs[1:], ours[1:]
    theirs[0] = ours[0] if bug == "one kernel" else theirs[0]
    C, gamma = {
        "gamma inverted": (C, 1 / gamma),
        "C and gamma swapped": (gamma, C),
        "gamma halved": (C, gamma / 2),
        "gamma ignored": (C, 1),
        "C divided by l": (C / len(y), gamma),
    }.get(bug, (C, gamma))
    n, K = len(y), kernel(X, X, *ours, bug)
    S = kernel(*[X if bug == "X for X*" else X_star] * 2, *theirs, bug) / gamma
    S = 1e4 * np.eye(n) if bug == "X* ignored" else S
    q = -C * S.sum(axis=1) * (bug != "C left out of delta")
    signs = -np.eye(2 * n)
    bounds = np.repeat([100.0 * (bug == "alpha free"), 100.0 * (bug == "beta free")], n)
    if bug == "alpha capped at C":
        signs, bounds = np.r_[signs, np.eye(n, 2 * n)], np.r_[bounds, np.full(n, 1.001 * C)]
    rows = {"no balance of alpha": [1], "no balance of delta": [0]}.get(bug, [0, 1])
    A, totals = np.array([np.r_[y, 0 * y], np.ones(2 * n)])[rows], np.array([0, n * C])[rows]
    H = np.block([[K * np.outer(y, y) + S, S], [S, S]]) + 1e-9 * np.eye(2 * n)
    options = {"show_progress": False, "abstol": gap, "reltol": 0, "maxiters": 25}
    result = cvxopt.solvers.qp(
        *map(cvxopt.matrix, (H, np.r_[q - 1, q], signs, bounds, A, totals)), options=options
    )
    alpha, beta = np.split(np.ravel(result["x"]), 2)
    b = {"no b": 0, "no balance of alpha": 0, "b reversed": -result["y"][0]}.get(
        bug, result["y"][0]
    )
    if bug == "b averaged over support vectors":
        b = (y - K @ (alpha * y))[alpha > 1e-5].mean()
    decision = kernel(X_test, X, *ours, bug) @ (alpha * y) + b
    decision = {"sign": -decision, "labels": np.sign(decision)}.get(bug, decision)
    return {"decision": decision, "alpha": alpha, "beta": beta}


def svmplus_by_its_primal(C, gamma, y, X, X_star, X_test, **p):
    """The primal in cvxpy, on features from each Gram matrix's eigenvectors. It has no alpha."""
    import cvxpy as cp

    def features(A, x):
        values, vectors = np.linalg.eigh(
            kernel(A, A, *(p[f"{k}_{x}"] for k in ("kernel", "degree", "gamma")))
        )
        return (vectors * values.clip(0) ** 0.5)[:, values > 1e-10]

    Z, Z_star = features(np.r_[X, X_test], "x"), features(X_star, "xstar")
    w, w_star, b = cp.Variable(Z.shape[1]), cp.Variable(Z_star.shape[1]), cp.Variable()
    xi, decision = Z_star @ w_star + cp.Variable(), Z @ w + b
    objective = cp.sum_squares(w) + gamma * cp.sum_squares(w_star) + 2 * C * cp.sum(xi)
    cp.Problem(
        cp.Minimize(objective), [cp.multiply(y, decision[: len(y)]) >= 1 - xi, xi >= 0]
    ).solve("CLARABEL")
    return {"decision": decision.value[len(y) :]}
