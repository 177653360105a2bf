"""A Dask array trains and predicts while its rows stay on the workers."""

import numpy as np
import pytest

from milkink import Bags, MILKink


def test_a_cluster_gives_the_in_memory_result(monkeypatch):
    da, distributed = pytest.importorskip("dask.array"), pytest.importorskip("distributed")
    rng = np.random.default_rng(0)
    ids = rng.integers(300, size=3000)
    X = rng.normal(0.2 * (ids % 2)[:, None], size=(3000, 8)).astype(np.float32)
    local = Bags(X, ids)
    y = local.labels(ids % 2)
    expected = MILKink().fit(local, y)

    fetched, compute = [], da.Array.compute
    monkeypatch.setattr(da.Array, "compute", lambda a: fetched.append(a.shape) or compute(a))
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster):
        remote = Bags(da.from_array(X, chunks=(700, 5)).persist(), ids)
        model = MILKink().fit(remote, y)
        scores = model.decision_function(remote)

    assert fetched == [(8,), (3000,), (3000,)]
    assert model.coef_ == pytest.approx(expected.coef_, rel=1e-10)
    assert scores == pytest.approx(expected.decision_function(local), abs=1e-5)
