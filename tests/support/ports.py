"""Ports written from the sources, each with bugs that can be planted. None imports the project."""

import functools
import pickle

import numpy as np

FLOORS = {"maximum from 0": 0, "maximum from -1e9": -1e9, "maximum from -2^53": -(2.0**53)}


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
    b = np.where(abs(b - a) < 1e-9, a, b) if bug == "small differences zeroed" else b
    w = real({"no M": 1, "w reversed": -M}.get(bug, M)) * (b - a)

    def wx(rows):
        return (rows * w).sum(axis=1)  # in float32, OpenBLAS's @ may flag finite input as invalid

    def top(bag):
        floor = FLOORS.get(bug, -np.inf)
        return wx(bag).min() if bug == "minimum" else max(floor, *wx(bag))

    margin = 0 if bug == "no margin" else 1
    formulation = {"formulations swapped": 3 - formulation, "formulation ignored": 1}.get(
        bug, formulation
    )
    scores = wx(np.vstack(negative)) if formulation == 1 else map(top, negative)
    alpha, t = [s + margin for s in scores], [top(bag) - margin for bag in positive]
    t = [min(v, -margin) for v in t] if bug == "beta from 0" else t
    t = [-v for v in t] if bug == "kinks at beta" else t
    alpha = alpha[:256] if bug == "short buffer" else alpha
    low, high = min(t), max(alpha)
    if high <= low + 1e-6 * (bug == "Step 0 with a tolerance") and bug != "no Step 0":
        gamma = (high + low) / 2
    else:
        key = np.float32 if bug == "float32 key" else None
        kinks = sorted((k for k in alpha + t if low <= k <= high), key=key)
        kinks = sorted(set(kinks)) if bug == "ties merged" else kinks
        slope = -sum(k > low if bug == "strict start" else k >= low for k in alpha)
        gamma = low - 1 if bug == "no Step 0" else kinks[-1]
        for kink in kinks:
            slope += 1
            if slope >= (-1 if bug == "stops early" else 0):
                near = bug == "near ties"
                gamma = next(k for k in kinks if kink - k < 1e-6) if near else kink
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
    if bug in ("expanded distances", "expanded distances in float32"):
        A, B = (Z.astype("f4" if "32" in bug else "f8") for Z in (A, B))
        distances = ((A * A).sum(axis=1)[:, None] + (B * B).sum(axis=1) - 2 * A @ B.T).clip(0)
    else:
        distances = ((A[:, None] - B) ** 2).sum(axis=2)
    degree = {"degree ignored": 3, "degree capped at 3": min(degree, 3)}.get(bug, degree)
    width = {"width halved": width / 2, "fixed widths": 0.45}.get(bug, width)
    if code == 2:
        K = np.exp(-width * distances)
    else:
        K = ((bug != "homogeneous poly") + A @ B.T) ** degree if code else A @ B.T
    return K.astype("f4" if bug == "float32 Gram" else "f8").astype(float)


def kernels_of(p):
    return [[p[f"{k}_{x}"] for k in ("kernel", "degree", "gamma")] for x in ("x", "xstar")]


USUAL = {"abstol": 1e-9, "reltol": 0, "maxiters": 25}
TIGHT = {"abstol": 1e-13, "reltol": 0, "feastol": 1e-10, "maxiters": 40}


@functools.lru_cache(500)
def quadratic_program(pickled):
    """Most bugs leave most programs as they are, so each is solved once."""
    import cvxopt

    H, q, signs, bounds, A, totals, options = pickle.loads(pickled)
    G = cvxopt.sparse(cvxopt.matrix(signs))
    H, q, bounds, A, totals = map(cvxopt.matrix, (H, q, bounds, A, totals))
    result = cvxopt.solvers.qp(
        H, q, G, bounds, A, totals, options={"show_progress": False} | options
    )
    return np.ravel(result["x"]), np.ravel(result["y"])


def kept_rows(y, X, X_star, bug):
    same = (X[:, None] == X).all(axis=2)
    if bug == "repeated rows dropped":
        copies = same & (y[:, None] == y) & (X_star[:, None] == X_star).all(axis=2)
        return ~np.tril(copies, -1).any(axis=1)
    if bug == "contradictions dropped":
        return ~(same & (y[:, None] != y)).any(axis=1)
    return np.full(len(y), True)


def svmplus(C, gamma, y, X, X_star, X_test, bug=None, options=USUAL, **p):
    """The dual in CVXOPT, with b and b* from the multipliers of its balances."""
    if bug == "gives up on a rare class" and abs(y.mean()) > 0.95:
        return {"decision": np.full(len(X_test), np.sign(y.mean()))}
    kept = kept_rows(y, X, X_star, bug)
    y, X, X_star = y[kept], X[kept], X_star[kept, : 2 if bug == "two columns of X*" else None]
    ours, theirs = kernels_of(p)
    if bug == "kernel parameters swapped":
        ours[1:], theirs[1:] = theirs[1:], ours[1:]
    theirs[0] = ours[0] if bug == "one kernel" else theirs[0]
    C, gamma = {
        "gamma inverted": (C, 1 / gamma),
        "C and gamma swapped": (gamma, C),
        "gamma halved": (C, gamma / 2),
        "gamma ignored": (C, 1),
        "gamma at least 0.1": (C, max(gamma, 0.1)),
        "C at most 10": (min(C, 10), gamma),
        "C divided by l": (C / len(y), gamma),
    }.get(bug, (C, gamma))
    n, K = len(y), kernel(X, X, *ours, bug)
    S = kernel(*[X if bug == "X for X*" else X_star] * 2, *theirs, bug) / gamma
    S = 1e5 * np.eye(n) if bug == "X* ignored" else S
    q = -C * S.sum(axis=1) * (bug != "C left out of delta")
    signs = -np.eye(2 * n)
    bounds = np.repeat([100.0 * (bug == "alpha free"), 100.0 * (bug == "beta free")], n)
    if bug == "alpha capped at C":
        signs, bounds = np.r_[signs, np.eye(n, 2 * n)], np.r_[bounds, np.full(n, 1.001 * C)]
    rows = {"no balance of alpha": [1], "no balance of delta": [0]}.get(bug, [0, 1])
    A, totals = np.array([np.r_[y, 0 * y], np.ones(2 * n)])[rows], np.array([0.0, n * C])[rows]
    H = np.block([[K * np.outer(y, y) + S, S], [S, S]]) + 1e-6 * (bug == "ridge") * np.eye(2 * n)
    options = options | {"maxiters": 10} if bug == "ten steps" else options
    try:
        x, u = quadratic_program(
            pickle.dumps((H, np.r_[q - 1, q], signs, bounds, A, totals, options))
        )
    except ValueError:  # CVXOPT found H indefinite
        return {"decision": np.zeros(len(X_test))}
    alpha, beta = np.split(x, 2)
    alpha = alpha * (alpha > 1e-5) if bug == "small alphas dropped" else alpha
    b = {"no b": 0, "no balance of alpha": 0, "b reversed": -u[0]}.get(bug, u[0])
    if bug == "b averaged over support vectors":
        b = (y - K @ (alpha * y))[alpha > 1e-5].mean()
    decision = kernel(X_test, X, *ours, bug) @ (alpha * y) + (-b if bug == "b subtracted" else b)
    decision = {"sign": -decision, "labels": np.sign(decision)}.get(bug, decision)
    return {"decision": decision, "alpha": alpha, "beta": beta, "b": b, "b_star": u[-1]}


def svmplus_in_alpha_and_delta(C, gamma, y, X, X_star, X_test, theta=None, options=None, **p):
    """CVXOPT at its defaults. With delta as a variable, the objective loses no constant."""
    ours, theirs = kernels_of(p)
    K, S = kernel(X, X, *ours), kernel(X_star, X_star, *theirs) / gamma
    n, zero, eye = len(y), 0 * K, np.eye(len(y))
    H = np.block([[K * np.outer(y, y), zero], [zero, S]])
    signs, bounds = np.block([[-eye, zero], [eye, -eye]]), np.repeat([0.0, C], n)
    if theta is not None:
        signs, bounds = np.r_[signs, np.eye(n, 2 * n)], np.r_[bounds, theta * np.full(n, C)]
    A = np.array([np.r_[y, 0 * y], np.repeat([0.0, 1], n)])
    program = H, np.repeat([-1.0, 0], n), signs, bounds, A, np.zeros(2), options or {}
    x, (b, b_star) = quadratic_program(pickle.dumps(program))
    alpha, delta = np.split(x, 2)
    decision = kernel(X_test, X, *ours) @ (alpha * y) + b
    answer = {"alpha": alpha, "beta": delta - alpha + C, "b": b, "b_star": b_star}
    return answer | {"decision": decision}


def svmplus_by_smo(C, gamma, y, X, X_star, X_test, theta=np.inf, eps=1e-3, **p):
    """Steps along the pair or triple that violates optimality most, down to LIBSVM's usual eps."""
    ours, theirs = kernels_of(p)
    order = np.argsort(-y, kind="stable")  # positives first, so that each group of x is a slice
    y, X, X_star = y[order], X[order], X_star[order]
    n, K, S = len(y), kernel(X, X, *ours), kernel(X_star, X_star, *theirs) / gamma
    H = np.block([[K * np.outer(y, y) + S, S], [S, S]])
    x, gradient = [0.0] * n + [C] * n, np.repeat([-1.0, 0], n)
    cap = [theta * C] * n + [np.inf] * n
    at_zero, falling = np.repeat([-np.inf, 0], n), np.empty(2 * n)
    at_cap, rising = np.zeros(2 * n), np.empty(2 * n)
    starts = 0, int(np.sum(y > 0)), n
    risings, fallings = np.split(rising, starts[1:]), np.split(falling, starts[1:])
    while True:
        np.add(gradient, at_cap, out=rising)
        np.add(gradient, at_zero, out=falling)
        up = [starts[g] + int(risings[g].argmin()) for g in range(3)]
        down = [starts[g] + int(fallings[g].argmax()) for g in range(3)]
        low, high = [*map(rising.item, up)], [*map(falling.item, down)]
        violation, parts = max(
            *[(high[g] - low[g], ((up[g], 1), (down[g], -1))) for g in range(3)],
            (2 * high[2] - low[0] - low[1], ((up[0], 1), (up[1], 1), (down[2], -2))),
            (high[0] + high[1] - 2 * low[2], ((down[0], -1), (down[1], -1), (up[2], 2))),
        )
        if violation < eps:
            break
        curvature = sum([d * e * H.item(i, j) for i, d in parts for j, e in parts])
        rooms = [x[i] / -d if d < 0 else (cap[i] - x[i]) / d for i, d in parts]
        step = min(violation / max(curvature, 1e-12), *rooms)
        for i, d in parts:
            x[i] += step * d
            at_zero[i] = 0 if x[i] > 1e-12 * C else -np.inf
            at_cap[i] = 0 if x[i] < cap[i] * (1 - 1e-12) else np.inf
            gradient += step * d * H[i]

    # Each group's level lies from its high to its low, and that of beta is the mean of the others.
    low = np.minimum(low, max(high) + 1e3)
    high = np.maximum(high, low.min() - 1e3)
    total = (max(high[0] + high[1], 2 * high[2]) + min(low[0] + low[1], 2 * low[2])) / 2
    positive = (max(high[0], total - low[1]) + min(low[0], total - high[1])) / 2
    b, b_star = total / 2 - positive, -total / 2
    decision = kernel(X_test, X, *ours) @ (x[:n] * y) + b
    alpha, beta = np.reshape(x, (2, n))[:, order.argsort()]
    return {"decision": decision, "alpha": alpha, "beta": beta, "b": b, "b_star": b_star}


def svmplus_by_its_primal(C, gamma, y, X, X_star, X_test, theta=None, **p):
    """The primal in cvxpy, on features from each Gram matrix's eigenvectors. It has no alpha."""
    import cvxpy as cp

    def features(A, training, settings):
        values, vectors = np.linalg.eigh(kernel(training, training, *settings))
        kept = values > max(1e-10, 1e-13 * values[-1])
        return kernel(A, training, *settings) @ (vectors[:, kept] / values[kept] ** 0.5)

    ours, theirs = kernels_of(p)
    Z, Z_star = features(np.r_[X, X_test], X, ours), features(X_star, X_star, theirs)
    w, w_star, b = cp.Variable(Z.shape[1]), cp.Variable(Z_star.shape[1]), cp.Variable()
    xi, decision = Z_star @ w_star + cp.Variable(), Z[: len(y)] @ w + b
    objective = cp.sum_squares(w) + gamma * cp.sum_squares(w_star) + 2 * C * cp.sum(xi)
    zeta = 0
    if theta is not None:
        zeta = cp.Variable(len(y), nonneg=True)
        objective += 2 * theta * C * cp.sum(zeta)
    constraints = [cp.multiply(y, decision) >= 1 - xi - zeta, xi >= 0]
    cp.Problem(cp.Minimize(objective), constraints).solve("CLARABEL")
    return {"decision": Z[len(y) :] @ w.value + b.value}
