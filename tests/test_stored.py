"""Estimators pickled by a release open whole in this one. Never write the stored file again."""

import pickle
from pathlib import Path

import pytest

# The file was written under NumPy 1, whose module names NumPy 2 still reads.
pytestmark = pytest.mark.filterwarnings("ignore:numpy.core:DeprecationWarning")


@pytest.fixture
def stored():
    return pickle.loads((Path(__file__).parent / "data" / "estimators-0.1.0.pickle").read_bytes())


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
