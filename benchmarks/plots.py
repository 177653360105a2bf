"""The curves of `scaling` and `race`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.report import Row


def scaling(sweeps: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 7), layout="constrained")
    names = dict.fromkeys(row["sweep"].split(", ")[0] for row in sweeps)
    for axes, swept in zip(figure.subplots(2, 2).flat, names, strict=True):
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


def race(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 4), layout="constrained")
    series: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: row["size"]):
        name, _, _ = row["workload"].partition(" #")  # a file's problems are numbered
        series.setdefault(name, []).append(row)
    for axes, name in zip(figure.subplots(1, len(series), squeeze=False)[0], series, strict=True):
        for side in ("ours", "port"):
            timed = [row for row in series[name] if row[side]]
            axes.loglog(
                [row["size"] for row in timed], [row[side] for row in timed], "o-", label=side
            )
        axes.set(title=name, xlabel="rows of X", ylabel="seconds")
        axes.legend(loc="upper left")
    figure.savefig(path, dpi=100)
