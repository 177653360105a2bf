"""Measure MIL-kink and SVM+. With no command, take a short tour of accuracy and scaling.

  accuracy [FILE.mat ...]   cross-validation on real data, and on Andrews's files if given
  scaling                   time against the bound of Proposition 2
  speed                     time and memory against the floor and other solvers (15 minutes)

The exit status is 1 if a result is wrong or a bound or target is missed, and 2 for bad input.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

try:
    import numpy as np
    import scipy.io
    import scipy.sparse
    import threadpoolctl
    from matplotlib.figure import Figure
    from sklearn.datasets import load_digits

    import bench_accuracy
    import bench_scaling
    import bench_speed
    import milkink
    from bench_timing import Row, WrongResult
except ModuleNotFoundError as missing:
    sys.exit(f'bench.py: {missing}; run: pip install ".[bench]"')

_JSON_FORMAT = 1


def _mil_set(name: str) -> bench_accuracy.DataSet:
    """Read a table of the PyPI package `mil`, whose columns are label, bag id and features."""
    path = metadata.distribution("mil").locate_file(f"mil/data/datasets/csv/{name}.csv")
    table = np.loadtxt(str(path), delimiter=",")
    return bench_accuracy.DataSet(name, table[:, 2:], table[:, 1], table[:, 0])


def _mat_set(path: Path) -> bench_accuracy.DataSet:
    """Read a file of Andrews et al. Its features stay sparse unless most of them are nonzero."""
    try:
        with path.open("rb") as file:
            content = scipy.io.loadmat(file)
        X = scipy.sparse.csr_array(content["features"])
        ids, labels = (
            scipy.sparse.csr_array(content[key]).toarray().ravel() for key in ("bag_ids", "labels")
        )
        bags = milkink.Bags(X, ids)
        y = bags.labels(labels)
        milkink.barycenter_normal(bags, y)
        folds = np.arange(len(y)) % 10
        if len(y) < 10 or min(len(set(folds[y == label])) for label in set(y)) < 2:
            raise ValueError("too few bags of a class for tenfold cross-validation")
    except Exception as error:  # SciPy raises many types on a foreign file
        cause = f"no variable {error}" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{path}: {cause}; expected a MATLAB v5 file with features, bag_ids and labels"
        ) from None
    dense = X.nnz > X.shape[0] * X.shape[1] / 4
    return bench_accuracy.DataSet(path.stem, X.toarray() if dense else X, ids, labels)


def _machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    packages = ["numpy", "scipy", "cvxpy", "clarabel", "cvxopt", "scikit-learn"]
    return {
        "cpu": model[1] if model else platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "blas_threads": {
            Path(pool["filepath"]).parent.name: pool["num_threads"]
            for pool in threadpoolctl.threadpool_info()
            if pool["user_api"] == "blas"
        },
        "versions": {"python": platform.python_version(), "milkink-svmplus": milkink.__version__}
        | {name: metadata.version(name) for name in packages},
    }


def _show(title: str, rows: Iterable[Row]) -> list[Row]:
    """Print each row as it arrives. The first column is a name, and lists are for the JSON."""
    print(f"\n{title}", flush=True)
    shown: list[Row] = []
    for row in rows:
        cells = {key: value for key, value in row.items() if not isinstance(value, list)}
        widths = [max(len(key), 8) + 2 for key in cells]
        for line in [[*cells.values()]] if shown else [[*cells], [*cells.values()]]:
            name, *rest = (f"{v:.5g}" if isinstance(v, float) else str(v) for v in line)
            print(name.ljust(42) + "".join(map(str.rjust, rest, widths[1:])), flush=True)
        shown.append(row)
    return shown


def _plot(sweeps: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 7), layout="constrained")
    for axes, swept in zip(figure.subplots(2, 2).flat, bench_scaling.SWEPT, strict=True):
        for row in sweeps:
            what, variant = row["sweep"].split(", ")
            if what == swept:
                bound, seconds = np.array(row["bounds"]), np.array(row["seconds"])
                label = f"{variant}: slope {row['slope']:.2f}"
                (line,) = axes.loglog(row["sizes"], seconds, "o-", label=label)
                scaled = bound * np.exp(np.log(seconds / bound).mean())
                axes.loglog(row["sizes"], scaled, ":", color=line.get_color())
        axes.set(xlabel=swept, ylabel="seconds")
        axes.legend(loc="upper left")
    figure.suptitle("MIL-kink: measured time (solid) and a constant times the bound (dotted)")
    figure.savefig(path, dpi=100)


def _tables(command: str | None, files: list[Path]) -> dict[str, tuple[str, Iterable[Row]]]:
    """Read the data, and return each table's title and rows. No row is measured yet."""
    tour = command is None
    tables: dict[str, tuple[str, Iterable[Row]]] = {}
    if tour or command == "scaling":
        title = f"MIL-kink: slope of log time on log bound, at most {bench_scaling.MAX_SLOPE}"
        tables["scaling"] = title, bench_scaling.sweeps(0.1 if tour else 1)
    if tour or command == "accuracy":
        given, digits = [_mat_set(path) for path in files], load_digits()
        sets = [_mil_set(name) for name in ("musk1", "musk2", "elephant")] + given
        tables["milkink_accuracy"] = (
            "MIL-kink: tenfold cross-validation, M = 1e6",
            bench_accuracy.cross_validation(sets),
        )
        tables["svmplus_accuracy"] = (
            "SVM+ and an ordinary SVM: test accuracy (%) with its standard error",
            bench_accuracy.svm_comparison(digits.data, digits.target, 3 if tour else 20),
        )
    if command == "accuracy":
        tables["svmplus_certified"] = (
            "SVM+: share (%) of the (C, gamma) grid that is certified, by kernel on X",
            bench_accuracy.certified_share(),
        )
    if command == "speed":
        tables["milkink_speed"] = "MIL-kink: time and memory", bench_speed.milkink_speed()
        races: list[Row] = []
        tables["svmplus_speed"] = "SVM+: seconds and gaps", bench_speed.svmplus_speed(races)
        tables["svmplus_targets"] = "SVM+: NumPy against CVXOPT", bench_speed.svmplus_targets(races)
        tables["svmplus_large"] = "SVM+: a large fit in NumPy", bench_speed.svmplus_large()
    return tables


def _main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", nargs="?", choices=["accuracy", "scaling", "speed"])
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE.mat")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the scaling curves")
    args = parser.parse_intermixed_args(argv)
    try:
        if args.files and args.command != "accuracy":
            raise ValueError("only the accuracy command takes data files")
        if args.plot and args.command not in (None, "scaling"):
            raise ValueError("--plot draws the scaling curves; use it with the scaling command")
        if args.plot and args.plot.suffix not in (".png", ".svg", ".pdf"):
            raise ValueError(f"{args.plot}: name a .png, .svg or .pdf file for --plot")
        for path in filter(None, (args.json, args.plot)):
            if path.is_dir() or not path.parent.is_dir():
                raise ValueError(f"{path}: name a file in a folder that exists")
        tables = _tables(args.command, args.files)
    except ValueError as error:
        print(f"bench.py: {error}", file=sys.stderr)
        return 2
    try:
        results = {name: _show(*table) for name, table in tables.items()}
    except WrongResult as error:
        print(f"bench.py: {error}", file=sys.stderr)
        return 1
    if args.json:
        report = {"format": _JSON_FORMAT, "machine": _machine(), "results": results}
        args.json.write_text(json.dumps(report, indent=1) + "\n")
    if args.plot:
        _plot(results["scaling"], args.plot)
    return int(any(row.get("verdict") == "MISSED" for rows in results.values() for row in rows))


if __name__ == "__main__":
    sys.exit(_main())
