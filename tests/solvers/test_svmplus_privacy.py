"""A fitted SVMPlus keeps no rows of X*, unless it is asked to. It does give away their slack."""

import pickle

import numpy as np
import pytest

from optional import pd
from svmplus import SVMPlus
from test_svmplus import noisy_points, rbf

X, Y, X_STAR = noisy_points(0, n=30)


def narrow(A, B):
    return rbf(A, B, 0.5)


def leaked(model):
    """How many of the numbers in X*, and of the names of its columns, stand in the pickle."""
    stored = pickle.dumps(model)
    secrets = [b"biopsy", b"grade", *(value.tobytes() for value in X_STAR.flat)]
    return sum(secret in stored for secret in secrets)


def fit(model, y=Y):
    return model.fit(X, y, X_star=pd.DataFrame(X_STAR, columns=["biopsy", "grade"]))


@pytest.mark.parametrize("y", [Y, X[:, :3].argmax(axis=1)], ids=["two classes", "three"])
@pytest.mark.parametrize("theta", [1, np.inf])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", narrow])
def test_the_pickle_holds_no_row_or_name_of_x_star(kernel, theta, y):
    model = SVMPlus(kernel_xstar=kernel, theta=theta)
    assert leaked(fit(model, y)) == 0
    assert leaked(fit(model.set_params(keep_slack=True), y)) >= 2


def test_the_primal_solver_keeps_no_w_star():
    model = SVMPlus(kernel_x="linear", kernel_xstar="linear", solver="primal", keep_slack=True)
    w_star = fit(model).solutions_[0].w_star
    stored = pickle.dumps(fit(model.set_params(keep_slack=False)))
    assert not any(value.tobytes() in stored for value in w_star)


def test_a_refit_without_the_option_forgets_what_was_kept_and_predicts_the_same():
    model = fit(SVMPlus(keep_slack=True))
    before = model.decision_function(X)
    assert leaked(fit(model.set_params(keep_slack=False))) == 0
    assert model.decision_function(X).tolist() == before.tolist()
    with pytest.raises(ValueError, match="keep_slack=True"):
        model.slack(X_STAR)


def test_a_model_gives_away_a_binary_x_star_at_its_support_vectors():
    """Their slack is 1 - y (f + b), and that takes one value for each sex."""
    A, target = pytest.importorskip("sklearn.datasets").load_diabetes(return_X_y=True)
    sex = A[:, 1] > 0
    model = SVMPlus(C=10).fit(np.delete(A, 1, axis=1), target > 140, X_star=sex)
    xi = 1 - np.sign(model.dual_coef_[0]) * model.decision_function(model.support_vectors_)
    assert (xi < xi.mean()).tolist() == sex[model.support_].tolist()
    assert len(xi) == 211
