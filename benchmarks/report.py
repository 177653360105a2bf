"""Tables on the screen and in JSON, with the machine that they were measured on."""

from __future__ import annotations

import contextlib
import json
import os
import platform
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import milkink
from benchmarks.timing import Row

_JSON_FORMAT = 1
_PACKAGES = ("numpy", "scipy", "cvxpy", "clarabel", "cvxopt", "scikit-learn")


def show(title: str, rows: Iterable[Row]) -> list[Row]:
    """Print each row as it arrives. The first column is a name, and lists are for the JSON."""
    print(f"\n{title}", flush=True)
    shown: list[Row] = []
    for row in rows:
        cells = {key: "-" if v is None else v for key, v in row.items() if not isinstance(v, list)}
        widths = [max(len(key), 10) + 2 for key in cells]
        for line in [[*cells.values()]] if shown else [[*cells], [*cells.values()]]:
            name, *rest = (f"{v:.5g}" if isinstance(v, float) else str(v) for v in line)
            print(name.ljust(42) + "".join(map(str.rjust, rest, widths[1:])), flush=True)
        shown.append(row)
    return shown


def blas_threads() -> dict[str, int]:
    """The threads of each BLAS library that is loaded, or nothing without threadpoolctl."""
    try:
        import threadpoolctl
    except ModuleNotFoundError:
        return {}
    pools = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
    return {Path(pool["filepath"]).parent.name: pool["num_threads"] for pool in pools}


def _machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    versions: dict[str, str | None] = dict.fromkeys(_PACKAGES)
    for name in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {
        "cpu": model[1] if model else platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "blas_threads": blas_threads(),
        "versions": {"python": platform.python_version(), "milkink-svmplus": milkink.__version__}
        | versions,
    }


def check_writable(path: Path) -> None:
    """Try it, as permissions do not tell. An existing file is left as it is."""
    try:
        existed = os.path.lexists(path)
        path.open("a").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise ValueError(
            f"{path}: {error.strerror}; name a writable file in a folder that exists"
        ) from None


def write_json(results: dict[str, list[Row]], path: Path) -> None:
    report = {"format": _JSON_FORMAT, "machine": _machine(), "results": results}
    path.write_text(json.dumps(report, indent=1) + "\n")
