"""Every form of the same data gives the same model, without a copy of X."""

import re
from decimal import Decimal
from io import BytesIO

import numpy as np
import pytest

import milkink
from benchmarks.timing import peak_bytes
from measures import calls
from optional import da, ml_dtypes, pa, pd, pl, sparse
from test_milkink import OnDemand, barycenters, brute_force, gaussian_bags, kinks_6_7

BAGS, Y = gaussian_bags(0, n=4)
BAGS = [(3 * bag).round() for bag in BAGS]
X, IDS = np.concatenate(BAGS), np.repeat(np.arange(len(BAGS)), list(map(len, BAGS)))
# Each bag's first row, then each bag's second and so on: mixed rows, the same order of bags.
MIXED = np.argsort(np.concatenate([np.arange(len(bag)) for bag in BAGS]), kind="stable")


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def through_parquet(bags):
    pytest.importorskip("pyarrow")
    stored = pd.DataFrame({"bag": [bag.tolist() for bag in bags]}).to_parquet()
    return pd.read_parquet(BytesIO(stored))["bag"]


def assert_fits_as_the_paper_says(given, bags, y):
    bags = [np.asarray(bag, dtype=float) for bag in bags]
    a, b = np.array(barycenters(bags, y), dtype=float)
    for formulation in (1, 2):
        model = milkink.MILKink(formulation=formulation).fit(given, y)
        alpha, beta = kinks_6_7(bags, y, 1e6 * (b - a), formulation)
        least, (low, high) = brute_force(alpha, beta)
        expected = [
            bag @ (1e6 * (b - a)) - float(low if least else (low + high) / 2) for bag in bags
        ]
        assert model.coef_ == pytest.approx(1e6 * (b - a), abs=1e-6)
        assert model.n_features_in_ == len(a)
        assert model.decision_function(given) == pytest.approx(list(map(max, expected)), abs=1e-5)
        for scores, wanted in zip(model.instance_scores(given), expected, strict=True):
            assert scores == pytest.approx(wanted, abs=1e-5)


FORMS = {
    "object array": lambda: np.array(BAGS, dtype=object),
    "Series": lambda: pd.Series(BAGS),
    "DataFrames": lambda: list(map(pd.DataFrame, BAGS)),
    "read-only bags": lambda: list(map(read_only, BAGS)),
    "sparse bags": lambda: list(map(sparse.coo_matrix, BAGS)),
    "CSR bags": lambda: [
        sparse.csr_array(b, dtype=["i1", "f4"][i % 2]) for i, b in enumerate(BAGS)
    ],
    "DOK bags": lambda: list(map(sparse.dok_matrix, BAGS)),
    "Decimals": lambda: milkink.Bags(pd.DataFrame(np.frompyfunc(Decimal, 1, 1)(X)), IDS),
    "bfloat16": lambda: [bag.astype(ml_dtypes.bfloat16) for bag in BAGS],
    "Arrow list column": lambda: pa.array([bag.tolist() for bag in BAGS]),
    "some sparse bags": lambda: [sparse.csr_array(BAGS[0]), *BAGS[1:]],
    "text ids": lambda: milkink.Bags(X[MIXED].tolist(), [f"b{i}" for i in IDS[MIXED]]),
    "DataFrame": lambda: milkink.Bags(pd.DataFrame(X), pd.Series(IDS).astype(str)),
    "nullable": lambda: milkink.Bags(pd.DataFrame(X).astype("Int64"), pd.Categorical(IDS)),
    "float32": lambda: milkink.Bags(X.astype(np.float32), IDS),
    "big-endian": lambda: milkink.Bags(X.astype(">f8"), IDS),
    "read-only": lambda: milkink.Bags(read_only(X), read_only(IDS)),
    "column-major": lambda: milkink.Bags(np.asfortranarray(X), IDS),
    "strided": lambda: milkink.Bags(np.repeat(X, 2, axis=1)[:, ::2], IDS),
    "CSR": lambda: milkink.Bags(sparse.csr_matrix(X[MIXED], dtype="f4"), IDS[MIXED]),
    "CSC": lambda: milkink.Bags(sparse.csc_array(X.astype(int)), IDS),
    "polars": lambda: milkink.Bags(pl.DataFrame(X), pl.Series(IDS).cast(str)),
    "polars bags": lambda: [pl.DataFrame(bag, orient="row") for bag in BAGS],
    "mixed columns": lambda: milkink.Bags(pd.DataFrame(X).astype({0: "Int8", 1: "f4"}), IDS),
    "structured bags": lambda: [np.rec.fromarrays(bag.T) for bag in BAGS],
    "column of ids": lambda: milkink.Bags(X, IDS[:, None]),
    "row of ids": lambda: milkink.Bags(X, IDS[None]),
    "row cell": lambda: np.array(BAGS, dtype=object)[None],
    "nothing masked": lambda: milkink.Bags(np.ma.array(X, mask=False), np.ma.array(IDS)),
    "sparse data set": lambda: OnDemand(lambda i: sparse.coo_array(BAGS[i]), len(BAGS)),
    "polars list column": lambda: pl.Series([bag.tolist() for bag in BAGS]),
    "Parquet through pandas": lambda: through_parquet(BAGS),
    "dict values": lambda: dict(enumerate(BAGS)).values(),
    "items of a Bags": lambda: list(milkink.Bags(sparse.coo_array(X[MIXED]), IDS[MIXED])),
}


@pytest.mark.parametrize("block", [12, 2**16])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model(form, block, monkeypatch):
    monkeypatch.setattr(milkink, "_BLOCK", block)
    assert_fits_as_the_paper_says(FORMS[form](), BAGS, Y)


def test_boolean_features_and_a_3d_array():
    cube = np.random.default_rng(0).random((len(Y), 3, 5)) < 0.3 + 0.4 * Y[:, None, None]
    cube[:, [0, -1], 0] = True  # or it would count as padded
    assert_fits_as_the_paper_says(cube, cube, Y)
    assert_fits_as_the_paper_says(milkink.Bags(cube.reshape(-1, 5), np.arange(36) // 3), cube, Y)


def test_a_memory_map(tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_fits_as_the_paper_says(milkink.Bags(mapped, IDS), BAGS, Y)


def test_a_given_normal_is_taken_as_it_is_and_copied():
    w = np.array([1.0, 0, 2, -1])
    model = milkink.MILKink(normal=w, method="select").fit(BAGS, Y)
    assert model.solution_.interval == brute_force(*kinks_6_7(BAGS, Y, w, 1))[1]
    assert model.coef_.tolist() == w.tolist()
    assert not np.shares_memory(model.coef_, w)


def test_the_functions_default_to_what_the_estimator_does():
    model = milkink.MILKink().fit(BAGS, Y)
    assert milkink.barycenter_normal(BAGS, Y).tolist() == model.coef_.tolist()
    assert len(milkink.kinks(BAGS, Y, model.coef_)[0]) == np.count_nonzero(Y[IDS] == 0)


@pytest.mark.parametrize("rows", [2, 3, 4])
@pytest.mark.parametrize("form", [np.asarray, lambda A: sparse.csr_array(A)])
def test_rows_wider_than_a_block(form, rows):
    X = np.random.default_rng(0).integers(1, 9, (rows, 140_000), dtype="i1")
    bags, y = milkink.Bags(form(X), np.arange(rows)), np.arange(rows) == 0
    w = milkink.barycenter_normal(bags, y, M=6)
    np.testing.assert_allclose(w, 6 * (X[0] - X[1:].mean(axis=0)), atol=1e-9)


@pytest.mark.parametrize("form", ["csr_array", "coo_matrix"])
def test_a_list_of_sparse_bags_is_multiplied_at_once(form):
    bags = [getattr(sparse, form)(([i + 1.0], ([0], [i])), shape=(2, 10**6)) for i in range(50)]
    with calls(type(sparse.vstack(bags, format="csr")), "__matmul__") as products:
        w = milkink.MILKink(M=50).fit(bags, np.arange(50) % 2).coef_
    assert w[:4] == pytest.approx([-1, 2, -3, 4])
    assert len(products) == 1


@pytest.mark.parametrize("method", ["scan", "select"])
def test_kinks_are_not_changed(method):
    alpha, beta = read_only(np.array([6.0, 1, 4])), read_only(np.array([-5.0, -2]))
    assert milkink.certify(alpha, beta, milkink.solve(alpha, beta, method=method).gamma)


def test_scan_sorts_the_kinks_and_select_does_not(monkeypatch):
    monkeypatch.setattr(np, "unique", lambda *a, **k: 1 / 0)
    alpha, beta = np.random.default_rng(0).normal(size=(2, 50))
    assert milkink.solve(alpha, beta, method="select").error > 0
    with pytest.raises(ZeroDivisionError):
        milkink.solve(alpha, beta, method="scan")


ROWS = 100_000
LARGE = {
    "float64": lambda X, ids: milkink.Bags(X, ids),
    "float32": lambda X, ids: milkink.Bags(X.astype("f4"), ids),
    "strided": lambda X, ids: milkink.Bags(X[:, ::2], ids),
    "mixed rows": lambda X, ids: milkink.Bags(X, np.arange(ROWS) % 10_000),
    "list": lambda X, ids: np.split(X, 10_000),
    "one giant bag": lambda X, ids: np.split(X.astype("f4"), range(1, 10_000)),
    "sparse": lambda X, ids: milkink.Bags(sparse.csr_array(X * (X > 0.99)), ids),
    "narrow sparse": lambda X, ids: milkink.Bags(sparse.csr_array(X, dtype="f4"), ids),
    "sparse bags": lambda X, ids: list(map(sparse.csr_array, np.split(X * (X > 0.99), 4))),
}


@pytest.mark.parametrize("form", LARGE)
def test_fit_needs_at_most_64_bytes_an_instance(form):
    bags = LARGE[form](np.random.default_rng(0).random((ROWS, 50)), np.arange(ROWS) // 10)
    assert peak_bytes(lambda: milkink.MILKink().fit(bags, np.arange(len(bags)) % 2)) <= 64 * ROWS


@pytest.mark.parametrize("scale", [1e-30, 3e-4, 1, 1e8])
def test_the_unit_of_the_features_does_not_change_the_accuracy(scale):
    """172 is the count of an independent implementation, on the features as they are."""
    pytest.importorskip("mil")
    data = pytest.importorskip("benchmarks.datasets").mil_set("elephant")
    correct = 0
    for train, test in data.folds():
        model = milkink.MILKink().fit([scale * bag for bag in train.bags], train.y)
        correct += np.count_nonzero(model.predict([scale * bag for bag in test.bags]) == test.y)
    assert correct == 172


def test_the_folds_of_small_features_share_a_scale_so_that_a_threshold_carries_over():
    """At this unit, the folds' barycenters lie on either side of a distance of 0.01."""
    pytest.importorskip("mil")
    selection = pytest.importorskip("sklearn.model_selection")
    data = pytest.importorskip("benchmarks.datasets").mil_set("elephant")
    bags = [0.004 * bag for bag in data.bags]
    tuned = selection.TunedThresholdClassifierCV(milkink.MILKink())
    assert selection.cross_val_score(tuned, bags, data.y).min() > 0.7


def padded(side):
    return np.array([np.pad(bag + 0.5, [(0, 5 - len(bag))[::side], (0, 0)]) for bag in BAGS])


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("form", [np.asarray, lambda cube: da.from_array(cube)])
def test_a_padded_3d_array_is_refused_with_two_remedies_that_work(form, side):
    model, cube = milkink.MILKink().fit([bag + 0.5 for bag in BAGS], Y), padded(side)
    for call in (milkink.MILKink().fit, model.score, lambda bags, _: model.predict(bags)):
        with pytest.raises(ValueError, match=r"row of zeros; .* list\(bags\)") as refusal:
            call(form(cube), Y)
    stripped = eval(re.search(r"\[bag.*bags\]", str(refusal.value))[0], {"bags": cube})
    assert milkink.MILKink().fit(stripped, Y).solution_ == model.solution_
    assert_fits_as_the_paper_says(list(cube), cube, Y)


def test_a_row_of_zeros_inside_a_bag_of_a_3d_array_is_an_instance():
    cube = np.random.default_rng(0).integers(1, 9, (len(Y), 3, 2)) * [[1], [0], [1]]
    assert_fits_as_the_paper_says(cube, cube, Y)
