"""solver="auto": which solver runs, and that the answer does not depend on it."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cvxpy
import numpy as np
import pytest
from cvxpy.reductions.solvers.solving_chain import SolvingChain

import strategies as gen
import svmplus
from measures import calls
from optional import sparse
from svmplus import ConvergenceError, SVMPlus
from test_svmplus import noisy_points, primal_optimum

LINEAR = {"kernel_x": "linear", "kernel_xstar": "linear"}


def fit(n, form=np.asarray, **settings):
    X, y, X_star = noisy_points(0, n)
    return SVMPlus(**settings).fit(form(X), y, X_star=X_star)


def break_solver(monkeypatch, name):
    """It gives only its first answer, with alpha doubled."""
    answers = svmplus._SOLVERS[name]

    def spoilt(p, tol):
        answer = next(answers(p, tol))
        yield answer._replace(alpha=2 * answer.alpha)

    monkeypatch.setitem(svmplus._SOLVERS, name, spoilt)


@pytest.mark.parametrize(
    ("n", "settings", "solver"),
    [
        (40, {}, "numpy"),
        (201, {}, "numpy"),
        (100, LINEAR, "numpy"),
        (101, LINEAR, "primal"),
        (201, {"kernel_x": "linear"}, "numpy"),
        (122, LINEAR | {"form": lambda X: np.tile(X, 20)}, "numpy"),
        (123, LINEAR | {"form": lambda X: np.tile(X, 20)}, "primal"),  # 1.5 times 82 features
        (40, LINEAR | {"max_points": 30}, "primal"),
        (40, LINEAR | {"form": lambda X: sparse.csr_array(X)}, "primal"),
        (40, {"solver": "cvxpy"}, "cvxpy"),
    ],
)
def test_solver_tells_which_ran(n, settings, solver):
    with calls(svmplus, "_pivoting") as pivoted, calls(svmplus, "_clarabel") as by_cvxpy:
        model = fit(n, **settings)
    assert model.solver_ == solver
    assert (model.solutions_[0].w is not None) is (solver == "primal")
    assert (bool(pivoted), bool(by_cvxpy)) == (solver == "numpy", solver == "cvxpy")


@pytest.mark.parametrize("settings", [{}, LINEAR])
@pytest.mark.parametrize("n", [40, 201])
def test_auto_never_imports_cvxpy_even_where_it_fails(n, settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxpy", None)  # so that an import raises ImportError
    assert svmplus.solve(np.eye(2), np.eye(2), [-1, 1]).alpha == pytest.approx([1, 1], abs=1e-3)
    with pytest.raises(ConvergenceError, match="did not reach"):
        fit(n, **settings, tol=1e-30)


@pytest.mark.parametrize(
    ("n", "settings", "broken", "solver"),
    [(40, LINEAR, "numpy", "primal"), (201, LINEAR, "primal", "numpy")],
)
def test_auto_falls_back_and_a_named_solver_never_does(n, settings, broken, solver, monkeypatch):
    break_solver(monkeypatch, broken)
    assert fit(n, **settings).solver_ == solver
    with pytest.raises(ConvergenceError, match=f"solver='{broken}' did not reach"):
        fit(n, **settings, solver=broken)


def test_cvxpy_works_beside_a_clarabel_that_has_no_threads(monkeypatch):
    """As Clarabel 0.9 is: its settings refuse max_threads."""
    solve = SolvingChain.solve_via_data

    def strict(chain, problem, data, solver_opts):
        if "max_threads" in solver_opts:
            raise TypeError("unrecognized solver setting 'max_threads'")
        return solve(chain, problem, data, solver_opts=solver_opts)

    modules = {"cvxpy": cvxpy, "clarabel": SimpleNamespace(DefaultSettings=object)}
    monkeypatch.setattr(SolvingChain, "solve_via_data", strict)
    monkeypatch.setattr(svmplus, "import_module", modules.get)
    assert fit(40, solver="cvxpy").solver_ == "cvxpy"


@pytest.mark.filterwarnings("ignore:w = 0")
@pytest.mark.parametrize(("name", "C", "gamma"), [("wine", 100, 0.01), ("breast_cancer", 10, 0.1)])
def test_auto_reaches_the_primal_on_few_raw_points(name, C, gamma):
    X, y, X_star = (A[:80] for A in gen.real_task(name, standardised=False))
    model = SVMPlus(C=C, gamma=gamma, **LINEAR).fit(X, y, X_star=X_star)
    optimum, *_ = primal_optimum(X, X_star, y, C, gamma)
    assert model.solver_ == "primal"
    assert model.solutions_[0].certificate.primal == pytest.approx(optimum, rel=1e-5)


def test_auto_does_not_try_every_solver_on_a_w_that_is_plainly_zero():
    X, y, X_star = noisy_points(0, 400, shift=0.3)
    with calls(np.linalg, "cholesky") as steps, pytest.warns(UserWarning, match="^w = 0"):
        SVMPlus(**LINEAR).fit(X, y, X_star=X_star[:, 1])
    assert len(steps) < 30


FORK = """
import multiprocessing, numpy as np, svmplus

def fit(seed):
    X = np.random.default_rng(seed).normal(size=(150, 5))
    y, K = np.sign(X[:, 0]), svmplus.rbf(X, X, 0.2)
    svmplus.train(K, K, y)
    return svmplus.SVMPlus(solver="cvxpy").fit(X, y, X_star=X).solver_

fit(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(fit, [1]))
"""


def test_a_fit_by_cvxpy_does_not_hang_later_fits_in_a_forked_pool():
    process = subprocess.Popen(
        [sys.executable, "-c", FORK],
        cwd=Path(svmplus.__file__).parent,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        assert process.communicate(timeout=60)[0] == "['cvxpy']\n"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("n", "scale", "max_points", "solver"),
    [
        (40, 1, 40, "numpy"),
        (40, 1, 99, "numpy"),
        (40, 1, 39, "primal"),
        (300, 1, 300, "primal"),
        (40, 1e5, 40, "primal"),
    ],
)
def test_auto_takes_a_solver_that_can_solve_two_linear_kernels(n, scale, max_points, solver):
    """At a scale of 1e5 the dual has lost its digits."""
    X, y, X_star = noisy_points(0, n)
    model = svmplus.SVMPlus(kernel_x="linear", kernel_xstar="linear", max_points=max_points)
    (s,) = model.fit(X * scale, y, X_star=X_star).solutions_
    assert model.solver_ == solver
    assert model.coef_[0] == pytest.approx(primal_optimum(X * scale, X_star, y, 1, 1)[1], rel=1e-2)
    assert (
        {*np.flatnonzero(s.alpha > 1e-3)} <= {*model.support_} <= {*np.flatnonzero(s.alpha > 1e-9)}
    )
