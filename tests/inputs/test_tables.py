"""Real tables are read rightly, or refused. Both modules face the same cases."""

import datetime
from decimal import Decimal
from io import StringIO

import numpy as np
import pytest

from benchmarks.timing import peak_bytes
from estimators import OnRows, each_estimator
from milkink import Bags, MILKink
from optional import arff, da, io, pa, pd, pl, sparse
from svmplus import SVMPlus
from test_milkink import gaussian_bags
from test_svmplus import noisy_points

X, Y, X_STAR = noisy_points(0, n=30)
IDS, NAMES = np.arange(30), list("abcd")


def fit(A=X, y=Y, X_star=X_STAR, **weights):
    return SVMPlus().fit(A, y, X_star=X_star, **weights)


BAGS, LABELS = gaussian_bags(0, n=6, bags=20)
MASK = IDS == 17
SECONDS = (9 * X).astype("m8[s]")


def coded(values):
    """A column as Parquet gives back a categorical."""
    return pa.chunked_array([pa.array(values).dictionary_encode()])


@each_estimator
@pytest.mark.parametrize(
    ("A", "y", "kind", "message"),
    [
        (lambda: X, np.ma.array(Y, mask=MASK), ValueError, "y is masked"),
        (lambda: X, list(np.ma.array(Y, mask=MASK)), ValueError, "y is masked"),
        (lambda: list(np.ma.masked_less(X, -1)), Y, ValueError, "X is masked"),
        (
            lambda: np.ma.array(np.zeros(30, "f,f"), mask=MASK),
            Y,
            ValueError,
            "'f0' of X is masked",
        ),
        (lambda: da.ma.masked_less(da.from_array(X), -1), Y, ValueError, "X is masked"),
        (lambda: [[Decimal("NaN")]] * 30, Y, ValueError, "holds NaN"),
        (lambda: [[Decimal("sNaN")]] * 30, Y, TypeError, "holds Decimal; .* missing values"),
        (lambda: [[Decimal(1), None]] * 30, Y, TypeError, "NoneType; .* missing values"),
        (lambda: [[Decimal(1), np.str_(1)]] * 30, Y, TypeError, "str_; encode text"),
        (lambda: SECONDS, Y, TypeError, "divide durations by a unit"),
        (lambda: pd.DataFrame(SECONDS), Y, TypeError, "divide durations by a unit"),
        (lambda: pd.DataFrame({"x": Y, "t": SECONDS[:, 0]}), Y, TypeError, "'t' .* timedelta"),
        (lambda: [[0.5, t] for t in SECONDS[:, 0]], Y, TypeError, "holds timedelta64"),
        (lambda: [[0.5, np.timedelta64("NaT", "s")]] * 30, Y, TypeError, "holds timedelta64"),
        (lambda: [[0.5, "1"]] * 30, Y, TypeError, "holds str_"),
        (
            lambda: pl.DataFrame({"x": Y, "t": IDS.astype("m8[ms]")}),
            Y,
            TypeError,
            "'t' .* timedelta",
        ),
        (lambda: pl.DataFrame({"x": Y, "t": datetime.date.min}), Y, TypeError, "'t' .* datetime"),
        (lambda: pd.DataFrame({"x": Y > 0, "t": pd.Timestamp(0)}), Y, TypeError, "'t' .* datetime"),
        (lambda: pd.DataFrame({"x": Y > 0, "t": "1"}), Y, TypeError, "column 't' .* str"),
        (lambda: pd.DataFrame(X > 0, dtype="boolean").mask(X < -1), Y, ValueError, "holds NaN"),
        (lambda: pl.DataFrame({"x": [None, *range(29)]}), Y, ValueError, "holds NaN"),
        (lambda: pa.table({"x": Y, "t": Y.astype(str)}), Y, TypeError, "column 't' .* str"),
        (lambda: pa.table({"x": Y, "t": coded([*Y[1:], None])}), Y, ValueError, "holds NaN"),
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
        (OnDisk, r"read from disk with \[:\]", lambda A: A[:]),
        (lambda: pd.DataFrame({"v": list(X)}), "vector column alone", lambda A: A["v"]),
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


def test_masked_ids_are_refused():
    with pytest.raises(ValueError, match="ids is masked"):
        Bags(X, np.ma.array(IDS, mask=MASK))


@pytest.mark.parametrize("form", [coded, lambda values: pa.table({"c": coded(values)})])
@pytest.mark.parametrize("values", [["p", "q"], [0, 1]])
def test_a_null_in_a_dictionary_coded_column_is_missing(form, values):
    assert Bags(X, form(values * 15)).ids.tolist() == values
    column = form([*values * 14, values[0], None])
    with pytest.raises(ValueError, match="ids is missing for row 29"):
        Bags(X, column)
    with pytest.raises(ValueError, match="y is missing for row 29"):
        fit(y=column)
    with pytest.raises(ValueError, match="y is missing for bag 29"):
        OnRows().fit(X, column)


@each_estimator
@pytest.mark.parametrize("name", ["column_names", "tocsr", "schema", "num_chunks", "get_columns"])
def test_a_pandas_column_may_have_any_name(estimator, name):
    names = [name, "rechunk", "chunks", "columns"]
    model = estimator().fit(pd.DataFrame(X, columns=names), Y)
    assert model.feature_names_in_.tolist() == names


@each_estimator
@pytest.mark.parametrize("dtype", [object, "category"])
def test_numbers_in_a_pandas_column_of_another_type_are_numbers(estimator, dtype):
    table = pd.DataFrame(X, columns=NAMES).astype({"b": dtype})
    expected = estimator().fit(X, Y).decision_function(X)
    assert estimator().fit(table, Y).decision_function(table) == pytest.approx(expected)


@each_estimator
def test_a_dask_dataframe_goes_by_position(estimator):
    dd = pytest.importorskip("dask.dataframe")
    table = dd.from_pandas(pd.DataFrame(X, columns=NAMES).assign(y=Y), npartitions=3)
    expected = estimator().fit(X, Y).decision_function(X)
    for y in (table["y"], pd.Series(Y)):
        model = estimator().fit(table[NAMES], y)
        assert model.decision_function(table[NAMES]) == pytest.approx(expected)


def test_masked_dask_arrays_are_refused_with_a_remedy_that_works():
    ids = da.ma.masked_equal(da.from_array(IDS), 17)
    with pytest.raises(ValueError, match=r"ids is masked; .* dask.array.ma.filled"):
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
        [2**53, 2**53 + 1, 5.0],
        [-(2**53), -(2**53) - 1, -(2.0**60)],
        [*np.uint64([2**60, 2**60 + 1]), -1],
    ],
)
def test_large_ids_and_labels_stay_apart(values):
    assert Bags(X[:3], values).ids.tolist() == values
    assert fit(y=values * 10).classes_.tolist() == sorted(values)


def test_labels_coded_otherwise_than_in_fit_are_not_scored():
    codings = [Y, Y.astype("S"), Y.astype("U")]
    for i, trained in enumerate(codings):
        model = fit(y=trained)
        assert model.score(X, trained.tolist()) > 0.9
        for other in codings[:i] + codings[i + 1 :]:
            with pytest.raises(ValueError, match="code it as in fit"):
                model.score(X, other)


@each_estimator
@pytest.mark.parametrize("kind", [int, bool])
def test_labels_that_arrive_as_objects_are_predicted_as_numbers(estimator, kind):
    metrics = pytest.importorskip("sklearn.metrics")
    y = (Y > 0).astype(kind)
    model = estimator().fit(X, pd.Series(y.tolist(), dtype=object))
    assert model.predict(X).dtype == y.dtype
    assert metrics.accuracy_score(y, model.predict(X)) > 0.8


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
