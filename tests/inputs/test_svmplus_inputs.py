"""Every form of the same data gives the same SVMPlus, in bounded memory."""

import numpy as np
import pytest

from benchmarks.timing import peak_bytes
from optional import ml_dtypes, pd, pl
from svmplus import SVMPlus, gram
from test_svmplus import noisy_points

X, Y, X_STAR = noisy_points(0, n=30, n_star=1)
X, X_STAR = (2 * X).round(), (2 * X_STAR).round()
FORMS = {
    "DataFrames": lambda A: pd.DataFrame(A, index=range(30, 0, -1)),
    "nullable": lambda A: pd.DataFrame(A).astype("Int64"),
    "polars": lambda A: pl.DataFrame(A),
    "structured": lambda A: np.rec.fromarrays(A.T),
    "a column of rows": lambda A: pd.Series(list(A)),
    "objects": lambda A: A.astype(object),
    "bfloat16": lambda A: A.astype(ml_dtypes.bfloat16),
    "float32": lambda A: A.astype(np.float32),
    "strided": lambda A: np.repeat(A, 2, axis=0)[::2],
    "read-only": lambda A: np.broadcast_to(A, A.shape),
    "1-D": np.squeeze,
    "large offset": lambda A: A + 1e9,
}


@pytest.fixture(scope="module")
def model():
    return SVMPlus(keep_slack=True).fit(X, Y, X_star=X_STAR)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_model(form, model):
    other = SVMPlus(keep_slack=True).fit(form(X), Y, X_star=form(X_STAR))
    assert other.decision_function(form(X)) == pytest.approx(model.decision_function(X), abs=1e-5)
    assert other.slack(form(X_STAR)) == pytest.approx(model.slack(X_STAR), abs=1e-5)
    assert other.n_features_in_ == 4


@pytest.mark.parametrize("coding", [[0, 1], [False, True], [0.5, 7.0], ["cat", "dog"]])
@pytest.mark.parametrize("container", [list, lambda y: pd.Series(y, dtype="category")])
def test_labels_come_back_as_given(coding, container, model):
    y = container([coding[int(label > 0)] for label in Y])
    other = SVMPlus().fit(X, y, X_star=X_STAR)
    assert other.classes_.tolist() == coding
    assert other.predict(X).tolist() == [coding[int(s > 0)] for s in model.decision_function(X)]
    assert other.score(X, y) == np.mean(np.sign(model.decision_function(X)) == Y)


def test_a_fitted_model_ignores_later_changes_to_data_and_settings(model):
    A, B = X.copy(), X_STAR.copy()
    other = SVMPlus(keep_slack=True).fit(A, Y, X_star=B)
    other.set_params(kernel_x="linear", C=9, gamma=9)
    A[:], B[:] = 0, 0
    assert other.decision_function(X) == pytest.approx(model.decision_function(X))
    assert other.slack(X_STAR) == pytest.approx(model.slack(X_STAR))


def test_prediction_does_not_hold_test_size_times_training_size():
    A, y, B = noisy_points(0, n=200)
    model, many = SVMPlus(solver="numpy").fit(A, y, X_star=B), np.tile(A, (500, 1))
    scores, peak = model.decision_function(many), peak_bytes(lambda: model.predict(many))
    assert peak < 8 * len(many) * len(A) / 4
    np.testing.assert_allclose(scores, np.tile(model.decision_function(A), 500), atol=1e-12)


def test_a_list_of_huge_floats_is_read_as_floats():
    assert gram([[1e20]], [[2.0]], kernel="linear").tolist() == [[2e20]]
