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
io, arff, pa, ml_dtypes = map(Lazy, ["scipy.io", "scipy.io.arff", "pyarrow", "ml_dtypes"])

# The start of a script in which every other package is missing.
ONLY_NUMPY = """
import pickle, sys

class Blocker:
    def find_spec(self, name, path=None, target=None):
        top = name.partition(".")[0]
        if top not in {*sys.stdlib_module_names, "numpy", "theirs"} and "sysconfigdata" not in top:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Blocker())
"""
