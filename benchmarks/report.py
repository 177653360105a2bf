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

import numpy as np
from numpy.typing import NDArray

import milkink

Array = NDArray[Any]
Row = dict[str, Any]
_JSON_FORMAT = 1
_PACKAGES = ("numpy", "scipy", "cvxpy", "clarabel", "cvxopt", "scikit-learn")


def _line(cells: Iterable[object], widths: list[int]) -> str:
    texts = [f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in cells]
    return texts[0].ljust(42) + "".join(map(str.rjust, texts[1:], widths[1:]))


def show(title: str, rows: Iterable[Row]) -> list[Row]:
    """Print each row as it arrives. The first column is a name. Lists are for the JSON alone."""
    print(f"\n{title}", flush=True)
    shown: list[Row] = []
    for row in rows:
        keys = [key for key in row if not isinstance(row[key], list)]
        widths = [max(len(key), 8) + 3 for key in keys]
        if not shown:
            print(_line(keys, widths))
        print(_line(["-" if row[key] is None else row[key] for key in keys], widths), flush=True)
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
    path.write_text(json.dumps(report, indent=1, default=np.generic.item) + "\n")
