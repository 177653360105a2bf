"""Estimators pickled by a release open whole in this one. Never write a stored file again."""

import pickle
from pathlib import Path

import numpy as np
import pytest

# The files were written under NumPy 1, whose module names NumPy 2 still reads.
pytestmark = pytest.mark.filterwarnings("ignore:numpy.core:DeprecationWarning")


def load(name):
    return pickle.loads((Path(__file__).parents[1] / "data" / f"{name}.pickle").read_bytes())


def as_it_was(stored, then, keep_slack=False):
    """The model, once it has given what it gave when the file was written."""
    model = then["model"]
    np.testing.assert_allclose(model.decision_function(stored["X"]), then["decision"], atol=1e-11)
    if then["slack"] is not None:
        np.testing.assert_allclose(model.slack(stored["X_star"]), then["slack"], atol=1e-11)
    assert model.get_params()["keep_slack"] is keep_slack
    assert model.support_.tolist() == then["support"].tolist()
    assert str(model.solutions_[0].certificate) == then["certificate"]
    return model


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
    """The worked example of test_svmplus.py, with labels "no" and "yes"."""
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


def test_the_first_pickles_gain_what_they_lack(stored):
    linear, three = stored[1], load("kernels-and-bags-0.1.0")["model"]
    assert (linear.get_params()["theta"], linear.solver_) == (np.inf, "cvxpy")
    assert three.dual_coef_.shape == (3, len(three.support_)) == (3, len(three.support_vectors_))
    linear.coef_[:] = 3
    assert linear.decision_function([[4]]) == pytest.approx([12], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "solver"),
    [
        ("primal", "primal"),
        ("weighted", "numpy"),
        ("pruned RBF", "cvxpy"),
        ("several classes", "cvxpy"),
        ("named columns", "cvxpy"),
    ],
)
def test_svmplus_of_the_second_format(name, solver):
    stored = pickle.loads(pickle.dumps(load("models-e352414")))
    model = as_it_was(stored, stored["svmplus"][name])
    assert (model.solver_, model.theta) == (solver, np.inf)
    assert model.intercept_.tolist() == [s.b for s in model.solutions_]
    assert list(getattr(model, "feature_names_in_", [])) == list("pqr") * (name == "named columns")


def test_an_unfitted_svmplus_of_the_second_format_trains():
    stored = load("models-e352414")
    model = stored["unfitted"]
    assert not hasattr(model, "solver_")
    assert model.fit(stored["X"], stored["y"], X_star=stored["X_star"]).solver_ == "cvxpy"


def test_milkink_and_a_part_of_bags_of_the_second_format():
    stored = load("models-e352414")
    model, part, decision = stored["milkink"].values()
    np.testing.assert_allclose(model.decision_function(part), decision)
    np.testing.assert_allclose(model.decision_function(part[1:]), decision[1:])
    assert (part.ids.tolist(), model.feature_names_in_.tolist()) == ([7, 0, 3, 5], list("pqr"))
    assert part[0].tolist() == stored["X"][7::12].tolist()


@pytest.mark.parametrize(
    ("name", "solver", "theta"),
    [("auto", "cvxpy", np.inf), ("theta", "numpy", 1.5), ("auto, primal", "primal", 1.25)],
)
def test_svmplus_of_the_third_format(name, solver, theta):
    stored = pickle.loads(pickle.dumps(load("models-ca89cf6")))
    model = as_it_was(stored, stored["svmplus"][name])
    assert (model.solver_, model.theta) == (solver, theta)


def test_the_requests_of_the_third_format_lose_their_tie_to_scikit_learn():
    base = pytest.importorskip("sklearn.base")
    stored = load("requests-ca89cf6")
    model = as_it_was(stored, stored)
    assert b"sklearn" not in pickle.dumps(model)
    routing = base.clone(pickle.loads(pickle.dumps(model))).get_metadata_routing()
    assert routing.fit.requests == {"X_star": "biopsy", "sample_weight": False}
    assert routing.score.requests == {"sample_weight": None}


@pytest.mark.parametrize(
    ("name", "solver"),
    [
        ("named columns", "cvxpy"),
        ("several classes", "numpy"),
        ("primal", "primal"),
        ("requests", "numpy"),
    ],
)
def test_svmplus_of_the_fourth_format(name, solver):
    stored = pickle.loads(pickle.dumps(load("models-fa631a6")))
    model = as_it_was(stored, stored["svmplus"][name])
    assert model.solver_ == solver
    assert list(getattr(model, "feature_names_in_", [])) == list("pqr") * (name == "named columns")


@pytest.mark.parametrize("commit", ["fa631a6", "f9e0db5", "6b807f7", "f36afb1"])
def test_the_requests_of_the_fourth_to_seventh_formats(commit):
    base = pytest.importorskip("sklearn.base")
    model = load(f"models-{commit}")["svmplus"]["requests"]["model"]
    routing = base.clone(model).get_metadata_routing()
    assert routing.fit.requests == {"X_star": "biopsy", "sample_weight": False}
    assert routing.score.requests == {"sample_weight": None}


def test_milkink_and_bags_of_the_fourth_format():
    pd = pytest.importorskip("pandas")
    stored = load("models-fa631a6")
    model, bags, decision = stored["milkink"].values()
    np.testing.assert_allclose(model.decision_function(bags), decision)
    assert (model.M, model.feature_names_in_.tolist()) == (1e6, list("pqr"))
    assert bags.labels(pd.Series(stored["y"], range(100, 124))).tolist() == [0, 1] * 4


@pytest.mark.parametrize(
    ("name", "keep_slack"),
    [("named columns", False), ("primal", False), ("kept slack", True), ("several classes", True)],
)
def test_svmplus_of_the_fifth_format(name, keep_slack):
    stored = pickle.loads(pickle.dumps(load("models-f9e0db5")))
    model = as_it_was(stored, stored["svmplus"][name], keep_slack)
    assert hasattr(model, "feature_names_in_") is (name in ("named columns", "kept slack"))
    if not keep_slack:
        with pytest.raises(ValueError, match="keep_slack=True"):
            model.slack(stored["X_star"])


def test_a_constant_model_of_the_fifth_format_is_not_rounded():
    stored = load("models-f9e0db5")
    then = stored["svmplus"]["constant"]
    noise = then["model"].decision_function(stored["X"]) + 1
    assert 0 < abs(noise).max() < 1e-6
    np.testing.assert_allclose(noise, then["decision"] + 1, atol=1e-15)


def test_milkink_on_small_features_of_the_fifth_format_keeps_its_scale():
    model, bags, decision = load("models-f9e0db5")["milkink"].values()
    np.testing.assert_allclose(model.decision_function(bags), decision)
    assert (model.M, model.feature_names_in_.tolist()) == (None, list("pqr"))
    assert bags.ids.tolist() == list(range(8))


@pytest.mark.parametrize(
    "name",
    ["named columns", "kept slack", "primal", "constant", "rare feature", "one constant class"],
)
def test_svmplus_of_the_sixth_format(name):
    """The last three warned "w = 0", and still round those classes to four decimals."""
    stored = pickle.loads(pickle.dumps(load("models-6b807f7")))
    as_it_was(stored, stored["svmplus"][name], keep_slack=name == "kept slack")


@pytest.mark.parametrize(
    "name", ["named columns", "kept slack", "primal", "constant", "rare feature", "mixed decimals"]
)
def test_svmplus_of_the_seventh_format(name):
    """The last three warned "w = 0". They keep 4 decimals, 12, and either one by class."""
    stored = pickle.loads(pickle.dumps(load("models-f36afb1")))
    as_it_was(stored, stored["svmplus"][name], keep_slack=name == "kept slack")


@pytest.mark.parametrize("commit", ["6b807f7", "f36afb1"])
def test_milkink_and_bags_of_the_sixth_and_seventh_formats(commit):
    """The index of these bags came from their ids in the sixth, and from X in the seventh."""
    pd = pytest.importorskip("pandas")
    stored = load(f"models-{commit}")
    model, bags, decision = stored["milkink"].values()
    np.testing.assert_allclose(model.decision_function(bags), decision)
    assert bags.labels(pd.Series(stored["y"], range(100, 124))).tolist() == [0, 1] * 4
