"""A `Bags` stays a `Bags` in scikit-learn's tools, so its ids and columns are still checked."""

import numpy as np
import pytest

from milkink import Bags, MILKink
from optional import da, pd
from test_milkink import gaussian_bags

pytest.importorskip("sklearn")
from sklearn import model_selection as selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsRestClassifier

LISTED, Y = gaussian_bags(0, bags=30)
X = np.concatenate(LISTED)
IDS = np.repeat(np.random.default_rng(0).permutation(30) + 100, list(map(len, LISTED)))
GRID = {"formulation": [1, 2]}


def table(columns="abc"):
    return Bags(pd.DataFrame(X, columns=list("abc"))[list(columns)], IDS)


def test_a_split_keeps_the_ids_and_the_rows():
    train, test = selection.train_test_split(table(), test_size=10, shuffle=False)
    assert (train.shape, test.shape) == ((20,), (10,))
    assert [*train.ids, *test.ids] == table().ids.tolist()
    assert [bag.tolist() for bag in [*train, *test]] == [bag.tolist() for bag in LISTED]


@pytest.mark.parametrize(
    ("tool", "y"),
    [
        (lambda: selection.GridSearchCV(MILKink(), GRID, cv=3), Y),
        (lambda: selection.RandomizedSearchCV(MILKink(), GRID, n_iter=2, cv=3, random_state=0), Y),
        (lambda: CalibratedClassifierCV(MILKink(), cv=3), Y),
        (lambda: CalibratedClassifierCV(MILKink(), cv=3, ensemble=False), Y),
        (lambda: selection.TunedThresholdClassifierCV(MILKink(), cv=3), Y),
        (lambda: OneVsRestClassifier(MILKink()), np.arange(30) % 3),
    ],
)
def test_a_tool_predicts_as_from_a_list_and_refuses_reordered_columns(tool, y):
    model = tool().fit(table(), y)
    assert model.predict(table()).tolist() == tool().fit(LISTED, y).predict(LISTED).tolist()
    with pytest.raises(ValueError, match="where fit saw 'a'"):
        model.predict(table("cba"))


@pytest.mark.parametrize("method", ["predict", "decision_function"])
def test_cross_val_predict_gives_what_a_list_gives(method):
    expected = selection.cross_val_predict(MILKink(), LISTED, Y, method=method)
    predicted = selection.cross_val_predict(MILKink(), table(), Y, method=method)
    assert predicted == pytest.approx(expected)


@pytest.mark.parametrize(
    "use",
    [
        lambda bags, y: selection.cross_val_score(MILKink(), bags, y),
        lambda bags, y: selection.cross_val_predict(MILKink(), bags, y),
        lambda bags, y: MILKink().fit(*selection.train_test_split(bags, y, random_state=0)[::2]),
    ],
)
def test_labels_from_groupby_are_refused_after_a_split(use):
    y = pd.Series(np.repeat(Y, list(map(len, LISTED)))).groupby(IDS).max()
    with pytest.raises(ValueError, match=r"use y\.loc\[bags\.ids\]"):
        use(table(), y)
    use(table(), y.loc[table().ids])


def test_the_folds_of_a_dask_array_are_never_fetched(monkeypatch):
    fetched, compute = [], da.Array.compute
    monkeypatch.setattr(da.Array, "compute", lambda a: fetched.append(a.ndim) or compute(a))
    scores = selection.cross_val_score(MILKink(), Bags(da.from_array(X, 40), IDS), Y, cv=3)
    assert scores.tolist() == selection.cross_val_score(MILKink(), LISTED, Y, cv=3).tolist()
    assert fetched == [1] * 9  # each fold gets w, its training scores and its test scores
