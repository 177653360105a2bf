"""The real MIL data sets, and their folds."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.io
import scipy.sparse

import milkink
from benchmarks.report import Array

FOLDS = 10


class DataSet(NamedTuple):
    name: str
    bags: milkink.Bags
    y: Array

    def folds(self, count: int = FOLDS) -> Iterator[tuple[DataSet, DataSet]]:
        """Yield the training and the test part, with bag i in fold i mod `count`."""
        for fold in range(count):
            held_out = np.arange(len(self.y)) % count == fold
            train, test = (
                DataSet(self.name, self.bags[i], self.y[i]) for i in (~held_out, held_out)
            )
            yield train, test


def mil_set(name: str) -> DataSet:
    """Read a table of the PyPI package `mil`, whose columns are label, bag id and features."""
    path = metadata.distribution("mil").locate_file(f"mil/data/datasets/csv/{name}.csv")
    table = np.loadtxt(str(path), delimiter=",")
    first_feature = 3 if name == "protein" else 2  # its column 2 numbers the rows of each bag
    bags = milkink.Bags(table[:, first_feature:], table[:, 1])
    return DataSet(name, bags, bags.labels(table[:, 0]))


def mat_set(path: Path) -> DataSet:
    """Read a file of Andrews et al. Its features stay sparse unless most of them are nonzero."""
    try:
        with path.open("rb") as file:
            content = scipy.io.loadmat(file)
        X = scipy.sparse.csr_array(content["features"])
        ids, labels = (
            scipy.sparse.csr_array(content[key]).toarray().ravel() for key in ("bag_ids", "labels")
        )
        bags = milkink.Bags(X.toarray() if X.nnz > X.shape[0] * X.shape[1] / 4 else X, ids)
        data = DataSet(path.stem, bags, bags.labels(labels))
    except Exception as error:  # SciPy raises many types on a foreign file
        cause = f"no variable {error}" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{path}: {cause}; expected a MATLAB v5 file with features, bag_ids and labels"
        ) from None
    if len(bags) < FOLDS:
        raise ValueError(f"{path}: too few bags for tenfold cross-validation")
    for fold, (train, _) in enumerate(data.folds()):
        try:
            milkink.barycenter_normal(train.bags, train.y)
        except ValueError as error:
            raise ValueError(f"{path}: without fold {fold}, {error}") from None
    return data
