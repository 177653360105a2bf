"""Each file, cut at the end of the paper, runs on plain arrays and gives what the whole gives."""

import builtins
import dis
import itertools
import sys
import types
from pathlib import Path

import cvxpy
import numpy as np
import pytest
from hypothesis import given

import milkink
import strategies as gen
import svmplus


def head(module):
    text, _ = Path(module.__file__).read_text().split("\n# End of the paper")
    alone = types.ModuleType(f"{module.__name__}_head")
    sys.modules[alone.__name__] = alone  # where dataclasses look for it
    exec(text, vars(alone))
    alone.lines = text.count("\n") + 2
    return alone


MIL, SVM = head(milkink), head(svmplus)


@pytest.mark.parametrize(("alone", "limit"), [(MIL, 180), (SVM, 220)])
def test_a_head_is_short_and_uses_nothing_below_it(alone, limit):
    functions = [f for f in vars(alone).values() if getattr(f, "__globals__", 0) is vars(alone)]
    used = {i.argval for f in functions for i in dis.Bytecode(f) if i.opname == "LOAD_GLOBAL"}
    assert "np" in used
    assert used <= {*vars(alone), *vars(builtins)}
    assert alone.lines <= limit


@given(gen.seeds, gen.formulations)
def test_the_head_of_milkink_is_what_fit_computes(seed, formulation):
    bags, y = gen.gaussian_bags(seed)
    X, sizes = np.concatenate(bags), np.array(list(map(len, bags)))
    w = MIL._barycenter_normal(X, sizes, y == 1, 1e6)
    solution = MIL._scan(*MIL._kinks(X @ w, sizes, y == 1, formulation))
    model = milkink.MILKink(formulation=formulation).fit(bags, y)
    assert w.tolist() == model.coef_.tolist()
    assert vars(solution) == vars(model.solution_)


@pytest.mark.parametrize(
    ("kernel", "kernel_star"), [*itertools.permutations(["linear", "poly", "rbf"], 2)]
)
def test_the_head_of_svmplus_is_what_fit_computes(kernel, kernel_star):
    X, y, X_star = gen.noisy_points(0, n=25)
    formulas = {
        "linear": lambda A: SVM._linear(A, A),
        "poly": lambda A: SVM._poly(A, A, 2),
        "rbf": lambda A: SVM._rbf(((A[:, None] - A) ** 2).sum(axis=2), 0.3),
    }
    p = SVM._Problem(formulas[kernel](X), formulas[kernel_star](X_star), y, np.full(25, 2.0), 3.0)
    problem = SVM._dual(p, lambda x, K: cvxpy.quad_form(x, cvxpy.psd_wrap(K)))
    value = problem.solve(solver="CLARABEL")
    alpha, beta = problem.var_dict["alpha"].value, problem.var_dict["beta"].value
    f, s = SVM._f_and_s(p, alpha, SVM._delta(alpha, beta, p.C))
    b, b_star = SVM._biases(y, f, s)

    model = svmplus.SVMPlus(C=2, gamma=3, kernel_x=kernel, kernel_xstar=kernel_star)
    model.set_params(degree_x=2, degree_xstar=2, gamma_x=0.3, gamma_xstar=0.3)
    model.fit(X, y, X_star=X_star)
    assert value == pytest.approx(model.solutions_[0].certificate.dual, rel=1e-6)
    assert f + b == pytest.approx(model.decision_function(X), abs=1e-3)
    assert s + b_star == pytest.approx(model.slack(X_star), abs=1e-3)
