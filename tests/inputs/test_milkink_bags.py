"""Parts of a `Bags`, bags that stay on disk, and a normal from a function."""

import weakref
from collections import UserList

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.timing import peak_bytes
from milkink import Bags, MILKink
from optional import da, pd, sparse
from test_milkink import OnDemand, gaussian_bags

IDS = np.array([7, 3, 7, 5, 3, 3, 9, 7])
X = np.column_stack([np.arange(8.0), IDS])
ROWS = {7: [0, 2, 7], 3: [1, 4, 5], 5: [3], 9: [6]}
SCORER = MILKink(normal=[1, 0]).fit([[[-1, 0]], [[1, 0]]], [0, 1])  # scores a row by its number
keys = (
    st.slices(4)
    | st.lists(st.booleans(), min_size=4, max_size=4).map(np.array)
    | st.lists(st.integers(-4, 3), max_size=6)
)


@given(keys, st.sampled_from(["sparse", "dask"]))
def test_a_part_holds_the_chosen_bags_with_their_rows_in_the_tables_order(key, form):
    matrix = {"sparse": sparse, "dask": da}[form]
    part = Bags(matrix.csr_array(X) if form == "sparse" else matrix.asarray(X), IDS)[key]
    ids = np.array([*ROWS])[key].tolist()
    assert (type(part), part.ids.tolist(), len(part)) == (Bags, ids, len(ids))
    if ids:
        scores = SCORER.instance_scores(part)
        assert [s.tolist() for s in scores] == [ROWS[i] for i in ids]
        assert part.to_rows(scores).tolist() == sorted(r for i in ids for r in ROWS[i])
        assert part.labels(part.to_rows(scores) == 4).tolist() == [i == 3 for i in ids]
        assert type(part[0]) is type(Bags(part[0], [0] * len(scores[0]))[0])
        assert not isinstance(part[0], np.ndarray)


def test_a_part_keeps_the_column_names_and_trains_as_its_bags_do():
    part = Bags(pd.DataFrame(X, columns=["row", "id"]), IDS)[[3, 0, 1, 0]]
    model, listed = MILKink().fit(part, [1, 0, 1, 0]), MILKink().fit(list(part), [1, 0, 1, 0])
    assert model.feature_names_in_.tolist() == ["row", "id"]
    assert model.solution_.interval == pytest.approx(listed.solution_.interval)


def test_consecutive_rows_are_not_copied_and_sparse_rows_are_taken_at_once(monkeypatch):
    assert np.shares_memory(Bags(X, np.arange(8) // 2)[1:3][0], X)
    bags, taken, take = Bags(sparse.csr_array(X), IDS), [], sparse.csr_array.__getitem__
    monkeypatch.setattr(sparse.csr_array, "__getitem__", lambda A, k: taken.append(k) or take(A, k))
    bags[[0, 2, 3]]
    assert [rows.tolist() for rows in taken] == [[0, 2, 3, 6, 7]]


def test_bags_iterate_and_print():
    bags = Bags(X, IDS)
    assert [bag[:, 0].tolist() for bag in iter(bags)] == [*ROWS.values()]
    assert repr(bags) == "<Bags: 4 bags, 8 instances, 2 features>"
    assert bags.to_rows(bags).tolist() == X.tolist()
    with pytest.raises(IndexError):
        bags[[4]]


BAGS, Y = gaussian_bags(0)


def test_a_data_set_is_read_twice_to_fit_and_once_to_predict():
    data, once = OnDemand(BAGS.__getitem__, 12), [*range(12)]
    model = MILKink().fit(data, Y)
    assert data.reads == 2 * once
    for call in (model.predict, model.instance_scores, lambda bags: model.score(bags, Y)):
        data.reads.clear()
        call(data)
        assert data.reads == once


def test_memory_maps_are_closed_as_they_go(tmp_path):
    for i, bag in enumerate(BAGS):
        np.save(tmp_path / f"{i}.npy", bag)
    maps, most = [], []

    def load(i):
        bag = np.load(tmp_path / f"{i}.npy", mmap_mode="r")
        maps.append(weakref.ref(bag))
        most.append(sum(ref() is not None for ref in maps))
        return bag

    model = MILKink().fit(OnDemand(load, 12), Y)
    assert model.predict(map(load, range(12))).tolist() == model.predict(BAGS).tolist()
    assert max(most) <= 2


def test_a_data_set_is_never_held_whole():
    data = OnDemand(lambda i: np.random.default_rng(i).random((100, 500)) + i % 2, 100)
    assert peak_bytes(lambda: MILKink().fit(data, np.arange(100) % 2)) < 5 * 100 * 500 * 8


def test_a_function_as_normal_gets_what_fit_was_given():
    seen, labels = [], Y.tolist()
    model = MILKink(normal=lambda *given: seen.append(given) or [1, 2, 3])
    for bags in (BAGS, np.array(BAGS, dtype=object)[:, None], OnDemand(BAGS.__getitem__, 12)):
        expected = MILKink(normal=[1, 2, 3]).fit(bags, Y).solution_
        assert model.fit(bags, labels).solution_ == expected
        assert list(map(id, seen.pop())) == [id(bags), id(labels)]
    assert len(model.fit(iter(BAGS), Y).coef_) == 3
    assert [len(bags) for bags, _ in seen] == [12]


@pytest.mark.parametrize("base", [list, UserList])
def test_bags_are_read_by_position_though_they_shuffle_as_they_iterate(base):
    class Shuffling(base):
        def __iter__(self):
            return reversed(BAGS)

    model = MILKink().fit(BAGS, Y)
    assert MILKink().fit(Shuffling(BAGS), Y).coef_ == pytest.approx(model.coef_)
    assert model.predict(Shuffling(BAGS)).tolist() == model.predict(BAGS).tolist()


@pytest.mark.parametrize("key", [slice(500, 510), [7, 90_000, -1]])
@pytest.mark.parametrize("ids", [np.arange(400_000) // 4, np.arange(400_000) % 100_000])
def test_a_part_costs_what_its_own_rows_cost(ids, key):
    bags = Bags(np.zeros((400_000, 1)), ids)
    assert peak_bytes(lambda: bags[key]) < 20_000  # a number for each bag would take 800,000
