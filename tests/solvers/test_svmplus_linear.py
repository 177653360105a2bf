"""The primal solver: the same problem as the dual's, read in blocks."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strategies as gen
import svmplus
from benchmarks.timing import peak_bytes
from measures import calls
from optional import sparse
from test_svmplus import noisy_points, problems, rbf

PRIMAL = {"kernel_x": "linear", "kernel_xstar": "linear", "solver": "primal", "keep_slack": True}
AWKWARD = {
    "as drawn": lambda Z: Z,
    "rank-deficient": lambda Z: np.column_stack([Z, Z[:, 0], Z.sum(axis=1)]),
    "constant": lambda Z: np.column_stack([Z, np.full(len(Z), 7.0), np.zeros(len(Z))]),
    "badly scaled": lambda Z: Z * np.resize([1e-6, 100, 1], Z.shape[1]),
}
awkward = st.sampled_from([*AWKWARD]).map(AWKWARD.get)
ignore_w_zero = pytest.mark.filterwarnings("ignore:w = 0")


def assert_certified(Z, Z_star, y, C, gamma, s, tol=1e-6):
    """Weak duality, from the features."""
    xi, delta = Z_star @ s.w_star + s.b_star, s.alpha + (s.beta - C)
    primal = (s.w @ s.w + gamma * s.w_star @ s.w_star) / 2 + np.sum(C * xi)
    dual = (
        s.alpha.sum()
        - (((s.alpha * y) @ Z) ** 2).sum() / 2
        - ((delta @ Z_star) ** 2).sum() / 2 / gamma
    )
    assert min(xi.min(), (y * (Z @ s.w + s.b) - 1 + xi).min(), s.alpha.min(), s.beta.min()) > -1e-9
    assert primal == pytest.approx(dual, rel=2 * tol)
    assert primal == pytest.approx(s.certificate.primal, rel=1e-7)


@ignore_w_zero
@given(problems(), awkward, awkward)
def test_primal_solver_agrees_with_the_cvxpy_dual(p, change, change_star):
    p = p._replace(Z=change(p.Z), Z_star=change_star(p.Z_star))
    primal, dual = (
        svmplus.solve_linear(*p[:3], **p.costs),
        svmplus.solve(*p.data, **p.costs, solver="cvxpy", tol=1e-5),
    )
    assert primal.certificate.primal == pytest.approx(dual.certificate.dual, rel=2e-5)
    error = primal.w - (dual.alpha * p.y) @ p.Z
    assert error @ error <= 1e-4 * dual.certificate.primal
    assert (dual.w, dual.w_star) == (None, None)


@ignore_w_zero
@pytest.mark.parametrize("kind", ["informative", "noise", "separable", "many"])
def test_the_whole_grid_is_certified_in_few_steps(kind):
    X, y, X_star = noisy_points(0, n=1000, shift=3 if kind == "separable" else 0.7)
    X_star = {"noise": X_star[:, 1:], "many": rbf(X_star, X_star[:30], 0.5)}.get(kind, X_star)
    with calls(np.linalg, "cholesky") as steps:
        for C, gamma in itertools.product([1e-3, 0.1, 10, 1e3], repeat=2):
            s = svmplus.solve_linear(X, X_star, y, C=C, gamma=gamma)
            assert_certified(X, X_star, y, C, gamma, s)
    assert len(steps) <= 16 * 21


def test_a_loose_tol_stops_early_and_one_out_of_reach_raises():
    X, y, X_star = noisy_points(0, n=300)
    with calls(np.linalg, "cholesky") as loose:
        svmplus.solve_linear(X, X_star, y, tol=1e-2)
    with calls(np.linalg, "cholesky") as tight:
        svmplus.solve_linear(X, X_star, y, tol=1e-9)
    assert len(loose) < len(tight)
    with pytest.raises(svmplus.ConvergenceError, match=r"(?s)'primal' did not reach.*FAILS"):
        svmplus.solve_linear(X, X_star, y, tol=1e-30)


@pytest.mark.parametrize("scale", [1e100, 1e200])
def test_features_out_of_range_raise(scale):
    X, y, X_star = noisy_points(0)
    with pytest.raises(svmplus.ConvergenceError, match="Standardise"):
        svmplus.solve_linear(X * scale, X_star * scale, y)


def test_a_singular_newton_matrix_is_damped_until_it_factorises():
    X, y, X_star = noisy_points(0, n=2000)
    twins = np.tile(X, 30) * 1e5
    s = svmplus.solve_linear(twins, X_star, y, tol=1e-4)
    hard = svmplus.solve_linear(X * 1e3, X_star, y, tol=1e-4)
    assert s.certificate.primal == pytest.approx(hard.certificate.primal, rel=1e-3)


def test_solve_linear_warns_when_w_is_zero():
    X, y, X_star = noisy_points(0, n=200, shift=0.3)
    with pytest.warns(UserWarning, match="^w = 0") as seen:
        assert abs(svmplus.solve_linear(X, X_star[:, 1], y).w).max() < 1e-4
    assert [w.filename for w in seen] == [__file__]


def mapped(A, folder):
    path = folder / f"{A.shape[1]}.npy"
    np.save(path, A)
    return np.load(path, mmap_mode="r")


FORMS = {
    "float32": lambda A, _: A.astype("f4"),
    "int8": lambda A, _: A.astype("i1"),
    "memory map": mapped,
    "CSR": lambda A, _: sparse.csr_matrix(A, dtype="f4"),
    "COO": lambda A, _: sparse.coo_array(A),
}


@pytest.fixture(scope="module")
def many():
    X, y, X_star = noisy_points(0, n=8000)
    X = np.column_stack([X, np.random.default_rng(1).random((len(X), 96)) < 0.05])
    X, X_star = (4 * X).round(), (4 * X_star).round()
    model = svmplus.SVMPlus(**PRIMAL, max_points=10).fit(X, y, X_star=X_star)
    assert_certified(X, X_star, y, 1, 1, model.solutions_[0])
    return X, y, X_star, model


@pytest.mark.parametrize("form", FORMS)
def test_every_form_trains_and_predicts_without_a_dense_copy(form, many, tmp_path):
    X, y, X_star, expected = many
    A, B = FORMS[form](X, tmp_path), FORMS[form](X_star, tmp_path)
    model = svmplus.SVMPlus(**PRIMAL)
    assert peak_bytes(lambda: model.fit(A, y, X_star=B)) < 500 * len(y)  # a copy has 800 a point
    assert peak_bytes(lambda: model.predict(A)) < 300 * len(y)
    assert model.decision_function(A) == pytest.approx(expected.decision_function(X), abs=1e-6)
    assert model.slack(B) == pytest.approx(expected.slack(X_star), abs=1e-6)


def test_a_finite_theta_needs_under_500_bytes_a_point():
    X, y, X_star = noisy_points(0, n=40_000)
    model = svmplus.SVMPlus(**PRIMAL, theta=2)
    assert peak_bytes(lambda: model.fit(X, y, X_star=X_star)) < 500 * len(y)


def test_the_dual_bound_judges_an_answer_of_the_primal_solver_that_certify_rejects():
    X, y, X_star = (A[:300] for A in gen.cancer())
    rejected = 0
    for C, gamma in itertools.product(10.0 ** np.arange(-3, 3), repeat=2):
        s = svmplus.solve_linear(X, X_star, y, C=C, gamma=gamma)
        verdict = svmplus.certify(X @ X.T, X_star @ X_star.T, y, s.alpha, s.beta, C=C, gamma=gamma)
        rejected += not verdict
        assert verdict.dual == pytest.approx(s.certificate.primal, rel=1.01e-6)
    assert 0 < rejected < 18
