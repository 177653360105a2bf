"""Measure MIL-kink and SVM+, or a port. With no command, take a tour of accuracy and scaling.

The exit status is 1 if a result is wrong or a bound or limit is missed, and 2 for bad input.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import numpy as np

import milkink
from benchmarks.checks import WrongResult, check, check_fit
from benchmarks.limits import verdict
from benchmarks.report import Row, check_writable, show, write_json
from benchmarks.timing import best_times

if TYPE_CHECKING:
    from conformance.oracles import Oracle
    from conformance.problems import Case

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
    few = round(2000 * scale)
    many = round(30_000 * scale)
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


# The commands. Each imports what it needs only when it is asked for.

_Results = dict[str, list[Row]]  # each table, by its name in JSON
_MIL_SETS = ("musk1", "musk2", "elephant")
_OTHER_MIL_SETS = (  # which the paper does not use
    "birds_brown_creeper",
    "corel_dogs",
    "protein",
    "ucsb_breast_cancer",
    "web_recommendation_1",
)
_MIL_TITLE = "MIL-kink: tenfold cross-validation"
_SVM_TITLE = "SVM+ and an ordinary SVM: test accuracy (%) with its standard error"


def _scaling(args: argparse.Namespace, scale: float = 1) -> _Results:
    title = f"MIL-kink: slope of log time on log bound, at most {_MAX_SLOPE}"
    return {"scaling": show(title, _sweeps(scale))}


def _tour(args: argparse.Namespace) -> _Results:
    from benchmarks import datasets, milkink_accuracy, svmplus_accuracy, svmplus_tasks

    results = _scaling(args, scale=0.1)
    sets = [datasets.mil_set(name) for name in _MIL_SETS]
    rows = milkink_accuracy.cross_validation(sets, tune=False)
    results["milkink_accuracy"] = show(_MIL_TITLE, rows)
    trials = [svmplus_accuracy.trial(t, svmplus_accuracy.TOUR, 3) for t in svmplus_tasks.tasks()]
    results["svmplus_accuracy"] = show(_SVM_TITLE, svmplus_accuracy.comparison(trials))
    return results


def _accuracy(args: argparse.Namespace) -> _Results:
    from benchmarks import (
        datasets,
        milkink_accuracy,
        svmplus_accuracy,
        svmplus_certified,
        svmplus_many_points,
        svmplus_tasks,
    )

    given = [datasets.mat_set(path) for path in args.files]
    sets = [datasets.mil_set(name) for name in _MIL_SETS] + given
    rows = milkink_accuracy.cross_validation(sets, tune=True)
    results = {"milkink_accuracy": show(_MIL_TITLE, rows)}
    sets = [datasets.mil_set(name) for name in _OTHER_MIL_SETS]
    rows = milkink_accuracy.cross_validation(sets, tune=True)
    results["milkink_other_sets"] = show(f"{_MIL_TITLE}, on sets beyond the paper's", rows)
    title = "SVM+ on Nystroem features of many points: test accuracy (%)"
    results["svmplus_many_points"] = show(title, svmplus_many_points.accuracies())
    title = "SVM+: share (%) of the (C, gamma) grid that is certified, by kernel on X"
    results["svmplus_certified"] = show(title, svmplus_certified.certified_share())
    print("\nTuning SVM+ on each task takes a few minutes.", flush=True)
    settings = svmplus_accuracy.WITH_THETA
    trials = [svmplus_accuracy.trial(task, settings, 10) for task in svmplus_tasks.tasks()]
    results["svmplus_accuracy"] = show(_SVM_TITLE, svmplus_accuracy.comparison(trials))
    title = "SVM+ untuned: gain over the SVM, and the splits that are over 2 points behind"
    results["svmplus_untuned"] = show(title, svmplus_accuracy.untuned(trials))
    results["svmplus_grids"] = show("SVM+: what each grid gives", svmplus_accuracy.grids(trials))
    return results


def _speed(args: argparse.Namespace) -> _Results:
    from benchmarks import milkink_speed
    from benchmarks import svmplus_dual_speed as dual
    from benchmarks import svmplus_primal_speed as primal

    results = {"milkink_speed": show("MIL-kink: time and memory", milkink_speed.milkink_speed())}
    races = show("SVM+: seconds and gaps, one thread", dual.races())
    results["svmplus_speed"] = races
    results["svmplus_ratios"] = show("SVM+: CVXOPT's time over ours", dual.ratios(races))
    results["svmplus_handover"] = show("SVM+ where pivoting hands over", dual.handovers())
    results["svmplus_targets"] = show("SVM+ against CVXOPT: limits", dual.limits(races))
    results["svmplus_large"] = show("SVM+: large fits in NumPy", dual.large())
    races = show("Linear SVM+: seconds, one thread", primal.races())
    results["svmplus_linear"] = races
    results["svmplus_linear_targets"] = show("Linear SVM+: limits", primal.limits(races))
    return results


def _pictures(args: argparse.Namespace) -> _Results:
    from benchmarks import pictures

    check_writable(args.folder / "milkink.png")
    pictures.draw(args.folder)
    return {}


def _oracle(args: argparse.Namespace) -> Oracle:
    from conformance import oracles

    return (oracles.FULL_ORACLES if args.full else oracles.ORACLES)[args.algorithm]


def _built_in(args: argparse.Namespace) -> list[Case]:
    oracle = _oracle(args)
    return oracle.hard_cases() if args.hard else oracle.cases(args.seed or 0)


def _cases(args: argparse.Namespace) -> _Results:
    from conformance import problems

    sys.stdout.writelines(problems.text(case.problem for case in _built_in(args)))
    return {}


def _check(args: argparse.Namespace) -> _Results:
    from conformance import check, own_problems, port, svmplus_hard

    oracle = _oracle(args)
    given = port.Port(args.port, args.function, args.timeout)
    cases = own_problems.read(oracle, args.problems) if args.problems else _built_in(args)

    run = port.run(oracle, given, [case.problem for case in cases])
    tol = oracle.tol if args.tol is None else args.tol
    report = check.judged(oracle, cases, run, tol, may_skip=not args.no_skips)

    is_graded = args.hard and oracle.name == "svmplus"
    families = report.families
    if is_graded:
        families = list(svmplus_hard.graded(families, cases, run.answers))
    rows = show(f"{oracle.name}: {len(cases)} problems", families)
    if is_graded:
        print(svmplus_hard.meaning(rows), end="")
    print(f"\n{report.findings()}")
    return {"check": rows, "failure": report.failure, "verdict": [report.verdict]}


def _race(args: argparse.Namespace) -> _Results:
    from benchmarks import race
    from conformance import own_problems, port

    oracle = _oracle(args)
    given = port.Port(args.port, args.function, args.timeout)
    if args.problems:
        workloads = race.from_file(own_problems.read(oracle, args.problems))
    else:
        workloads = race.built_in(oracle.name, args.full)
    tol = oracle.tol if args.tol is None else args.tol
    print(race.plan(workloads, args.timeout), flush=True)
    rows, threads, report = race.race(oracle, workloads, given, tol)
    show(f"{oracle.name}: seconds for a fit", rows)
    print("Threads:", "; ".join(f"{key}: {value}" for key, value in threads.items()))
    print(f"\n{report.findings()}")
    return {
        "race": rows,
        "threads": [threads],
        "failure": report.failure,
        "verdict": [report.verdict],
    }


# The command line.

_WITH_A_PORT = ("check", "race")
_INTERRUPTED = 130  # the exit status after Ctrl-C


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, with the usage as the remedy."""
        raise ValueError(f"{message}; {' '.join(self.format_usage().split())}")


def _output(text: str) -> Path:
    try:
        check_writable(Path(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None
    return Path(text)


def _plot(text: str) -> Path:
    if Path(text).suffix not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError(f"{text}: name a .png, .svg or .pdf file")
    return _output(text)


def _share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 0 and below 1")
    return float(text)


def _seconds(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)


def _seed(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"must be from 0 to {2**32 - 1}")
    return int(text)


def _parser() -> _Parser:
    tour = _Parser(prog="bench.py", description=__doc__)
    tour.set_defaults(run=_tour)
    subparsers = tour.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, run, purpose in [
        ("accuracy", _accuracy, "accuracy on real data, and on Andrews's files if given"),
        ("scaling", _scaling, "time against the bound of Proposition 2"),
        ("speed", _speed, "time and memory against the floor and other solvers"),
        ("pictures", _pictures, "draw the manual's picture of each method"),
        ("check", _check, "judge a port on made and drawn problems"),
        ("race", _race, "time a port beside ours"),
        ("cases", _cases, "write the problems of check"),
    ]:
        subparsers.add_parser(name, help=purpose, description=purpose).set_defaults(run=run)
    commands = dict(subparsers.choices)

    commands["accuracy"].add_argument("files", nargs="*", type=Path, metavar="FILE.mat")
    commands["pictures"].add_argument("folder", type=Path, metavar="FOLDER")
    for name in ("check", "race", "cases"):
        commands[name].add_argument("algorithm", choices=("milkink", "svmplus"))
    for name, timeout in (("check", 60), ("race", 600)):
        parser = commands[name]
        parser.usage = "%(prog)s {milkink,svmplus} [options] -- PORT [ARGUMENT ...]"
        parser.epilog = "No shell reads the port's command. docs/oracle.md has the protocol."
        add = parser.add_argument
        add("--function", metavar="MODULE:NAME", help="a Python function as the port")
        add("--tol", type=_share, help="the relative error allowed (milkink: 0; svmplus: 0.01)")
        add("--timeout", type=_seconds, default=timeout, help=f"for the port's run ({timeout} s)")
    commands["check"].add_argument("--no-skips", action="store_true", help="fail a port that skips")
    for name in ("cases", *_WITH_A_PORT):
        full = "add test bags (milkink) or theta (svmplus) to each problem"
        commands[name].add_argument("--full", action="store_true", help=full)
        add = commands[name].add_mutually_exclusive_group().add_argument
        if name != "race":
            add("--seed", type=_seed, metavar="N", help="draw other random problems (0)")
            add("--hard", action="store_true", help="use the problems that a right port may fail")
        if name != "cases":
            add("--problems", type=Path, metavar="FILE", help="use these problems")
    reporting = [commands[name] for name in ("accuracy", "scaling", "speed", *_WITH_A_PORT)]
    for parser in (tour, *reporting):
        parser.add_argument("--json", type=_output, metavar="FILE", help="write the results")
    for parser in (tour, commands["scaling"], commands["race"]):
        parser.add_argument("--plot", type=_plot, metavar="FILE", help="draw the curves")
    return tour


def _arguments(argv: list[str]) -> argparse.Namespace:
    """What follows -- is the port, for a command that takes one."""
    takes_a_port = bool(argv) and argv[0] in _WITH_A_PORT
    end = argv.index("--") if takes_a_port and "--" in argv else len(argv)
    args = _parser().parse_args(argv[:end])
    args.port = argv[end + 1 :]
    if args.command and args.command != argv[0]:
        raise ValueError(f"put the options after the command {args.command}")
    if takes_a_port and bool(args.port) == bool(args.function):
        raise ValueError("give one port: a command after --, or --function MODULE:NAME")
    return args


def _run(args: argparse.Namespace) -> int:
    try:
        plots = import_module("benchmarks.plots") if args.plot else None
        results: _Results = args.run(args)
    except ModuleNotFoundError as missing:
        extra = "speed" if args.command == "speed" else "bench"
        print(f'bench.py: {missing}; run: pip install ".[{extra}]"', file=sys.stderr)
        return 2 if args.command in _WITH_A_PORT else 1
    if args.json:
        write_json(results, args.json)
    if plots:
        name = "race" if args.command == "race" else "scaling"
        getattr(plots, name)(results[name], args.plot)
    verdicts = {row.get("verdict") for rows in results.values() for row in rows}
    return 1 if verdicts & {"MISSED", "FAIL"} else 0


def _main(argv: list[str]) -> int:
    try:
        return _run(_arguments(argv))
    except (ValueError, WrongResult) as error:
        print(f"bench.py: {error}", file=sys.stderr)
        return 1 if isinstance(error, WrongResult) else 2
    except BrokenPipeError:  # the reader has gone, as head does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
