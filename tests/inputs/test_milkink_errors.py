"""Bad input to milkink gets an error that names the cause, the place and the remedy."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

from milkink import (
    Bags,
    MILKink,
    barycenter_normal,
    certify,
    error,
    kinks,
    solve,
    subdifferential,
    train,
)
from optional import da, pd, pl, sparse

X, IDS = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) // 3
BAGS, Y = np.split(X, 20), np.arange(20) % 2
NAN, INF = np.nan, np.inf


def fit(bags=BAGS, y=Y, **settings):
    return MILKink(**settings).fit(bags, y)


def bag_17(bag):
    return [*BAGS[:17], bag, *BAGS[18:]]


def row_52(value):
    return np.where(np.arange(60)[:, None] == 52, [value, 0], X)


def same_barycenters(offset):
    rows = X + offset
    return [rows, *np.split(rows[::-1], 3)], [0, 1, 1, 1]


VALUE_ERRORS = [
    (lambda: fit(bag_17([[NAN, 0]])), "bag 17 holds NaN or infinity; drop or impute"),
    (lambda: fit(Bags(row_52(INF), 100 - IDS)), r"bag 17 \(id 83\) holds NaN or inf"),
    (lambda: fit(Bags(row_52(NAN), np.arange(60) % 20)), "bag 12 "),
    (lambda: fit(Bags(sparse.csr_array(row_52(NAN)), IDS)), "bag 17 .* NaN"),
    (lambda: fit(Bags(da.from_array(row_52(NAN), 7), IDS)), "bag 17 .* NaN"),
    (lambda: fit(Bags(row_52(NAN), IDS), normal=[0, 1]), "bag 17 .* NaN"),
    (lambda: fit(normal=[1, 1]).predict(bag_17([[-INF, 0], [1, 1]])), "bag 17 holds NaN or inf"),
    (lambda: fit().instance_scores(bag_17([[0, NAN]])), "bag 17 holds NaN"),
    (lambda: fit(bag_17(np.ma.masked_equal([[0, 1]], 0))), "bag 17 is masked"),
    (lambda: fit([bag * 1e200 for bag in BAGS]), "overflow; standardise"),
    (lambda: Bags(X[:3], [1, NAN, 2]), "ids is missing for row 1"),
    (lambda: Bags(X[:3], ["a", "b", NAN]), "ids is missing for row 2"),
    (lambda: Bags(X[:3], ["a", None, "b"]), "ids is missing for row 1"),
    (lambda: Bags(X[:3], pd.array(["a", None, "b"], dtype="string")), "ids is missing for row 1"),
    (lambda: Bags(X, IDS[1:]), r"ids has shape \(59,\) for 60 rows"),
    (
        lambda: Bags(X, IDS.reshape(30, 2)),
        r"ids has shape \(30, 2\) for 60 rows; give one for each$",
    ),
    (lambda: Bags(X[:0], []), r"X has shape \(0, 2\)"),
    (lambda: Bags(da.from_array(X)[da.from_array(IDS) > 0], IDS), "compute_chunk_sizes"),
    (lambda: Bags(X, IDS).labels(Y), r"row_labels has shape \(20,\) for 60 rows"),
    (lambda: Bags(X[:2], [1, 1]).labels([1, NAN]), "row_labels is missing for row 1"),
    (lambda: fit(y=[*Y[:19], None]), "y is missing for bag 19"),
    (lambda: fit(bag_17(X[:0])), r"bag 17 has shape \(0, 2\)"),
    (lambda: fit(bag_17([])), r"bag 17 has shape \(0,\)"),
    (lambda: fit([], []), "no bags"),
    (lambda: fit(bag_17(np.ones((1, 3)))), "bag 17 has 3 columns, bag 0 2; an instance is a row"),
    (lambda: fit(bag_17(np.ones((1, 1)))), "bag 17 has 1 columns, bag 0 2"),
    (lambda: fit([bag[:0] for bag in BAGS]), r"bag 0 has shape \(0, 2\)"),
    (lambda: fit(np.array([1, None], dtype=object)[:, None], [0, 1]), r"as Bags\(X, ids\)"),
    (lambda: fit(bag_17(X[0])), r"bag 17 has shape \(2,\); .* \[instance\] is a bag of one"),
    (lambda: fit(y=range(20)), r"among \[0, 1, 2, 3, 4\];"),
    (lambda: fit(BAGS[:1], [1]), "all 1 bags are 1"),
    (lambda: fit([[[-1e3], [0]], [[-500 + 1e-10]]], [0, 1]), "barycenters .* coincide"),
    (lambda: fit([[[1e3], [0]], [[500 + 1e-10]]], [0, 1]), "barycenters .* coincide"),
    (lambda: solve([1], [Fraction(1), -INF]), "beta holds NaN or infinity"),
    (lambda: fit(bag_17(())), r"bag 17 has shape \(0,\)"),
    (lambda: fit(bag_17([[1, 2, 3]])), "bag 17 has 3 columns, bag 0 2; an instance is a row"),
    (lambda: fit(bag_17([[1, 2], [3]])), "bag 17 has rows of different lengths"),
    (lambda: fit(X), r"flat matrix of shape \(60, 2\); .* many bags as Bags\(X, ids\)"),
    (lambda: fit(pd.DataFrame(X)), r"flat matrix of shape \(60, 2\)"),
    (lambda: fit(X.tolist()), r"bag 0 has shape \(2,\); .* Bags\(X, ids\)"),
    (lambda: fit(y=Y[IDS]), r"y has shape \(60,\) for 20 bags; give one for each, .* Bags.labels"),
    (lambda: fit(y=[Y[IDS][:k] for k in range(1, 21)]), "y has rows of different lengths"),
    (lambda: fit().score(BAGS, [1]), r"shape \(1,\) for 20 bags"),
    (lambda: fit(y=[1] * 20), "one class only: all 20 bags are 1"),
    (lambda: fit(y=["inactive", "active"] * 10), "no evident positive class among .'inactive'"),
    (lambda: fit(y=Y + 1), r"no evident positive class among \[1, 2\]; [^2]* y == the label"),
    (lambda: fit(y=Y - 1), r"no evident positive class among \[-1, 0\]"),
    (lambda: fit(y=np.arange(20) % 3 - 1), "no evident positive class"),
    (lambda: fit([[[1], [3]], [[2]]], [0, 1]), "barycenters .* coincide"),
    (lambda: fit([[[0]], [[0]]], [0, 1]), "barycenters .* coincide"),
    (lambda: fit(*same_barycenters(0.1)), "barycenters .* coincide"),
    (lambda: fit(*same_barycenters(-X.mean(axis=0))), "barycenters .* coincide"),
    (lambda: barycenter_normal(*same_barycenters(1e6)), "barycenters .* coincide"),
    (lambda: fit().predict([[[1, 2, 3]]]), "3 features but fit saw 2"),
    (lambda: MILKink().predict(BAGS), "not fitted; call fit"),
    (lambda: fit(method="scna"), r"method must be one of \('scan', 'select'\); got 'scna'"),
    (lambda: solve([1], [1], method="sort"), "method must be one of"),
    (lambda: fit(formulation="1"), r"formulation must be one of \(1, 2\)"),
    (lambda: kinks(BAGS, Y, [1, 1], formulation=3), "formulation must be one of"),
    (lambda: MILKink().set_params(m=1), "name must be one of .*'M'"),
    *[(lambda M=M: fit(M=M), "M must be a positive, finite") for M in (0, -1, NAN, INF, "1")],
    *[(lambda t=t: certify([1], [1], 0, tol=t), "tol must be 0 or") for t in (-1, NAN, INF, None)],
    (lambda: fit(normal=[1, 2, 3]), "the bags have 2 features but normal has 3"),
    (lambda: fit(normal=lambda bags, y: [[1, 2]]), r"normal must be .* 1-D .* \(1, 2\)"),
    (lambda: fit(normal=lambda bags, y: [1, NAN]), "normal holds NaN"),
    (lambda: kinks(BAGS, Y, [1]), "the bags have 2 features but w has 1"),
    (lambda: fit().predict(iter([])), "no bags"),
    (lambda: fit().predict(Bags(X, IDS)[:0]), "no bags"),
    (lambda: fit().predict(iter(bag_17([[1, NAN]]))), "bag 17 holds NaN"),
    (lambda: fit().predict(iter(bag_17([[1]]))), "bag 17 has 1 columns, bag 0 2"),
    (lambda: fit(np.ones((20, 1), dtype=object)), r"as Bags\(X, ids\)"),
    (lambda: Bags(X, IDS)[Y[1:] > 0], r"mask has shape \(19,\) for 20 bags"),
    (lambda: Bags(X, IDS).to_rows(BAGS[1:]), "values do not match the bags"),
    (lambda: Bags(X, IDS).to_rows(Y), "an array per bag, a value per row"),
    (lambda: kinks(BAGS, Y, [1, NAN]), "w holds NaN"),
    (lambda: solve([], [1]), r"alpha must be a non-empty 1-D array but has shape \(0,\)"),
    (lambda: solve([1], [[1]]), r"beta must be .* \(1, 1\)"),
    (lambda: solve([1, NAN], [1]), "alpha holds NaN"),
    (lambda: solve([1], [Fraction(1), INF]), "beta holds NaN or infinity"),
    (lambda: error([1], [1], NAN), "gamma holds NaN"),
    (lambda: subdifferential([1], [1], [0, 1]), "gamma must be one number"),
    (lambda: fit(bag_17([["1", "2"]])), "bag 17 must hold real numbers but holds str"),
    (lambda: fit(bag_17(X * 1j)), "bag 17 must hold real numbers but holds complex"),
    (lambda: fit(bag_17([[1, None]])), "bag 17 .* NoneType; .* impute missing values"),
    *[
        (lambda wrapped=wrapped: fit(wrapped()), r"a matrix alone, .* Bags\(X, ids\)")
        for wrapped in (
            lambda: list(zip(BAGS, Y, strict=True)),
            lambda: [[bag.tolist(), 1] for bag in BAGS],
            lambda: [{"x": bag, "y": 1} for bag in BAGS],
            lambda: list(pd.DataFrame(X).groupby(IDS)),
            lambda: list(pl.DataFrame(X).group_by(pl.Series(IDS))),
        )
    ],
]
TYPE_ERRORS = [
    (lambda: Bags(pd.DataFrame({"x": [1], "id": ["a"]}), [0]), "column 'id' of X must .* str"),
    (lambda: Bags(sparse.csr_array(X * 1j), IDS), "X must hold real .* complex"),
    (lambda: Bags(X[:2], [1, "1"]), "ids mixes types"),
    (lambda: Bags(X, IDS)["a"], "position in ids, an integer"),
    (lambda: Bags(X, IDS)[np.ones(2)], "position in ids, an integer"),
    (lambda: Bags(X, IDS)[[[0, 1]]], "position in ids, an integer"),
    (lambda: Bags(da.from_array(X.astype("m8[s]")), IDS), "divide durations by a unit"),
    (lambda: fit(dict(enumerate(BAGS))), r"bags is a dict; .* \[bags\[key\] for key in"),
    (lambda: fit(pd.DataFrame(X).groupby(IDS)), "bags is a DataFrameGroupBy; pass a table as"),
    (lambda: fit(None), "bags is a NoneType"),
    (lambda: certify([1], [1], "0"), "gamma must hold real numbers"),
]


@pytest.mark.parametrize(
    ("kind", "call", "message"),
    [pytest.param(ValueError, *case, id=case[1]) for case in VALUE_ERRORS]
    + [pytest.param(TypeError, *case, id=case[1]) for case in TYPE_ERRORS],
)
def test_bad_input_is_named(kind, call, message):
    with pytest.raises(kind, match=message):
        call()


def test_a_failed_fit_leaves_the_estimator_as_it_was():
    model = fit()
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="coincide"):
        model.fit([[[1], [3]], [[2]]], [-1, 1])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, lambda A: pd.DataFrame(A)])
def test_a_single_bag_is_told_to_come_in_a_list_which_gives_one_label(form):
    with pytest.raises(ValueError, match=r"pass a single bag as \[bag\]"):
        fit().predict(form(BAGS[3]))
    assert fit().predict([form(BAGS[3])]).tolist() == [fit().predict(BAGS)[3]]


def test_a_row_of_a_table_as_a_bag_gets_a_remedy_that_a_series_can_follow():
    instance = pd.DataFrame(X).iloc[0]
    with pytest.raises(ValueError, match=r"\[instance\] is a bag of one instance"):
        fit().predict([instance])
    assert fit().decision_function([[instance]]) == fit().decision_function([X[:1]])


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist])
def test_a_bag_with_the_axis_of_a_batch_is_pointed_to_its_first_item_which_works(form):
    batches = [form(bag[None]) for bag in BAGS]
    with pytest.raises(ValueError, match=r"\(1, 3, 2\); drop its first axis, as bag\[0\] does"):
        fit(batches)
    assert fit([bag[0] for bag in batches]).solution_ == fit().solution_


@pytest.mark.parametrize("call", [MILKink().fit, train])
def test_a_bag_of_one_image_looks_like_a_batch_and_is_told_to_flatten_too_which_works(call):
    """bag[0] would keep one image of each bag, and make instances of its rows."""
    images = [bag[: 1 + i % 3, :, None] for i, bag in enumerate(BAGS)]
    with pytest.raises(ValueError, match="flatten images"):
        call(images, Y)
    w, _ = train([bag.reshape(len(bag), -1) for bag in images], Y)
    assert w.tolist() == fit([bag[:, :, 0] for bag in images]).coef_.tolist()


def test_a_batch_of_two_bags_is_not_told_to_drop_one():
    with pytest.raises(ValueError, match=r"\(2, 3, 2\); give a non-empty matrix"):
        fit(bag_17(np.stack(BAGS[:2])))
