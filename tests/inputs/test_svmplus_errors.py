"""Bad input to svmplus gets an error that names the cause, the place and the remedy."""

import pickle
import sys
from decimal import Decimal

import numpy as np
import pytest

from benchmarks.timing import peak_bytes
from optional import pd, sparse
from svmplus import ConvergenceError, SVMPlus, certify, gram, solve, solve_linear, train
from test_svmplus import noisy_points, rbf

X, Y, X_STAR = noisy_points(0, n=20)
K, ONES = rbf(X, X, 1), np.ones(20)
NAN, INF = np.nan, np.inf
WIDE = np.full((20, 1999), NAN)  # refused for its width before it is read
PRIMAL = {"kernel_x": "linear", "kernel_xstar": "linear", "solver": "primal"}


def fit(X=X, y=Y, X_star=X_STAR, **settings):
    return SVMPlus(**settings).fit(X, y, X_star=X_star)


def row_17(A, value):
    return np.where(np.arange(20)[:, None] == 17, value, A)


FUNCTIONS = [
    lambda **settings: solve(K, K, Y, **settings),
    lambda **settings: solve_linear(X, X_STAR, Y, **settings),
    lambda **settings: certify(K, K, Y, ONES, ONES, **settings),
]


def never(A, B):
    pytest.fail("a Gram matrix was built")


VALUE_ERRORS = [
    (lambda: fit(row_17(X, NAN)), "X holds NaN or infinity in row 17; drop or impute"),
    (lambda: fit(X_star=row_17(X_STAR, INF)), "X_star holds NaN or infinity in row 17"),
    (lambda: fit().predict(row_17(X, -INF)), "X holds NaN or infinity in row 17"),
    (
        lambda: fit(keep_slack=True).slack(row_17(X_STAR, NAN)),
        "X_star holds NaN or infinity in row 17",
    ),
    (lambda: fit(np.ma.masked_less(X, 0)), "X is masked; impute"),
    (lambda: fit([[1, 2], [3]]), "X has rows of different lengths"),
    (
        lambda: fit(X[:, 0]),
        r"X has shape \(20,\); .* numpy.reshape\(X, \(1, -1\)\) makes one point",
    ),
    (lambda: fit(X[:0]), r"X is empty, with shape \(0, 4\); give it rows and columns$"),
    (lambda: fit().predict(pd.DataFrame(X)[:0]), "X is empty, .* give it rows and columns$"),
    (lambda: fit(X_star=X_STAR[1:]), "X_star has 19 rows but X has 20"),
    (lambda: fit(y=[*Y[1:], NAN]), "y is missing for row 19"),
    (lambda: fit(y=["a"] * 19 + [NAN]), "y is missing for row 19"),
    (lambda: fit(y=["a"] * 19 + [None]), "y is missing for row 19"),
    (lambda: fit(y=pd.array([None, *(Y[1:] > 0)], dtype="boolean")), "y is missing for row 0"),
    (lambda: fit(y=[[1], [1, 2]] * 10), "y has rows of different lengths"),
    (lambda: fit(y=Y[1:]), r"y has shape \(19,\) for 20 rows"),
    (lambda: fit(y=X_STAR, X_star=Y), r"y has shape \(20, 2\)"),
    (lambda: fit(y=X_STAR[:, 0], X_star=Y), "20 different values in 20 rows, like a measurement"),
    (lambda: fit(y=["a"] * 20), "one class only: all 20 labels are a"),
    (lambda: fit().predict(X[:, :3]), "X has 3 features but fit saw 4"),
    (lambda: fit(keep_slack=True).slack(X), "X_star has 4 features but fit saw 2"),
    (lambda: SVMPlus().predict(X), "not fitted; call fit"),
    (lambda: SVMPlus().slack(X_STAR), "not fitted; call fit"),
    (lambda: fit().slack(X_STAR), "keeps no rows of X_star; fit it with keep_slack=True"),
    (lambda: fit(keep_slack="no"), r"keep_slack must be one of \(False, True\)"),
    (lambda: solve(K, K, Y, max_points=19), "20 training points exceed max_points=19"),
    (lambda: fit(kernel_x="gauss"), r"kernel_x must be one of \('linear', 'poly', 'rbf'\)"),
    (lambda: fit(kernel_xstar="RBF"), "kernel_xstar must be one of .* got 'RBF'"),
    (lambda: gram(X, X, kernel=K), "kernel must be one of"),
    (
        lambda: fit(solver="osqp"),
        r"solver must be one of \('auto', 'cvxpy', 'numpy', 'primal'\); got 'osqp'",
    ),
    (lambda: solve(K, K, Y, solver="np"), "solver must be one of"),
    (lambda: SVMPlus().set_params(cost=1), r"name must be one of \('C'"),
    (lambda: fit(degree_x=2.5), "degree_x must be a whole number"),
    (lambda: fit(kernel_x="poly", degree_x=999), "Gram matrix of X holds NaN .* standardise"),
    (lambda: fit(X * 1e200), "variance of X .* standardise"),
    (lambda: fit(X_star=X_STAR * 1e-200), "variance of X_star .* standardise"),
    (
        lambda: fit(kernel_x=lambda A, B: A),
        r"on X: its result must have shape \(20, 20\) but has \(20, 4\)",
    ),
    (lambda: fit(kernel_xstar=lambda A, B: -A @ B.T), "of X_star .* not positive semidefinite"),
    (lambda: gram(X, X_STAR), r"A has shape \(20, 4\) and B \(20, 2\)"),
    (lambda: solve(X, K, Y), r"K has shape \(20, 4\); 20 labels need \(20, 20\)"),
    (lambda: solve(K, K[1:, 1:], Y), r"K_star has shape \(19, 19\)"),
    (lambda: solve(K, np.triu(K), Y), "K_star is not symmetric"),
    (lambda: fit(X[:5], [0.1, 0.1, 1.7, 2.3, 3.9], [0] * 5), "4 different values in 5 rows"),
    (lambda: fit(X[:4], [0, 0, 1, Decimal("1.5")], [0] * 4), "3 different values in 4 rows"),
    (lambda: fit(max_points=1), "20 training points exceed max_points=1:"),
    (lambda: solve(row_17(K, NAN), K, Y), "K holds NaN"),
    (lambda: solve(1 - K, K, Y), "K is not positive semidefinite"),
    (lambda: solve(K, (X @ X.T).astype("f4"), Y), "K_star .* semidefinite; .* float64"),
    (lambda: certify(K, 1e-30 * (1 - K), Y, ONES, ONES), "K_star .* not positive semidefinite"),
    (lambda: solve(K, K, Y > 0), "both -1 and 1, and nothing else"),
    (lambda: solve(K, K, ONES), "both -1 and 1"),
    (lambda: solve(K, K, Y[1:]), r"K has shape \(20, 20\); 19 labels need"),
    (lambda: certify(K, K, Y, ONES, ONES[1:]), r"beta must have shape \(20,\) but has \(19,\)"),
    (lambda: certify(K, K, Y, ONES, ONES, [0, 1]), r"b must have shape \(\)"),
    (lambda: fit(max_points=19, kernel_x=never), "20 training points exceed max_points=19"),
    (
        lambda: fit(np.ones((20_000, 1)), np.arange(20_000) % 2, np.ones(20_000), kernel_x=never),
        r"20000 training points exceed max_points=10000: .* about 48 GB",
    ),
    (lambda: fit(max_points=None), "max_points must be a positive number"),
    *[
        (lambda c=call, s={name: bad}: c(**s), f"{name} must be a positive, finite number")
        for call, names in [
            (fit, ["C", "gamma", "tol", "gamma_x", "gamma_xstar", "degree_x"]),
            *[(call, ["C", "gamma", "tol"]) for call in FUNCTIONS],
        ]
        for name in names
        for bad in (0, -1, NAN, INF, "auto")
    ],
    (
        lambda: fit(kernel_x="precomputed"),
        r"kernel_x cannot be precomputed; .* solve\(K, K_star, y",
    ),
    (
        lambda: solve(K, K, Y, solver="primal"),
        r"solver must be one of \('auto', 'cvxpy', 'numpy'\)",
    ),
    (lambda: fit(solver="primal"), 'needs kernel_x="linear" and .*Nystroem'),
    (lambda: fit(solver="primal", kernel_x="linear"), 'kernel_xstar="linear"; .*Nystroem'),
    (lambda: solve_linear(WIDE, X_STAR, Y), '2001 features.* at most 2000.* solver="numpy"'),
    (lambda: fit(WIDE, **PRIMAL), "2001 features"),
    (lambda: fit(WIDE[:, 1:], **PRIMAL), "X holds NaN"),
    (lambda: fit(row_17(X, [0, 0, NAN, 0])), "X holds NaN or infinity in row 17"),
    (lambda: fit(max_points=0), "max_points must be a positive number"),
    (lambda: fit(X[:1], [7], [0]), "all 1 labels are 7"),
    (lambda: solve(K[:0, :0], K, Y), r"K has shape \(0, 0\)"),
    (lambda: solve(K, K, range(20)), "both -1 and 1"),
    (lambda: fit(row_17(X, NAN), **PRIMAL), "X holds NaN or infinity in row 17"),
    (lambda: solve_linear(sparse.csr_array(row_17(X, NAN)), X_STAR, Y), "X holds NaN .* row 17"),
    (lambda: solve_linear(X, row_17(X_STAR, INF), Y), "X_star holds NaN or infinity in row 17"),
    (lambda: solve_linear(X, X_STAR[1:], Y), "X_star has 19 rows but X has 20"),
    (lambda: solve_linear(X, X_STAR, Y > 0), "both -1 and 1"),
    (lambda: fit().predict(np.r_[np.ones((70_000, 4)), [[NAN] * 4]]), "X holds .* row 70000;"),
    (lambda: gram(X, row_17(X, NAN)), "B holds NaN or infinity in row 17"),
    (lambda: solve(K, K, Y, C=ONES[1:]), r"C must have shape \(20,\) but has \(19,\)"),
    (lambda: fit(C=[1]), r"C must have shape \(20,\) but has \(1,\)"),
    *[
        (lambda v=v: solve(K, K, Y, C=row_17(1, v)), "C must be positive .* not for point 17")
        for v in (0, -1, NAN, INF)
    ],
    *[
        (lambda w=w: SVMPlus().fit(X, Y, X_star=X_STAR, sample_weight=w), message)
        for w, message in [
            *[(row_17(1, v), "sample_weight must be finite, not negative") for v in (-1, NAN, INF)],
            (0 * ONES, "not all zero"),
            (ONES[1:], r"sample_weight must have shape \(20,\)"),
            (Y > 0, "one class only"),
        ]
    ],
    *[
        (lambda c=call, t=bad: c(theta=t), r"theta must be a number from 1 .* got")
        for call in (fit, *FUNCTIONS)
        for bad in (0.99, -INF, NAN, "2", None)
    ],
    *[(lambda c=call: c(C=1e308), "C=1e.308 overflows .* smaller C") for call in FUNCTIONS],
    (lambda: fit().score(X, Y.astype(str)), "y holds '-?1'; code it as in fit"),
    (lambda: fit().score(X, 1 * (Y > 0)), r"y holds 0; code it as in fit, by \[-1  1\]"),
    (lambda: fit(y=Y > 0).score(X, Y), "y holds -1; code it as in fit"),
    (lambda: fit().score(X, 0 * Y), "y holds 0; code it as in fit"),
    (lambda: fit(gamma="scale"), "gamma is not a kernel width.* gamma_x"),
]
TYPE_ERRORS = [
    (lambda: SVMPlus().fit(X, Y), r"X_star is required, by name: call fit\(X, y, X_star=X_star\)"),
    (lambda: SVMPlus().fit(X, X_STAR, Y), r"not the R package's fit\(X, X_star, y\)"),
    (lambda: SVMPlus().fit(X, X_STAR, y=Y), "multiple values for argument 'y'"),
    (lambda: fit(X.astype(str)), "X must hold real numbers but holds str"),
    (lambda: fit(X_star=X_STAR * 1j), "X_star must hold real numbers but holds complex"),
    (lambda: fit(pd.DataFrame(X).assign(name="a")), "column 'name' of X must hold real .* str"),
    (lambda: fit(sparse.csr_array(X)), "is sparse; pass its toarray.* sparse_threshold=0"),
    (lambda: fit(X_star=sparse.csr_matrix(X)), "is sparse; pass its toarray"),
    (lambda: fit(y=["a", 1] * 10), "y mixes types"),
    (lambda: fit(y=[b"a", 1] * 10), "y mixes types"),
    (lambda: solve_linear(sparse.csr_array(X * 1j), X_STAR, Y), "X must hold real .* complex"),
    (lambda: certify(K, K, Y, ONES, None), "beta is needed .* decision values"),
]


@pytest.mark.parametrize(
    ("kind", "call", "message"),
    [pytest.param(ValueError, *case, id=case[1]) for case in VALUE_ERRORS]
    + [pytest.param(TypeError, *case, id=case[1]) for case in TYPE_ERRORS],
)
def test_bad_input_is_named(kind, call, message):
    with pytest.raises(kind, match=message):
        call()


def test_a_c_for_each_row_in_cross_validation_is_pointed_to_sample_weight_which_works():
    validate = pytest.importorskip("sklearn.model_selection").cross_validate
    costs, train_rows = 0.1 * (1 + np.arange(20) % 4), np.arange(5, 20)
    folds = {"cv": [(train_rows, np.arange(5))], "error_score": "raise", "return_estimator": True}
    with pytest.raises(ValueError, match=r"\(15,\) but has \(20,\); give one C, .* sample_weight"):
        validate(SVMPlus(C=costs), X, Y, params={"X_star": X_STAR}, **folds)
    widths = {"gamma_x": 1, "gamma_xstar": 1}
    params = {"X_star": X_STAR, "sample_weight": costs}
    (model,) = validate(SVMPlus(**widths), X, Y, params=params, **folds)["estimator"]
    meant = fit(X[5:], Y[5:], X_STAR[5:], C=costs[5:], **widths)
    assert model.decision_function(X) == pytest.approx(meant.decision_function(X))


@pytest.mark.parametrize("call", [fit, *FUNCTIONS, lambda **C: train(K, K, Y, **C)])
def test_an_infinite_c_is_pointed_to_a_large_finite_one(call):
    with pytest.raises(ValueError, match="use a large finite C"):
        call(C=INF)


def test_the_large_finite_c_that_is_advised_gives_a_hard_margin():
    with pytest.raises(ValueError, match="such as") as refusal:
        fit(C=INF)
    model = fit(C=float(str(refusal.value).split()[-1]))
    assert (Y * model.decision_function(X)).min() == pytest.approx(1)


@pytest.mark.parametrize("y", [np.arange(20.0) % 10, np.arange(20.0), [0.5, 1.5], [0.5, 1.5, 1.5]])
def test_labels_that_are_no_measurement_are_accepted(y):
    assert len(fit(X[: len(y)], y, X_STAR[: len(y)], solver="numpy").classes_) == len(set(y))


def test_a_series_gets_remedies_that_it_can_follow():
    table = pd.DataFrame(X, columns=list("abcd"))
    model = fit(table)
    with pytest.raises(ValueError, match=r"X\.to_frame\(\)\.T makes one point"):
        model.predict(table.iloc[0])
    assert model.predict(table.iloc[0].to_frame().T) == model.predict(X)[0]
    with pytest.raises(ValueError, match=r"X\.to_frame\(\) one feature"):
        fit(table["a"])
    assert fit(table["a"].to_frame()).n_features_in_ == 1


@pytest.mark.parametrize(
    ("in_fit", "in_score"),
    [
        (["No", "Yes"], ["no", "yes"]),
        (["No", "Yes"], ["No", "yes"]),
        ([0, 1], [1, 2]),
        ([0, 1], [0.1, 0.9]),
        ([0, 1], [0, 0.5, 1]),
        ([0, 1], [-1]),
        (["A", "B", "C"], ["a", "b"]),
    ],
)
@pytest.mark.filterwarnings("ignore:w = 0")
def test_score_refuses_labels_that_are_coded_in_another_way(in_fit, in_score):
    model = fit(y=np.resize(in_fit, 20))
    with pytest.raises(ValueError, match="code it as in fit"):
        model.score(X, np.resize(in_score, 20))


@pytest.mark.parametrize(
    ("in_fit", "in_score", "share"),
    [
        ([0, 1], [2], 0),  # one row that LeaveOneOut holds back
        ([0, 1], [-1], 0),
        ([0, 1], [2, 2], 0),  # a fold of sorted rows
        ([0, 1], [0, 1, 2, 1], 3 / 4),
        ([0, 1], [0, 0], 1 / 2),
        ([0.5, 1.5], [0.5, 1.5], 1),
        (["a", "b", "c"], ["a", "d"], 1 / 2),
    ],
)
def test_score_counts_a_class_that_fit_did_not_see_as_wrong(in_fit, in_score, share):
    model = fit(y=np.resize(in_fit, 20), C=100, gamma_x=10)  # which learns every row by heart
    assert model.score(X[: len(in_score)], in_score) == share


def test_score_accepts_the_fractional_classes_of_a_pickle_from_before_0_5_0():
    model = fit(y=np.arange(20) % 3, C=100, gamma_x=10)
    model.classes_ = model.classes_ / 2
    assert model.score(X, np.arange(20) % 3 / 2) == 1


@pytest.mark.parametrize("settings", [{}, PRIMAL])
def test_a_gamma_that_overflows_gets_its_remedy(settings):
    with pytest.raises(ConvergenceError, match=r"at C=1 and gamma=1e-310\. .* a larger gamma"):
        fit(gamma=1e-310, **settings)


@pytest.mark.parametrize("call", [lambda: fit(solver="cvxpy"), lambda: train(K, K, Y)])
def test_without_cvxpy_the_error_says_what_to_install(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    with pytest.raises(ImportError, match=r"^pip install cvxpy, or .* default solver$"):
        call()


def test_a_failed_fit_leaves_the_estimator_as_it_was():
    model = fit(max_points=20).set_params(tol=1e-30)
    before = pickle.dumps(model)
    with pytest.raises(ConvergenceError):
        model.fit(X[:, :2], Y > 0, X_star=X)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("settings", [{}, {"kernel_x": "linear", "kernel_xstar": "linear"}, PRIMAL])
def test_a_huge_sparse_matrix_is_refused_before_it_is_made_dense(settings):
    huge, y = sparse.eye(2000, 2**21, format="csr"), np.arange(2000) % 2
    model = fit()

    def refuse():
        for call in (
            lambda: fit(huge, y, y, **settings),
            lambda: fit(y[:, None], y, huge, **settings),
            lambda: model.predict(huge),
            lambda: gram(huge, huge),
        ):
            with pytest.raises((TypeError, ValueError), match=r"is sparse|209715\d features"):
                call()

    assert peak_bytes(refuse) < 1e6


@pytest.mark.parametrize("values", [200_000, 1001])
def test_an_integer_measurement_is_refused_before_its_classes_are_laid_out(values):
    y = np.arange(200_000) % values

    def refuse():
        with pytest.raises(ValueError, match=f"{values} different values .* like a measurement"):
            fit(y[:, None], y, y, **PRIMAL)

    assert peak_bytes(refuse) < 100 * len(y)
