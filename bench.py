"""Measure MIL-kink and SVM+, or a port. With no command, take a tour of accuracy and scaling.

  accuracy [FILE.mat ...]   cross-validation on real data, and on Andrews's files if given
  scaling                   time against the bound of Proposition 2
  speed                     time and memory against the floor and other solvers (over 20 minutes)
  check ALGORITHM -- PORT   judge a port of milkink or svmplus on a fixed set of problems
  race ALGORITHM -- PORT    time a port beside ours
  cases ALGORITHM           write the problems of check

PORT is a program and its arguments, which no shell reads. docs/oracle.md has the protocol.
The exit status is 1 if a result is wrong or a bound or target is missed, and 2 for bad input.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

import milkink
from benchmarks.report import check_writable, show, write_json
from benchmarks.timing import Row, WrongResult, best_times, check, check_fit, verdict

# The O(p) check: does the time of MIL-kink grow no faster than Proposition 2 allows?

_SWEPT = ("features", "negative instances", "positive instances", "kinks")
_MAX_SLOPE = 1.25  # 1 is the bound itself, and the rest allows for data that outgrow the caches
_BAG = 10  # instances per bag


def _bound(n: int, k_bar: int, m_bar: int, formulation: int) -> float:
    """p of Proposition 2, or q for Formulation 2."""
    kinks = m_bar // _BAG + (k_bar if formulation == 1 else k_bar // _BAG)
    return max(n * k_bar, n * m_bar, kinks * math.log2(kinks))


def _judge(sweep: str, sizes: list[int], bounds: list[float], seconds: list[float]) -> Row:
    slope = float(np.polyfit(np.log(bounds), np.log(seconds), 1)[0])
    return {
        "sweep": sweep,
        "from": sizes[0],
        "to": sizes[-1],
        "slope": round(slope, 2),
        "verdict": verdict(slope <= _MAX_SLOPE),
        "sizes": sizes,
        "bounds": bounds,
        "seconds": seconds,
    }


def _fit_seconds(n: int, k_bar: int, m_bar: int) -> list[float]:
    """Time `fit` in both formulations."""
    X = np.random.default_rng(0).random((k_bar + m_bar, n))
    X[k_bar:] += 0.01 / n  # the classes overlap, so that Steps 1 and 2 have their full work
    y = np.arange(0, len(X), _BAG) >= k_bar
    bags = milkink.Bags(X, np.arange(len(X)) // _BAG)
    fits = [partial(milkink.MILKink(formulation=f).fit, bags, y) for f in (1, 2)]
    for fit in fits:
        check_fit(fit(), X, np.full(len(y), _BAG), y)
    return best_times([*fits], 7)


def _solve_seconds(kinks: int, method: str) -> float:
    alpha, beta = np.random.default_rng(0).normal(size=(2, kinks // 2))
    solve = partial(milkink.solve, alpha, beta, method=method)
    check(milkink.certify(alpha, beta, solve().gamma), f"{method} on {kinks} kinks")
    return best_times([solve], 7)[0]


def _sweeps(scale: float) -> Iterator[Row]:
    """Sweep each size over two decades. `scale` multiplies the numbers of instances and kinks."""
    steps = (1, 3, 10, 30, 100)
    few, many = round(2000 * scale), round(30_000 * scale)
    problems = [  # (n, k_bar, m_bar)
        [(20 * step, many, many) for step in steps],
        [(40, many * step, few) for step in steps],
        [(40, few, many * step) for step in steps],
    ]
    for axis, shapes in enumerate(problems):
        seconds = [_fit_seconds(*shape) for shape in shapes]
        for f in (1, 2):
            yield _judge(
                f"{_SWEPT[axis]}, Formulation {f}",
                [shape[axis] for shape in shapes],
                [_bound(*shape, f) for shape in shapes],
                [pair[f - 1] for pair in seconds],
            )
    sizes = [round(100_000 * scale) * step for step in steps]
    for method in ("scan", "select"):
        bounds = [N * math.log2(N) if method == "scan" else N for N in sizes]
        yield _judge(f"kinks, {method}", sizes, bounds, [_solve_seconds(N, method) for N in sizes])


# The command line. Each other command is imported only when it is asked for.

_ALGORITHMS = ("milkink", "svmplus")
_FOR_PORTS = ("check", "race", "cases")
_TIMEOUTS = {"check": 60, "race": 600}  # seconds, for the port's whole run
_Tables = dict[str, tuple[str, Iterable[Row]]]  # each table's title and rows, by its name in JSON
_Results = dict[str, list[Row]]


def _scaling(scale: float) -> _Tables:
    title = f"MIL-kink: slope of log time on log bound, at most {_MAX_SLOPE}"
    return {"scaling": (title, _sweeps(scale))}


def _accuracy(files: list[str], tour: bool) -> _Tables:
    from benchmarks import datasets, milkink_accuracy, svmplus_accuracy

    given = [datasets.mat_set(Path(file)) for file in files]
    sets = [datasets.mil_set(name) for name in ("musk1", "musk2", "elephant")] + given
    tables: _Tables = {
        "milkink_accuracy": (
            "MIL-kink: tenfold cross-validation, M = 1e6",
            milkink_accuracy.cross_validation(sets, tune=not tour),
        ),
        "svmplus_accuracy": (
            "SVM+ and an ordinary SVM: test accuracy (%) with its standard error",
            svmplus_accuracy.svm_comparison(3 if tour else 20),
        ),
    }
    if not tour:
        title = "SVM+: share (%) of the (C, gamma) grid that is certified, by kernel on X"
        tables["svmplus_certified"] = title, svmplus_accuracy.certified_share()
    return tables


def _speed() -> _Tables:
    from benchmarks import linear_speed, milkink_speed, svmplus_speed

    dual: list[Row] = []
    primal: list[Row] = []
    return {
        "milkink_speed": ("MIL-kink: time and memory", milkink_speed.milkink_speed()),
        "svmplus_speed": ("SVM+: seconds and gaps, one thread", svmplus_speed.svmplus_speed(dual)),
        "svmplus_targets": ("SVM+: NumPy against CVXOPT", svmplus_speed.svmplus_targets(dual)),
        "svmplus_large": ("SVM+: a large fit in NumPy", svmplus_speed.svmplus_large()),
        "svmplus_linear": ("Linear SVM+: seconds, one thread", linear_speed.races(primal)),
        "svmplus_linear_targets": ("Linear SVM+: targets", linear_speed.targets(primal)),
    }


def _measure(command: str | None, files: list[str]) -> _Results:
    if command == "speed":
        tables = _speed()
    elif command == "accuracy":
        tables = _accuracy(files, tour=False)
    else:
        tables = _scaling(1) if command else _scaling(0.1) | _accuracy([], tour=True)
    return {name: show(*table) for name, table in tables.items()}


def _examine(args: argparse.Namespace) -> _Results:
    """Run cases, check or race."""
    from conformance import check, port

    kit = import_module(f"conformance.{args.files[0]}_judge").KIT
    if args.command == "cases":
        sys.stdout.writelines(port.text(case.problem for case in kit.cases()))
        return {}
    given = port.Port(args.port, args.function, args.timeout or _TIMEOUTS[args.command])
    tol = kit.tol if args.tol is None else args.tol
    if args.command == "race":
        from benchmarks.race import race

        rows, threads, report = race(kit, given, tol)
        results = {"race": show(f"{kit.name}: seconds for a fit", rows), "threads": [threads]}
        print("Threads:", "; ".join(f"{key}: {value}" for key, value in threads.items()))
    else:
        cases = kit.cases()
        report = check.judged(kit, cases, port.run(kit, given, [c.problem for c in cases]), tol)
        results = {"check": show(f"{kit.name}: {len(cases)} problems", report.families)}
    print(f"\n{report.findings()}")
    return results | {"failure": report.failure, "verdict": [report.verdict]}


def _arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = ["accuracy", "scaling", "speed", *_FOR_PORTS]
    parser.add_argument("command", nargs="?", choices=commands)
    parser.add_argument("files", nargs="*", metavar="FILE.mat | ALGORITHM")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw scaling or race")
    parser.add_argument("--function", metavar="MODULE:NAME", help="a Python function as the port")
    parser.add_argument(
        "--tol",
        type=float,
        help="a port's relative error (milkink: 0 beyond rounding; svmplus: 0.01)",
    )
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="for a port's run (check: 60; race: 600)"
    )
    cut = argv.index("--") if "--" in argv else len(argv)
    if _TIMEOUTS.keys().isdisjoint(argv[:cut]):
        cut = len(argv)  # with the other commands, -- ends the options as usual
    return parser.parse_intermixed_args(argv[:cut], argparse.Namespace(port=argv[cut + 1 :]))


def _validate(args: argparse.Namespace) -> None:
    if args.command in _FOR_PORTS:
        if len(args.files) != 1 or args.files[0] not in _ALGORITHMS:
            example = f"{args.command} milkink" + " -- ./my_port" * (args.command != "cases")
            raise ValueError(f"name milkink or svmplus and no more, as in: {example}")
    elif args.files and args.command != "accuracy":
        raise ValueError("only the accuracy command takes data files")
    if args.command in _TIMEOUTS:
        if bool(args.port) == bool(args.function):
            raise ValueError("give one port: a command after --, or --function MODULE:NAME")
    elif args.port or (args.function, args.tol, args.timeout) != (None, None, None):
        raise ValueError("a port, --function, --tol and --timeout are for check and race")
    if args.tol is not None and not 0 <= args.tol < 1:
        raise ValueError("--tol must be at least 0 and below 1")
    if args.timeout is not None and not args.timeout > 0:
        raise ValueError("--timeout must be above 0")
    if args.json and args.command == "cases":
        raise ValueError("cases writes text to standard output, and takes no --json")
    if args.plot and args.command not in (None, "scaling", "race"):
        raise ValueError("--plot draws curves; use it with the scaling command or with race")
    if args.plot and args.plot.suffix not in (".png", ".svg", ".pdf"):
        raise ValueError(f"{args.plot}: name a .png, .svg or .pdf file for --plot")
    for path in filter(None, (args.json, args.plot)):
        check_writable(path)


def _main(argv: list[str]) -> int:
    args = _arguments(argv)
    ports = args.command in _FOR_PORTS
    try:
        _validate(args)
        plots = import_module("benchmarks.plots") if args.plot else None
        results = _examine(args) if ports else _measure(args.command, args.files)
    except (ValueError, WrongResult) as error:
        print(f"bench.py: {error}", file=sys.stderr)
        return 1 if isinstance(error, WrongResult) else 2
    except ModuleNotFoundError as missing:
        print(f'bench.py: {missing}; run: pip install ".[bench]"', file=sys.stderr)
        return 2 if ports else 1
    except BrokenPipeError:  # the reader has gone, as head does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    if args.json:
        write_json(results, args.json)
    if plots:
        name = "race" if args.command == "race" else "scaling"
        getattr(plots, name)(results[name], args.plot)
    verdicts = {row.get("verdict") for rows in results.values() for row in rows}
    return int(not verdicts.isdisjoint({"MISSED", "FAIL"}))


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
