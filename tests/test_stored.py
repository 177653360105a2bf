"""Estimators pickled by a release open whole in this one. Never write a stored file again."""

import pickle
from pathlib import Path

import numpy as np
import pytest

# The files were written under NumPy 1, whose module names NumPy 2 still reads.
pytestmark = pytest.mark.filterwarnings("ignore:numpy.core:DeprecationWarning")


def load(name):
    return pickle.loads((Path(__file__).parent / "data" / f"{name}.pickle").read_bytes())


@pytest.fixture
def stored():
    return load("estimators-0.1.0")


def test_milkink_of_0_1_0(stored):
    """The example in milkink's docstring, with labels -1 and 1."""
    model = stored[0]
    assert model.decision_function([[[3]], [[1], [5]]]).tolist() == [-4, 4]
    assert model.predict([[[3]], [[5]]]).tolist() == [-1, 1]
    assert (model.solution_.interval, model.get_params()["M"]) == ((9, 23), 1)


def test_svmplus_of_0_1_0(stored):
    """The worked example of test_svmplus_theorems.py, with labels "no" and "yes"."""
    model = stored[1]
    assert model.decision_function([[4]]) == pytest.approx([2], abs=1e-5)
    assert model.predict([[-1], [1]]).tolist() == ["no", "yes"]
    assert model.slack([3]) == pytest.approx([2], abs=1e-5)
    assert str(model.solutions_[0].certificate).startswith("optimal: primal 3.5")
    assert model.get_params()["gamma"] == 3
    assert (*model.coef_[0], *model.intercept_) == pytest.approx((0.5, 0), abs=1e-5)
    assert model.solutions_[0].w is None
    assert not hasattr(model, "feature_names_in_")


def test_three_classes_with_rbf_and_poly_kernels_of_0_1_0():
    """The file holds the values that 0.1.0 gave, and must open again after another pickling."""
    stored = pickle.loads(pickle.dumps(load("kernels-and-bags-0.1.0")))
    np.testing.assert_allclose(stored["model"].decision_function(stored["X"]), stored["decision"])
    np.testing.assert_allclose(stored["model"].slack(stored["X_star"]), stored["slack"], atol=1e-12)


def test_bags_of_0_1_0(stored):
    bags = load("kernels-and-bags-0.1.0")["bags"]
    assert [bag.tolist() for bag in bags[::-1]] == [[[2]], [[1], [3]]]
    assert bags.labels([0, 0, 1]).tolist() == [1, 0]
    assert bags.to_rows(stored[0].instance_scores(bags)).tolist() == [-12, -8, -4]
