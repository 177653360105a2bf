"""Both estimators work in scikit-learn's tools. X_star is passed with routing on and off."""

import pickle
import sys

import numpy as np
import pytest

import strategies as gen
from milkink import Bags, MILKink
from optional import pd
from svmplus import SVMPlus
from test_milkink import gaussian_bags
from test_svmplus import noisy_points

sklearn = pytest.importorskip("sklearn")
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.metrics import accuracy_score, make_scorer, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
    permutation_test_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.metadata_routing import UNCHANGED

BAGS, LABELS = gaussian_bags(0, bags=30)
TABLE = Bags(np.concatenate(BAGS), np.repeat(np.arange(30), list(map(len, BAGS))))
X, Y, X_STAR = noisy_points(0, n=45)


@pytest.fixture(params=[False, True], ids=["no routing", "routing"])
def routing(request):
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield request.param


def by_hand(fit, data, y, scoring):
    """Three stratified folds. `fit` takes the training rows and returns a decision function."""
    scores = []
    for train, test in StratifiedKFold(3).split(y, y):
        values = fit(train)([data[i] for i in test])
        accuracy = np.mean((values > 0) == (y[test] > 0))
        scores.append(roc_auc_score(y[test], values) if scoring == "roc_auc" else accuracy)
    return scores


def milkink_by_hand(scoring=None, formulation=1):
    def fit(train):
        model = MILKink(formulation=formulation)
        return model.fit([BAGS[i] for i in train], LABELS[train]).decision_function

    return by_hand(fit, BAGS, LABELS, scoring)


def svmplus_by_hand(scoring=None, C=1):
    def fit(train):
        scale = StandardScaler().fit(X[train]).transform
        model = SVMPlus(C=C).fit(scale(X[train]), Y[train], X_star=X_STAR[train])
        return lambda rows: model.decision_function(scale(rows))

    return by_hand(fit, X, Y, scoring)


@pytest.mark.parametrize(
    ("model", "shown"),
    [(MILKink(M=5, normal=[1, 2]), "M=5, "), (SVMPlus(C=3, kernel_x="poly"), "kernel_x='poly'")],
)
def test_clone_keeps_the_arguments(model, shown):
    assert clone(model).get_params() == model.get_params()
    assert is_classifier(model)
    assert shown in repr(clone(model))


@pytest.mark.parametrize(("model", "multi_class"), [(MILKink(), False), (SVMPlus(), True)])
def test_tags(model, multi_class):
    tags = sklearn.utils.get_tags(model)
    assert (tags.classifier_tags.multi_class, tags.target_tags.required) == (multi_class, True)


@pytest.mark.parametrize("scoring", [None, "accuracy", "roc_auc"])
@pytest.mark.parametrize("bags", [BAGS, TABLE], ids=["list", "Bags"])
def test_cross_val_score_on_bags(bags, scoring):
    for model in (MILKink(), make_pipeline(FunctionTransformer(), MILKink())):
        scores = cross_val_score(model, bags, LABELS, cv=3, scoring=scoring)
        assert scores == pytest.approx(milkink_by_hand(scoring))


@pytest.mark.parametrize("bags", [BAGS, TABLE], ids=["list", "Bags"])
def test_grid_search_on_bags(bags):
    search = GridSearchCV(MILKink(), {"formulation": [1, 2]}, cv=3).fit(bags, LABELS)
    expected = [np.mean(milkink_by_hand(formulation=f)) for f in (1, 2)]
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected)
    assert len(search.predict(bags)) == 30


@pytest.mark.parametrize("scoring", [None, "accuracy", "roc_auc"])
def test_a_pipeline_gets_x_star_sliced_by_fold(routing, scoring):
    params = {"X_star" if routing else "svmplus__X_star": X_STAR}
    pipeline = make_pipeline(StandardScaler(), SVMPlus())
    scores = cross_val_score(pipeline, X, Y, cv=3, scoring=scoring, params=params)
    assert scores == pytest.approx(svmplus_by_hand(scoring))
    search = GridSearchCV(pipeline, {"svmplus__C": [0.1, 10]}, cv=3, scoring=scoring)
    expected = [np.mean(svmplus_by_hand(scoring, C)) for C in (0.1, 10)]
    assert search.fit(X, Y, **params).cv_results_["mean_test_score"] == pytest.approx(expected)


def test_grid_search_takes_x_star_directly(routing):
    search = GridSearchCV(SVMPlus(), {"gamma": [0.1, 10]}, cv=3).fit(X, Y, X_star=X_STAR)
    direct = SVMPlus(**search.best_params_).fit(X, Y, X_star=X_STAR)
    assert search.decision_function(X) == pytest.approx(direct.decision_function(X))


def test_fitted_estimators_survive_pickling():
    fitted = (MILKink().fit(TABLE, LABELS), TABLE), (SVMPlus().fit(X, Y, X_star=X_STAR), X)
    for model, data in fitted:
        copy, data_copy = pickle.loads(pickle.dumps((model, data)))
        assert copy.decision_function(data_copy) == pytest.approx(model.decision_function(data))


@pytest.mark.parametrize("model", [MILKink(), SVMPlus()])
def test_an_unfitted_estimator_raises_not_fitted_error_if_that_is_imported(model, monkeypatch):
    with pytest.raises(NotFittedError):
        model.predict(BAGS)
    monkeypatch.delitem(sys.modules, "sklearn.exceptions")
    with pytest.raises(ValueError, match="not fitted") as caught:
        model.predict(BAGS)
    assert (caught.type, "sklearn.exceptions" in sys.modules) == (ValueError, False)


def test_weights_are_sliced_by_fold(routing):
    weights = 1.0 + (Y > 0)
    scorer = make_scorer(accuracy_score)
    scorer = scorer.set_score_request(sample_weight=False) if routing else scorer
    params = {"X_star": X_STAR, "sample_weight": weights}
    fits = cross_validate(
        SVMPlus(), X, Y, cv=3, scoring=scorer, params=params, return_estimator=True
    )
    train, _ = next(StratifiedKFold(3).split(X, Y))
    direct = SVMPlus().fit(X[train], Y[train], X_star=X_STAR[train], sample_weight=weights[train])
    assert fits["estimator"][0].decision_function(X) == pytest.approx(direct.decision_function(X))


@pytest.mark.parametrize("meta", [OneVsRestClassifier, BaggingClassifier])
def test_meta_estimators_need_routing_for_x_star(meta, routing):
    model = meta(SVMPlus(solver="numpy"))
    if routing:
        assert model.fit(X, Y, X_star=X_STAR).score(X, Y) > 0.8
    else:
        with pytest.raises(ValueError, match="enable_metadata_routing"):
            model.fit(X, Y, X_star=X_STAR)


def test_a_pipeline_scores_bags_under_routing():
    pipeline = make_pipeline(FunctionTransformer(), MILKink())
    with sklearn.config_context(enable_metadata_routing=True):
        assert cross_val_score(pipeline, BAGS, LABELS, cv=3) == pytest.approx(milkink_by_hand())


WEIGHTS = np.where(Y > 0, 5.0, 1.0)


def weighted_by_hand(C, in_fit, in_score):
    scores = []
    for train, test in StratifiedKFold(3).split(X, Y):
        weights = WEIGHTS[train] if in_fit else None
        model = SVMPlus(C=C).fit(X[train], Y[train], X_star=X_STAR[train], sample_weight=weights)
        right = model.predict(X[test]) == Y[test]
        scores.append(np.average(right, weights=WEIGHTS[test] if in_score else None))
    return np.mean(scores)


@pytest.mark.parametrize(("in_fit", "in_score"), [(True, True), (False, True), (True, False)])
def test_a_weighted_search_sends_the_weights_where_they_are_asked_for(in_fit, in_score, routing):
    model = SVMPlus()
    if not routing:
        with pytest.raises(RuntimeError, match="enable_metadata_routing=True"):
            model.set_fit_request(sample_weight=in_fit)
        return
    if not in_fit:
        model = model.set_fit_request(sample_weight=False)
    if not in_score:
        model = model.set_score_request(sample_weight=False)
    search = GridSearchCV(model, {"C": [0.01, 3]}, cv=3)
    if in_score:  # a Pipeline's own score refuses to run if its last step declines weights
        pipeline = make_pipeline(FunctionTransformer(), model)
        if sklearn.__version__.startswith(("1.6.", "1.7.")):  # these ask this of any Pipeline
            pipeline.set_score_request(sample_weight=True)
        search = GridSearchCV(pipeline, {"svmplus__C": [0.01, 3]}, cv=3)
    search.fit(X, Y, X_star=X_STAR, sample_weight=WEIGHTS)
    expected = [weighted_by_hand(C, in_fit, in_score) for C in (0.01, 3)]
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected)


def test_requests_are_stored_without_scikit_learn_and_are_not_shared_with_a_clone():
    with sklearn.config_context(enable_metadata_routing=True):
        model = SVMPlus().set_score_request(sample_weight="other")
        clone(model).set_score_request(sample_weight=False)
        with pytest.raises(ValueError, match="alias"):
            model.set_fit_request(X_star=False, sample_weight="not a name")
    assert b"sklearn" not in pickle.dumps(model)
    routing = clone(pickle.loads(pickle.dumps(model))).get_metadata_routing()
    assert (routing.score.requests, routing.fit.requests["X_star"]) == (
        {"sample_weight": "other"},
        True,
    )


def test_a_request_may_rename_an_argument_but_not_invent_one():
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(SVMPlus().set_fit_request(X_star="biopsy"))
        assert pipeline.fit(X, Y, biopsy=X_STAR).score(X, Y) > 0.8
        with pytest.raises(TypeError, match="score takes no X_star"):
            SVMPlus().set_score_request(X_star=True)


def test_a_request_that_is_unchanged_keeps_what_was_asked_before():
    with sklearn.config_context(enable_metadata_routing=True):
        model = SVMPlus().set_fit_request(X_star="biopsy")
        model.set_fit_request(X_star=UNCHANGED, sample_weight=False)
    assert model.get_metadata_routing().fit.requests == {"X_star": "biopsy", "sample_weight": False}


# Honest work in which some fits have w = 0, lose their index or miss a class.

LINEAR = {"kernel_x": "linear", "kernel_xstar": "linear"}


@pytest.mark.filterwarnings("ignore:w = 0")
def test_a_permutation_test_scores_the_constant_models_of_shuffled_labels():
    A, y, A_star = (rows[:150] for rows in gen.cancer())
    score, by_chance, p = permutation_test_score(
        SVMPlus(**LINEAR), A, y, cv=3, n_permutations=9, params={"X_star": A_star[:, :3]}
    )
    assert score > 0.85 > 0.7 > by_chance.max()
    assert p == 0.1


@pytest.mark.filterwarnings("ignore:w = 0")
def test_forward_selection_passes_over_a_column_of_noise():
    A, y, A_star = (rows[:150] for rows in gen.cancer())
    columns = np.column_stack([np.random.default_rng(0).normal(size=150), A[:, 7]])
    selector = SequentialFeatureSelector(SVMPlus(**LINEAR), n_features_to_select=1, cv=3)
    with sklearn.config_context(enable_metadata_routing=True):
        selector.fit(columns, y, X_star=A_star)
    assert selector.get_support().tolist() == [False, True]


def test_a_scaler_may_number_the_rows_of_each_fold_anew():
    pipeline = make_pipeline(StandardScaler(), SVMPlus())
    params = {"svmplus__X_star": pd.DataFrame(X_STAR)}
    with sklearn.config_context(transform_output="pandas"):
        scores = cross_val_score(pipeline, X, pd.Series(Y), cv=3, params=params)
    assert scores == pytest.approx(svmplus_by_hand())


def searched(A, y, *steps):
    search = GridSearchCV(make_pipeline(*steps, SVMPlus()), {"svmplus__C": [0.01, 3]}, cv=3)
    search.set_params(error_score="raise").fit(A, y, svmplus__X_star=X_STAR)
    return [*search.cv_results_["mean_test_score"], search.score(A, y)]


@pytest.mark.parametrize("first_label", [0, 100])
@pytest.mark.parametrize("step", [StandardScaler, PCA])
def test_a_search_is_right_where_a_transformer_makes_up_rows_and_columns(step, first_label):
    y = pd.Series(Y, first_label + np.arange(45))
    with sklearn.config_context(transform_output="pandas"):
        scores = searched(X, y, step())
    assert scores == pytest.approx(searched(X, Y, step()))


def test_a_rewrapped_x_is_refused_whole_as_in_folds_and_the_remedy_works():
    A, y = pd.DataFrame(X, columns=list("abcd")), pd.Series(Y, 100 + np.arange(45))
    for call in (searched, lambda A, y: SVMPlus().fit(A, y, X_star=X_STAR)):
        with pytest.raises(ValueError, match=r"use y\.to_numpy\(\)"):
            call(A, y)
    assert searched(A, y.to_numpy()) == pytest.approx(searched(X, Y))


@pytest.mark.filterwarnings("ignore:w = 0", "ignore:The least populated class")
@pytest.mark.parametrize("cv", [3, LeaveOneOut()])
@pytest.mark.parametrize("rare", [7, 0])
def test_a_class_of_one_row_is_an_error_in_the_fold_that_tests_it(rare, cv):
    arguments = {"X": X, "y": np.append(Y[:-1], rare), "cv": cv, "params": {"X_star": X_STAR}}
    expected = cross_val_score(SVMPlus(), **arguments, scoring="accuracy")
    assert cross_val_score(SVMPlus(), **arguments).tolist() == expected.tolist()
