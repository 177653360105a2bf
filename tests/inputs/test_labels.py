"""Two things that both carry labels must carry the same ones, in the same order."""

import copy

import numpy as np
import pytest

from estimators import each_estimator
from milkink import Bags, MILKink, kinks
from optional import pd, pl
from svmplus import SVMPlus, certify, gram, solve, solve_linear
from test_milkink import OnDemand
from test_svmplus import noisy_points

X, Y, X_STAR = noisy_points(0, n=30)
IDS, NAMES = np.arange(30), list("abcd")
SHUFFLED = np.random.default_rng(0).permutation(30)
TABLES = {
    "pandas": lambda A, names: pd.DataFrame(A, columns=names),
    "polars": lambda A, names: pl.DataFrame(A, schema=names, orient="row"),
    "structured": lambda A, names: np.rec.fromarrays(A.T, names=names),
}
each_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)

# Columns.


@each_table
@each_estimator
def test_columns_are_held_to_their_names(estimator, table):
    model = estimator().fit(table(X, NAMES), Y)
    expected = estimator().fit(X, Y).decision_function(X)
    assert model.feature_names_in_.tolist() == NAMES
    for same in (table(X, NAMES), X):
        assert model.decision_function(same) == pytest.approx(expected, abs=1e-6)
    for other, difference in [
        (table(X, list("acbd")), "'c' at position 1, where fit saw 'b'"),
        (table(X, list("abce")), "'e' at position 3, where fit saw 'd'"),
        (pd.DataFrame(X), "0 at position 0, where fit saw 'a'"),
    ]:
        with pytest.raises(ValueError, match=f"{difference}; select the same .*to_numpy"):
            model.decision_function(other)
    assert not hasattr(model.fit(X, Y), "feature_names_in_")
    assert not hasattr(estimator(), "feature_names_in_")


@each_estimator
@pytest.mark.parametrize(
    "labels", [lambda: range(4), lambda: [np.nan, 1, 2, 3], lambda: pd.array([None, 1, 2, 3])]
)
def test_labels_that_are_no_names_are_held_too_even_missing_ones(estimator, labels):
    model = copy.deepcopy(estimator().fit(pd.DataFrame(X, columns=labels()), Y))
    table = pd.DataFrame(X, columns=labels())
    assert not hasattr(model, "feature_names_in_")
    assert model.decision_function(table) == pytest.approx(model.decision_function(X))
    with pytest.raises(ValueError, match="at position 0"):
        model.decision_function(table.iloc[:, ::-1])


@each_estimator
def test_feature_names_in_is_a_plain_attribute(estimator):
    """SHAP sets it to None on a deep copy of the model."""
    model = copy.deepcopy(estimator().fit(pd.DataFrame(X, columns=NAMES), Y))
    expected = model.decision_function(X)
    for names in (list("wxyz"), None):
        model.feature_names_in_ = names
        assert model.decision_function(pd.DataFrame(X, columns=names)) == pytest.approx(expected)


def test_a_normal_with_labels_is_held_to_the_columns():
    bags, w = Bags(pd.DataFrame(X, columns=NAMES), IDS), pd.Series([1, 2, 3, 4], NAMES)
    assert MILKink(normal=w).fit(bags, Y).coef_.tolist() == [1, 2, 3, 4]
    for call in (MILKink(normal=w[::-1]).fit, lambda *given: kinks(*given, w[::-1])):
        with pytest.raises(ValueError, match=r"'a' at position 0, where \w+ has 'd'"):
            call(bags, Y)


@each_table
def test_slack_and_gram_hold_columns_to_their_names(table):
    model = SVMPlus(keep_slack=True).fit(X, Y, X_star=table(X_STAR, ["p", "q"]))
    with pytest.raises(ValueError, match=r"X_star has the label 'q' .* where fit saw 'p'"):
        model.slack(table(X_STAR, ["q", "p"]))
    with pytest.raises(ValueError, match=r"A has the label 'q' .* where B has 'p'"):
        gram(table(X_STAR, ["q", "p"]), table(X_STAR, ["p", "q"]))


@each_table
@pytest.mark.parametrize("container", [list, lambda b: OnDemand(b.__getitem__, len(b))])
def test_the_bags_of_one_call_share_their_columns(table, container):
    bags = [X[:10], table(X[10:20], NAMES), table(X[20:], NAMES), X[:5]]
    model = MILKink().fit(container(bags), [0, 1, 0, 1])
    assert model.feature_names_in_.tolist() == NAMES
    with pytest.raises(ValueError, match=r"bag 4 has the label 'w' .* an earlier bag has 'a'"):
        model.predict(container([*bags, table(X, list("wxyz"))]))


# Rows.


def fit(A=X, y=Y, X_star=X_STAR, **weights):
    return SVMPlus().fit(A, y, X_star=X_star, **weights)


def labelled(values, index):
    return (pd.DataFrame if np.ndim(values) == 2 else pd.Series)(values, index=index)


EYE = np.eye(30)


BESIDE_X = [
    (lambda A, y: fit(A, y).decision_function(X), "y", Y),
    (lambda A, X_star: fit(A, X_star=X_star).decision_function(X), "X_star", X_STAR),
    (lambda A, weights: fit(A, sample_weight=weights).intercept_, "sample_weight", IDS + 1),
    (lambda A, C: SVMPlus(C=C).fit(A, Y, X_star=X_STAR).intercept_, "C", IDS + 1),
    (lambda A, y: fit().score(A, y), "y", Y),
    (lambda A, C: solve_linear(A, X_STAR, Y, C=C).w, "C", IDS + 1),
]
BESIDE_ANOTHER = [
    (lambda A, ids: Bags(A, ids).ids, "ids", IDS),
    (lambda A, y: Bags(A, IDS).labels(y), "row_labels", Y),
    (lambda A, y: Bags(X, A["x0"]).labels(y), "row_labels", Y),
    (lambda A, y: Bags(A, IDS)[::-1].labels(y), "row_labels", Y),
    (lambda A, X_star: fit(y=labelled(Y, A.index), X_star=X_star), "X_star", X_STAR),
    (lambda A, weights: fit(X_star=A, sample_weight=weights), "sample_weight", IDS + 1),
    (lambda A, y: solve(A @ A.T, EYE, y), "y", Y),
    (lambda A, beta: certify(EYE, EYE, Y, A["x0"], beta), "beta", IDS),
    (lambda A, y: MILKink().fit(Bags(X, IDS), y), "y", Y),
    (lambda A, y: MILKink().fit(pd.Series(list(X[:, None])), y), "y", Y),
    (lambda A, y: MILKink().fit(X[:, None], Y).score(Bags(X, IDS), y), "y", Y),
    (lambda A, mask: Bags(X, IDS)[mask], "mask", Y > 0),
    (lambda A, values: Bags(X, IDS).to_rows(values), "values", Y),
]
OTHER_LABELS = [range(1, 31), [*range(29), 99], IDS // 2, IDS.astype(str)]


def transformed(columns=("x0", "x1", "x2", "x3"), index=None):
    """X with the labels that a transformer makes up."""
    return pd.DataFrame(X, index, list(columns))


def refusal(name):
    in_order = rf"if the rows are already in the same order, use {name}\.to_numpy\(\)"
    by_label = rf"if they are to be matched by label, use {name}\.loc\[\w+\.(index|ids)\]"
    return pytest.raises(ValueError, match=f"^{name} has the label .*; {in_order}, and {by_label}")


@pytest.mark.parametrize(("call", "name", "values"), BESIDE_X + BESIDE_ANOTHER)
def test_an_index_must_be_in_the_others_order_and_an_array_has_none(call, name, values):
    with refusal(name):
        call(transformed(), labelled(values, SHUFFLED))
    call(transformed(), labelled(values, IDS.astype(float)))
    call(transformed(), values)


@pytest.mark.parametrize(("call", "name", "values"), BESIDE_X)
@pytest.mark.parametrize("stem", ["x", "pca"])
def test_a_transformers_output_goes_by_position_beside_other_labels(stem, call, name, values):
    columns = [f"{stem}{j}" for j in range(4)]
    A = transformed(columns)
    for index in OTHER_LABELS:
        np.testing.assert_array_equal(call(A, labelled(values, index)), call(A, values))
        with refusal(name):
            call(transformed(columns, IDS + 100), labelled(values, index))


@pytest.mark.parametrize(("call", "name", "values"), BESIDE_X)
def test_an_x_whose_columns_are_not_made_up_keeps_its_index(call, name, values):
    numbered = ["x1 x2 x3 x4", "x0 x1 x3 x4", "x0 x1 z2 z3", "x10 x11 x12 x13", "0 1 2 3"]
    stems = [[f"{stem}{j}" for j in range(4)] for stem in ("feature_", "feature ", "x.")]
    for columns in [NAMES, range(4), range(10, 14), *map(str.split, numbered), *stems]:
        with refusal(name):
            call(transformed(columns), labelled(values, IDS + 1))


@pytest.mark.parametrize(("call", "name", "values"), BESIDE_ANOTHER)
def test_no_other_index_is_ever_ignored(call, name, values):
    for index in OTHER_LABELS:
        with refusal(name):
            call(transformed(), labelled(values, index))


def test_x_star_keeps_its_index_even_with_made_up_columns():
    with refusal("X_star"):
        fit(transformed(), labelled(Y, IDS + 1), X_star=transformed())


def test_rows_of_a_csv_file_that_have_slipped_are_refused():
    table = pd.DataFrame(X, columns=NAMES).assign(y=Y, id=SHUFFLED + 100)
    with refusal("y"):
        fit(table[NAMES], table.set_index("id")["y"].sort_index())
    with refusal("y"):  # as after a dropna of each
        fit(table[NAMES].drop(29), table["y"].drop(3), X_STAR[:29])
    with refusal("y"):
        fit().score(table[NAMES][:10], table["y"][10:20])
    assert fit().score(table[NAMES][10:20], table["y"][10:20]) == fit().score(X[10:20], Y[10:20])


def test_a_series_as_x_keeps_its_index():
    with refusal("y"):
        fit(pd.Series(list(X)), labelled(Y, IDS + 1))


def test_the_index_of_the_ids_stands_in_for_one_that_x_lacks():
    bags = Bags(X, labelled(IDS, IDS + 100))
    assert bags.labels(labelled(Y, IDS + 100)).tolist() == Y.tolist()
    with refusal("row_labels"):
        bags.labels(labelled(Y, SHUFFLED + 100))


@pytest.mark.parametrize(
    "ids",
    [
        lambda: SHUFFLED + 1,
        lambda: SHUFFLED.astype(str),
        lambda: SHUFFLED.astype("S").astype(object),
        lambda: SHUFFLED.astype("M8[ns]"),
        lambda: SHUFFLED.astype("m8[ns]"),
        lambda: pd.to_datetime(SHUFFLED, utc=True),
        lambda: pd.Categorical(SHUFFLED),
        lambda: pd.array(SHUFFLED),
    ],
)
def test_labels_from_groupby_are_refused_and_the_remedy_works(ids):
    table = pd.DataFrame({"id": ids(), "y": Y})
    bags = Bags(X, table["id"])
    y = table.groupby("id", observed=True)["y"].max()
    without_ids = table.groupby("id", observed=True, as_index=False)["y"].max()["y"]
    for wrong in (y, without_ids):
        with pytest.raises(ValueError, match=r"use y\.loc\[bags\.ids\]"):
            MILKink().fit(bags, wrong)
    assert MILKink().fit(bags, y.loc[bags.ids]).solution_ == MILKink().fit(bags, Y).solution_


@pytest.mark.parametrize("kind", ["U", "S"])
def test_ids_as_text_are_not_the_numbers_that_they_spell(kind):
    ids = np.array([f"{i:03}" for i in range(1, 31)], dtype=kind)
    with pytest.raises(ValueError, match=r"label 1 at position 0, where bags\.ids has b?'001'"):
        MILKink().fit(Bags(X, ids), pd.Series(dict(zip(range(1, 31), Y, strict=True))))
    assert MILKink().fit(Bags(X, ids), pd.Series(Y, index=ids.tolist())).n_features_in_ == 4


@pytest.mark.parametrize(
    "index",
    [
        lambda: pd.Index([*range(29), None], dtype="Int64"),
        lambda: pd.Index([*map(str, range(29)), None], dtype="string"),
        lambda: pd.Index([*map(str, range(29)), np.nan], dtype=object),
        lambda: pd.Index([*range(29), np.nan]),
        lambda: pd.to_datetime([*range(29), None]),
        lambda: pd.MultiIndex.from_arrays([IDS, pd.array([*"a" * 29, None], dtype="string")]),
    ],
)
def test_a_missing_label_in_an_index_equals_another(index):
    A, y = pd.DataFrame(X, index=index()), pd.Series(Y, index=index())
    assert fit(A, y).score(A, y) == fit().score(X, Y)
    assert Bags(A, IDS).labels(y).tolist() == Y.tolist()
    with pytest.raises(ValueError, match="at position 0"):
        fit(A, y[::-1])
