"""Each remedy that reorders something is done as the message writes it, and the model is scored."""

import re

import numpy as np
import pytest

import strategies as gen
from estimators import each_estimator
from milkink import Bags, MILKink
from optional import pd
from svmplus import SVMPlus, certify, solve, solve_linear
from test_svmplus import rbf


def message_of(call, **arguments):
    with pytest.raises(ValueError, match="has the label") as refusal:
        call(**arguments)
    return str(refusal.value)


def mended(call, **arguments):
    """What the call gives once the lookup by label in its refusal is done."""
    message = message_of(call, **arguments)
    if not hasattr(arguments.get("X"), "index"):
        message = message.split("If X has no index")[-1]
    lookup, name = re.search(r"((\w+)\.loc\[[\w.]+\])", message).groups()
    reordered = eval(lookup, dict(arguments))
    if "reorder its columns alike" in message:
        reordered = reordered[reordered.index]
    return call(**arguments | {name: reordered})


@pytest.fixture(scope="module")
def split():
    """Training rows in the order of train_test_split, then test rows."""
    selection = pytest.importorskip("sklearn.model_selection")
    table = pytest.importorskip("sklearn.datasets").load_breast_cancer(as_frame=True).frame
    return selection.train_test_split(table, random_state=0)


def standardised(table):
    return (table - table.mean()) / table.std()


def scaled_svmplus():
    scaler = pytest.importorskip("sklearn.preprocessing").StandardScaler()
    return pytest.importorskip("sklearn.pipeline").make_pipeline(scaler, SVMPlus(theta=2))


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("form", [lambda X: X, np.asarray], ids=["frame", "array"])
def test_x_star_in_id_order_behind_a_scaler(form, output, split):
    """The scaler strips the index of X, keeps it, or makes one up."""
    train, test = split
    pipeline = scaled_svmplus().set_output(transform=output)

    def score(X, y, X_star):
        pipeline.fit(X, y, svmplus__X_star=X_star)
        return pipeline.score(form(test.iloc[:, :10]), test["target"])

    rows = {"X": form(train.iloc[:, :10]), "y": train["target"]}
    X_star = standardised(train.iloc[:, 20:30])
    assert mended(score, **rows, X_star=X_star.sort_index()) == score(**rows, X_star=X_star) > 0.92


def test_a_search_scores_the_mended_and_the_honest_rows_alike(split):
    selection = pytest.importorskip("sklearn.model_selection")
    train, _ = split

    def best_score(y, X_star):
        search = selection.GridSearchCV(scaled_svmplus(), {"svmplus__C": [1]}, cv=2)
        return search.fit(train.iloc[:, :10], y, svmplus__X_star=X_star).best_score_

    y, X_star = train["target"], standardised(train.iloc[:, 20:30])
    assert mended(best_score, y=y, X_star=X_star.sort_index()) == best_score(y, X_star) > 0.9


@pytest.fixture(scope="module")
def rows():
    """Every row-wise argument of svmplus, in one shuffled order."""
    X, y, X_star = gen.first_rows(80, "breast_cancer")
    K, K_star = rbf(X, X, 0.1), rbf(X_star, X_star, 0.05)
    costs = 1.0 + np.arange(80) % 3
    s = solve(K, K_star, y, C=costs)
    tables = {"X": X, "X_star": X_star}
    vectors = {"y": y, "C": costs, "sample_weight": costs[::-1], "alpha": s.alpha, "beta": s.beta}
    index = np.random.default_rng(0).permutation(80) + 100
    return {
        **{name: pd.DataFrame(A, index) for name, A in tables.items()},
        **{name: pd.DataFrame(G, index, index) for name, G in [("K", K), ("K_star", K_star)]},
        **{name: pd.Series(values, index) for name, values in vectors.items()},
    }


def fit_scores(X, X_star, y, sample_weight, C):
    model = SVMPlus(C=C).fit(X, y, X_star=X_star, sample_weight=sample_weight)
    return model.decision_function(X) * y


def linear_scores(X, X_star, y, C):
    s = solve_linear(X, X_star, y, C=C, theta=2)
    return (X @ s.w + s.b) * y


def dual_scores(K, K_star, y, C):
    s = solve(K, K_star, y, C=C)
    return (np.asarray(K) @ (s.alpha * y) + s.b) * y


def accuracy(X, y, sample_weight):
    A, labels, A_star = gen.first_rows(200, "breast_cancer")
    return SVMPlus().fit(A, labels, X_star=A_star).score(X, y, sample_weight) - 0.9


def is_optimal(K, K_star, y, C, alpha, beta):
    return float(certify(K, K_star, y, alpha, beta, C=C).ok)


CALLS = {
    fit_scores: ["X", "y", "X_star", "sample_weight", "C"],
    linear_scores: ["X", "y", "X_star", "C"],
    dual_scores: ["K", "y", "K_star", "C"],
    accuracy: ["X", "y", "sample_weight"],
    is_optimal: ["K", "y", "K_star", "C", "alpha", "beta"],
}


@pytest.mark.parametrize(
    ("call", "name", "is_stripped"),
    [
        (call, name, is_stripped)
        for call, names in CALLS.items()
        for name in names[1:]
        for is_stripped in (False, True)
        if not (name == "y" and is_stripped)
    ],
)
def test_any_argument_of_svmplus_in_id_order(call, name, is_stripped, rows):
    """Each call is above 0 where the model is right."""
    honest = {each: rows[each] for each in CALLS[call]}
    data = CALLS[call][0]
    if is_stripped:
        honest[data] = honest[data].to_numpy()
    slip = honest | {name: honest[name].sort_index()}
    if name == "K_star":
        slip[name] = slip[name].sort_index(axis=1)
    assert (f"All must end in {data}'s order" in message_of(call, **slip)) == is_stripped
    result = mended(call, **slip)
    np.testing.assert_array_equal(result, call(**honest))
    assert np.mean(result > 0) > 0.9


@pytest.mark.parametrize(("astray", "arrays"), [("y", ["X"]), ("X_star", ["X", "y"])])
def test_the_index_that_stands_in_for_that_of_x_may_itself_be_astray(astray, arrays, rows):
    """Only the caller can know, so the message says which one to look at."""
    given = {name: rows[name] for name in CALLS[fit_scores]}
    given |= {name: rows[name].to_numpy() for name in arrays}
    message = message_of(fit_scores, **given | {astray: rows[astray].sort_index()})
    assert message.endswith(f"All must end in X's order, so {astray} must be in it")


@pytest.fixture(scope="module")
def table():
    """Shuffled rows of 40 bags. One row of each odd bag stands apart."""
    rng = np.random.default_rng(0)
    ids = np.arange(120) // 3
    is_witness = (ids % 2 == 1) & (np.arange(120) % 3 == 0)
    X = rng.normal(size=(120, 2)) + np.outer(is_witness, [12, 0])
    rows = pd.DataFrame(X, columns=["p", "q"]).assign(id=ids, label=is_witness)
    return rows.iloc[rng.permutation(120)]


def score_on(table, bags, y):
    """Fit, and score on the table's true bags."""
    groups = [group for _, group in table.groupby("id")]
    return MILKink().fit(bags, y).score([g[["p", "q"]] for g in groups], np.arange(40) % 2)


@pytest.mark.parametrize(
    ("name", "form"),
    [("ids", pd.DataFrame), ("row_labels", pd.DataFrame), ("row_labels", np.array)],
)
def test_any_column_beside_the_rows_of_bags_in_id_order(name, form, table):
    def score(X, ids, row_labels):
        bags = Bags(X, ids)
        return score_on(table, bags, bags.labels(row_labels))

    given = {"X": form(table[["p", "q"]]), "ids": table["id"], "row_labels": table["label"]}
    assert mended(score, **given | {name: given[name].sort_index()}) == 1


@pytest.mark.parametrize("form", ["Bags", "Series"])
def test_labels_of_bags_in_id_order(form, table):
    bags = Bags(table[["p", "q"]], table["id"])
    if form == "Series":
        bags = pd.Series(list(bags), bags.ids)
    y = table.groupby("id")["label"].max()
    assert mended(lambda bags, y: score_on(table, bags, y), bags=bags, y=y) == 1


def test_a_mask_of_bags_in_id_order(table):
    def chosen(bags, mask):
        part = bags[mask]
        return sorted(part.ids), score_on(table, part, part.ids % 2)

    bags = Bags(table[["p", "q"]], table["id"])
    mask = pd.Series(np.arange(40) < 30)
    assert mended(chosen, bags=bags, mask=mask) == (list(range(30)), 1)


def test_instance_scores_in_id_order(table):
    bags = Bags(table[["p", "q"]], table["id"])
    model = MILKink().fit(bags, bags.labels(table["label"]))
    values = pd.Series(model.instance_scores(bags), bags.ids).sort_index()
    scores = mended(lambda bags, values: bags.to_rows(values), bags=bags, values=values)
    assert (scores > 0).tolist() == table["label"].tolist()


def test_a_dict_of_bags_in_another_order_than_the_labels(table):
    bags = {key: rows[["p", "q"]] for key, rows in table.groupby("id", sort=False)}
    y = table.groupby("id")["label"].max()
    with pytest.raises(TypeError, match="as in ") as refusal:
        MILKink().fit(bags, y)
    lookup = str(refusal.value).split("as in ")[1]
    assert score_on(table, eval(lookup, {"bags": bags, "keys_of_the_labels": y.index}), y) == 1


@each_estimator
def test_columns_in_another_order(estimator):
    y = np.arange(30) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)) + np.outer(y, [8, -8]))
    model = estimator().fit(X, y)
    swapped = X.iloc[:, ::-1]
    with pytest.raises(ValueError, match="select the same columns in the same order"):
        model.decision_function(swapped)
    assert (model.decision_function(swapped[X.columns]) > 0).tolist() == y.tolist()
