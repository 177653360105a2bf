"""Packages that only some tests need. A test that touches a missing one is skipped."""

import pytest


class Lazy:
    def __init__(self, module):
        self.module = module

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # collection probes every global
            raise AttributeError(name)
        return getattr(pytest.importorskip(self.module), name)


pd, pl, sparse, da = map(Lazy, ["pandas", "polars", "scipy.sparse", "dask.array"])
io, arff = Lazy("scipy.io"), Lazy("scipy.io.arff")
