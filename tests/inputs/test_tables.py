"""Real tables are read rightly, or with a word. Both modules face the same cases."""

import datetime
import warnings
from decimal import Decimal
from io import StringIO

import numpy as np
import pytest

import strategies as gen
from benchmarks.timing import peak_bytes
from milkink import Bags, MILKink, kinks
from optional import arff, da, io, pd, pl, sparse
from svmplus import SVMPlus, gram, solve, solve_linear
from test_milkink import gaussian_bags
from test_svmplus import noisy_points

X, Y, X_STAR = noisy_points(0, n=30)
IDS, NAMES = np.arange(30), list("abcd")
TABLES = {
    "pandas": lambda A, names: pd.DataFrame(A, columns=names),
    "polars": lambda A, names: pl.DataFrame(A, schema=names, orient="row"),
    "structured": lambda A, names: np.rec.fromarrays(A.T, names=names),
}
each_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


class OnRows(MILKink):
    """MILKink with each row for a bag."""

    def fit(self, A, y):
        return super().fit(Bags(A, IDS), y)

    def decision_function(self, A):
        return super().decision_function(Bags(A, IDS))


class WithXStar(SVMPlus):
    def fit(self, A, y):
        return super().fit(A, y, X_star=X_STAR)


each_estimator = pytest.mark.parametrize("estimator", [OnRows, WithXStar])


@each_table
@each_estimator
def test_columns_are_held_to_their_names(estimator, table):
    model, expected = (
        estimator().fit(table(X, NAMES), Y),
        estimator().fit(X, Y).decision_function(X),
    )
    assert model.feature_names_in_.tolist() == NAMES
    for same in (table(X, NAMES), X, pd.DataFrame(X)):
        assert model.decision_function(same) == pytest.approx(expected, abs=1e-6)
    with pytest.raises(ValueError, match=r"column 'c' of .* where fit saw 'b': the order differs"):
        model.decision_function(table(X[:, [0, 2, 1, 3]], list("acbd")))
    with pytest.warns(UserWarning, match=r"'e' of .* fit saw 'd': the names differ") as seen:
        assert model.decision_function(table(X, list("abce"))) == pytest.approx(expected, abs=1e-6)
    assert [w.filename for w in seen] == [__file__]
    assert not hasattr(model.fit(X, Y), "feature_names_in_")
    assert not hasattr(estimator(), "feature_names_in_")


@each_estimator
def test_numbered_columns_in_another_order_are_refused_too(estimator):
    model = estimator().fit(table := pd.DataFrame(X), Y)
    assert not hasattr(model, "feature_names_in_")
    with pytest.raises(ValueError, match="the order differs"):
        model.decision_function(table[table.columns[::-1]])


def test_a_normal_with_labels_is_held_to_the_columns():
    bags, w = Bags(pd.DataFrame(X, columns=NAMES), IDS), pd.Series([1, 2, 3, 4], NAMES)
    assert MILKink(normal=w).fit(bags, Y).coef_.tolist() == [1, 2, 3, 4]
    for call in (MILKink(normal=w[::-1]).fit, lambda *given: kinks(*given, w[::-1])):
        with pytest.raises(ValueError, match=r"'a' of the bags stands where \w+ has 'd'"):
            call(bags, Y)


@each_table
def test_slack_and_gram_hold_columns_to_their_names(table):
    model = SVMPlus(keep_slack=True).fit(X, Y, X_star=table(X_STAR, ["p", "q"]))
    with pytest.raises(ValueError, match="column 'q' of X_star stands where fit saw 'p'"):
        model.slack(table(X_STAR, ["q", "p"]))
    with pytest.raises(ValueError, match="column 'q' of A stands where B has 'p'"):
        gram(table(X_STAR, ["q", "p"]), table(X_STAR, ["p", "q"]))


@each_table
@pytest.mark.parametrize("container", [list, lambda b: gen.Dataset(b.__getitem__, len(b))])
def test_the_bags_of_one_call_share_their_columns(table, container):
    bags = [X[:10], table(X[10:20], NAMES), table(X[20:], NAMES), X[:5]]
    model = MILKink().fit(container(bags), [0, 1, 0, 1])
    assert model.feature_names_in_.tolist() == NAMES
    with pytest.raises(ValueError, match="column 'd' of bag 4 stands where an earlier bag has 'a'"):
        model.predict(container([*bags, table(X, NAMES[::-1])]))
    with pytest.warns(UserWarning, match="column 'w' of bag 4 .* the names differ"):
        MILKink().fit(container([*bags, table(X, list("wxyz"))]), [0, 1, 0, 1, 0])


def shuffled(values):
    return (pd.DataFrame if np.ndim(values) == 2 else pd.Series)(values).sample(
        frac=1, random_state=0
    )


def fit(A=X, y=Y, X_star=X_STAR, **weights):
    return SVMPlus(solver="numpy").fit(A, y, X_star=X_star, **weights)


@pytest.mark.filterwarnings("ignore:.*w = 0")
@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda A, order: fit(A, y=order(Y)), "y"),
        (lambda A, order: fit(A, X_star=order(X_STAR)), "X_star"),
        (lambda A, order: fit(A, sample_weight=order(IDS + 1)), "sample_weight"),
        (lambda A, order: fit(y=order(Y), X_star=A), "y"),
        (lambda A, order: fit().score(A, order(Y)), "y"),
        (lambda A, order: solve_linear(A, X_STAR, Y, C=order(IDS + 1)), "C"),
        (lambda A, order: solve(A @ A.T, np.eye(30), order(Y), solver="numpy"), "y"),
        (lambda A, order: Bags(A, order(IDS)), "ids"),
        (lambda A, order: Bags(A, IDS).labels(order(Y)), "row_labels"),
        (lambda A, order: Bags(A, IDS)[::-1].labels(order(Y)), "row_labels"),
    ],
)
def test_rows_in_another_order_get_a_warning(call, name):
    with pytest.warns(UserWarning, match=rf"^{name} .* another order.* {name}\.loc\[") as seen:
        call(pd.DataFrame(X), shuffled)
    assert seen[0].filename == __file__
    call(pd.DataFrame(X), lambda values: shuffled(values).sort_index())
    call(pd.DataFrame(X, index=IDS + 1), lambda values: shuffled(values).sort_index())


BAGS, LABELS = gaussian_bags(0, n=6, bags=20)


def padded(side, bags=BAGS):
    return np.array([np.pad(bag, [(0, 5 - len(bag))[::side], (0, 0)]) for bag in bags])


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("form", [np.array, list, lambda cube: gen.Dataset(cube.__getitem__, 20)])
def test_padded_bags_get_a_warning_whose_remedy_works(form, side):
    model, count = MILKink().fit(BAGS, LABELS), sum(len(bag) < 5 for bag in BAGS)
    for call in (MILKink().fit, model.score):
        with pytest.warns(UserWarning, match=f"^{count} bags seem padded") as seen:
            call(form(padded(side)), LABELS)
    trimmed = eval(str(seen[0].message).split("trim them with ")[1], {"bags": padded(side)})
    assert MILKink().fit(trimmed, LABELS).solution_ == model.solution_


def test_a_few_zeros_suggest_padding_only_in_a_3d_array():
    model, few = MILKink().fit(BAGS, LABELS), padded(1, [BAGS[0][:1], np.ones((5, 6))])
    expected = model.decision_function(list(few))
    with pytest.warns(UserWarning, match="padded"):
        assert model.decision_function(few).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("last", "first", "warns"), [(4, 0, True), (3, 0, False), (7, 2, True), (6, 2, False)]
)
def test_padding_is_32_zeros_and_over_three_times_as_many_at_one_end(last, first, warns):
    cube = np.ones((12, 3, 8))
    cube[:last, -1] = cube[:first, 0] = 0
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        kinks(list(cube), np.arange(12) % 2, np.ones(8))
    assert len(seen) == warns


def test_rows_of_zeros_anywhere_in_a_bag_are_data():
    cube = np.random.default_rng(0).poisson(0.2 + 0.2 * LABELS[:, None, None], (20, 5, 3))
    assert 5 < (~cube[:, -1].any(axis=1)).sum() < 15
    assert len(kinks(cube, LABELS, [1, 1, 1])[1]) == 10


def warns_of_padding(cube):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        kinks(cube, np.arange(len(cube)) % 2, np.sqrt(np.arange(cube.shape[2]) + 2))
    return bool(seen)


@pytest.mark.parametrize(
    ("mean", "shape"),
    [(1, (50, 8, 5)), (1, (5, 4, 5)), (0.2, (50, 8, 5)), (1, (200, 2, 5)), (5, (50, 8, 1))],
)
def test_counts_seldom_look_padded(mean, shape):
    cubes = [np.random.RandomState(seed).poisson(mean, shape) for seed in range(400)]
    assert sum(map(warns_of_padding, cubes)) <= 4


@pytest.mark.parametrize(("mean", "bags"), [(1, 8), (1, 45), (0.2, 45)])
def test_padded_counts_are_caught(mean, bags):
    cube = np.random.RandomState(1).poisson(mean, (50, 8, 5))
    cube[:bags, 6:] = 0
    assert warns_of_padding(cube)
    assert warns_of_padding(cube[:, ::-1])


SHUFFLED = np.random.default_rng(0).permutation(30)


def fit_by_ids(ids, index):
    return MILKink().fit(Bags(X, ids), pd.Series(Y, index=index))


@pytest.mark.parametrize("spelling", ["{:03}", "{}.0", " {}"])
def test_labels_in_another_order_are_refused_however_the_ids_are_spelt(spelling):
    ids = [spelling.format(i) for i in SHUFFLED]
    with pytest.raises(ValueError, match="y is indexed by the bags in another order"):
        fit_by_ids(ids, IDS)
    with pytest.warns(UserWarning, match="y has the index of X in another order"):
        fit(pd.DataFrame(X, index=ids), pd.Series(Y, index=IDS))
    assert fit_by_ids(ids, SHUFFLED).solution_ == fit_by_ids(ids, None).solution_


@pytest.mark.parametrize("unit", ["D", "us", "ns"])
@pytest.mark.parametrize("kind", ["datetime64", "timedelta64"])
def test_labels_in_another_order_are_noticed_when_the_ids_are_times(kind, unit):
    ids = SHUFFLED.astype(f"{kind}[{unit}]")
    with pytest.raises(ValueError, match="y is indexed by the bags in another order"):
        fit_by_ids(ids, np.sort(ids))
    with pytest.warns(UserWarning, match="row_labels is indexed by the rows in another order"):
        Bags(pd.DataFrame(X, index=ids), IDS).labels(pd.Series(Y, index=np.sort(ids)))
    assert fit_by_ids(ids, ids).solution_ == fit_by_ids(ids, None).solution_


@pytest.mark.parametrize("first", [0, 100])
def test_labels_in_another_order_get_a_warning_though_one_id_differs(first):
    ids, index = np.where(SHUFFLED == 7, 999, first + SHUFFLED), pd.Index(first + IDS, name="id")
    with pytest.warns(UserWarning, match="y is indexed by the bags in another order"):
        fit_by_ids(ids, index)
    with pytest.warns(UserWarning, match="y has the index of X in another order"):
        fit(pd.DataFrame(X, index=ids), pd.Series(Y, index=index))


@pytest.mark.parametrize(
    ("ids", "index"),
    [
        (SHUFFLED + 1, None),
        (SHUFFLED + 1, IDS),
        ([f"bag {i}" for i in SHUFFLED], IDS),
        (SHUFFLED, range(1, 31)),
        ([f"{i:03}" for i in SHUFFLED], None),
        (IDS + IDS // 5 + 1, IDS + IDS // 5),  # a fold of ids from 1, and of positions from 0
    ],
)
def test_an_index_of_positions_stays_quiet(ids, index):
    assert fit_by_ids(ids, index).solution_ == MILKink().fit(Bags(X, ids), Y).solution_
    assert fit(pd.DataFrame(X, index=ids), pd.Series(Y, index=index)).score(X, Y) > 0.9


MASK = IDS == 17
NAT = np.where(MASK[:, None], np.timedelta64("NaT", "s"), (9 * X).astype("m8[s]"))


@each_estimator
@pytest.mark.parametrize(
    ("A", "y", "kind", "message"),
    [
        (lambda: X, np.ma.array(Y, mask=MASK), ValueError, "y has masked values"),
        (lambda: X, list(np.ma.array(Y, mask=MASK)), ValueError, "y has masked values"),
        (lambda: list(np.ma.masked_less(X, -1)), Y, ValueError, "X has masked values"),
        (
            lambda: np.ma.array(np.zeros(30, "f,f"), mask=MASK),
            Y,
            ValueError,
            "'f0' of X has masked",
        ),
        (lambda: da.ma.masked_less(da.from_array(X), -1), Y, ValueError, "X is a masked Dask"),
        (lambda: [[Decimal("NaN")]] * 30, Y, ValueError, "holds NaN"),
        (lambda: [[Decimal("sNaN")]] * 30, Y, TypeError, "holds Decimal; .* missing values"),
        (lambda: [[Decimal(1), None]] * 30, Y, TypeError, "NoneType; .* missing values"),
        (lambda: [[Decimal(1), np.str_(1)]] * 30, Y, TypeError, "str_; encode or drop"),
        (lambda: NAT, Y, ValueError, "X holds NaT"),
        (lambda: pd.DataFrame(NAT), Y, ValueError, "X holds NaT"),
        (lambda: [[0.5, t] for t in NAT[:, 0]], Y, ValueError, "X holds NaT"),
        (lambda: pl.DataFrame({"x": Y, "t": NAT[:, 0].astype("m8[ms]")}), Y, ValueError, "NaT"),
        (lambda: pl.DataFrame({"x": Y, "t": datetime.date.min}), Y, TypeError, "'t' .* datetime"),
        (lambda: pd.DataFrame({"x": Y > 0, "t": pd.Timestamp(0)}), Y, TypeError, "Timestamp"),
        (lambda: pd.DataFrame({"x": Y > 0, "t": "1"}), Y, TypeError, "holds str"),
        (lambda: pd.DataFrame(X > 0, dtype="boolean").mask(X < -1), Y, ValueError, "holds NaN"),
        (lambda: pl.DataFrame({"x": [None, *range(29)]}), Y, ValueError, "holds NaN"),
    ],
)
def test_no_value_is_lost_in_conversion(estimator, A, y, kind, message):
    with pytest.raises(kind, match=message):
        estimator().fit(A(), y)


class OnDisk:
    """No more than AnnData's sparse matrix on disk offers: NumPy sees one opaque object."""

    shape = X.shape

    def __getitem__(self, key):
        return sparse.csr_array(X)[key]


@each_estimator
@pytest.mark.parametrize(
    ("A", "message", "remedy"),
    [
        (OnDisk, r"read it into memory first, as with \[:\]", lambda A: A[:]),
        (lambda: pd.DataFrame({"v": list(X)}), "column of vectors by itself", lambda A: A["v"]),
    ],
)
def test_what_numpy_cannot_convert_gets_a_remedy_that_works(estimator, A, message, remedy):
    model = estimator().fit(X, Y)
    with pytest.raises(TypeError, match=message):
        model.decision_function(A())
    assert model.decision_function(remedy(A())) == pytest.approx(model.decision_function(X))


@pytest.mark.parametrize(
    "classes",
    [
        lambda y: np.unique(Bags(X, IDS).labels(y)),
        lambda y: OnRows().fit(X, y).classes_,
        lambda y: fit(y=y).classes_,
    ],
)
def test_sparse_labels_get_a_remedy_that_works(classes):
    y = sparse.csc_matrix(Y)
    with pytest.raises(TypeError, match=r"is sparse, with shape \(1, 30\); pass \w+.toarray\(\)"):
        classes(y)
    assert classes(y.toarray()).tolist() == [-1, 1]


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
def test_a_missing_label_in_an_index_is_no_other_order(index):
    A, y = pd.DataFrame(X, index=index()), pd.Series(Y, index=index())
    assert fit(A, y).score(A, y) == fit().score(X, Y)
    assert Bags(A, IDS).labels(y).tolist() == Y.tolist()
    with pytest.warns(UserWarning, match="another order"):
        fit(A, y[::-1])


@each_estimator
@pytest.mark.parametrize("dtype", [float, "Int64"])
def test_a_missing_label_among_the_columns_counts_as_any_other(estimator, dtype):
    table = pd.DataFrame(X, columns=pd.Index([None, 1, 2, 3], dtype=dtype))
    model = estimator().fit(table, Y)
    assert model.decision_function(table.copy()) == pytest.approx(model.decision_function(X))
    with pytest.raises(ValueError, match="the order differs"):
        model.decision_function(table.iloc[:, ::-1])


def test_masked_ids_are_refused():
    with pytest.raises(ValueError, match="ids has masked values"):
        Bags(X, np.ma.array(IDS, mask=MASK))


def test_masked_dask_arrays_are_refused_with_a_remedy_that_works():
    ids = da.ma.masked_equal(da.from_array(IDS), 17)
    with pytest.raises(ValueError, match=r"ids is a masked Dask array; .* dask.array.ma.filled"):
        Bags(X, ids)
    assert Bags(X, da.ma.filled(ids, -1)).ids[17] == -1


@pytest.mark.parametrize("missing", [None, np.nan])
def test_missing_text_in_a_string_dtype_is_refused(missing):
    pytest.importorskip("numpy", minversion="2")
    text = np.array([*"ab" * 14, missing, missing], np.dtypes.StringDType(na_object=missing))
    with pytest.raises(ValueError, match="ids is missing for row 28"):
        Bags(X, text)
    with pytest.raises(ValueError, match="y is missing for row 28"):
        fit(y=text)
    assert Bags(X[:28], text[:28]).ids.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "values",
    [
        [2**63 + 1, 2**63 + 2, 5],
        [2**53, 2**53 + 1, 0.5],
        [-(2**53), -(2**53) - 1, -(2.0**60)],
        [*np.uint64([2**60, 2**60 + 1]), -1],
    ],
)
def test_large_ids_and_labels_stay_apart(values):
    assert Bags(X[:3], values).ids.tolist() == values
    assert fit(y=values * 10).classes_.tolist() == sorted(values)


def test_labels_coded_otherwise_than_in_fit_are_not_scored_in_silence():
    codings = [Y, Y.astype("S"), Y.astype("U")]
    for i, trained in enumerate(codings):
        model = fit(y=trained)
        assert model.score(X, trained.tolist()) > 0.9
        for other in codings[:i] + codings[i + 1 :]:
            with pytest.raises(TypeError, match="code it as in fit"):
                model.score(X, other)
    with pytest.warns(UserWarning, match=r"y holds 0 but the classes are \[-1  1\]"):
        assert fit().score(X, 1 * (Y > 0)) < 0.5


@each_estimator
@pytest.mark.parametrize(
    "form", [np.vstack, lambda y: y[None], lambda y: pd.DataFrame(y), lambda y: pl.Series(y)]
)
def test_labels_may_be_a_column_or_a_row(estimator, form):
    expected = estimator().fit(X, Y).decision_function(X)
    assert estimator().fit(X, form(Y)).decision_function(X).tolist() == expected.tolist()


@each_estimator
def test_what_arff_reads(estimator):
    header = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in NAMES)
    rows = "".join(
        ",".join(map(repr, [*x, y])) + "\n" for x, y in zip(X.tolist(), Y.tolist(), strict=True)
    )
    data, _ = arff.loadarff(StringIO(f"{header}@attribute class {{-1,1}}\n@data\n{rows}"))
    model = estimator().fit(data[NAMES], data["class"] == b"1")
    assert model.decision_function(X) == pytest.approx(
        estimator().fit(X, Y).decision_function(X), abs=1e-6
    )
    with pytest.raises(
        TypeError, match="column 'class' of X must hold real numbers but holds bytes"
    ):
        estimator().fit(data, Y)


def test_what_loadmat_reads(tmp_path):
    io.savemat(tmp_path / "a.mat", {"bags": np.array(BAGS, dtype=object)[:, None], "y": LABELS})
    content = io.loadmat(tmp_path / "a.mat")
    expected = MILKink().fit(BAGS, LABELS).solution_.interval
    assert MILKink().fit(content["bags"], content["y"]).solution_.interval == pytest.approx(
        expected
    )


@pytest.mark.parametrize("dtype", [{0: bool}, {0: "Int64"}, "boolean", {0: bool, 1: "u1", 2: "i1"}])
def test_odd_columns_do_not_make_objects_of_a_table(dtype):
    table = pd.DataFrame(np.ones((20_000, 20))).astype(dtype)
    model = SVMPlus(kernel_x="linear").fit(np.eye(2, 20), [0, 1], X_star=[0, 1])
    for call in (lambda: Bags(table, np.zeros(20_000)), lambda: model.predict(table)):
        assert peak_bytes(call) < 16 * table.size  # an object and its pointer take 32 bytes
