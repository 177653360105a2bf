"""Make a port of a Python function: `python conformance/function.py module:name LINE ...`.

It runs in a process of its own, so that a crash or a hang is handled as any port's is.
"""

from __future__ import annotations

import importlib
import inspect
import os
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    sys.path[:1] = [os.getcwd(), str(Path(__file__).parents[1])]

from conformance import problems, protocol

CANNOT_LOAD = 2  # the exit status


def _load(name: str) -> Callable[..., Any]:
    module, _, attribute = name.rpartition(":")
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).parent))
        module = Path(module).stem
    function: Callable[..., Any] = getattr(importlib.import_module(module), attribute)
    return function


def _check_parameters(function: Callable[..., Any], lines: tuple[str, ...]) -> None:
    for name, parameter in inspect.signature(function).parameters.items():
        is_gathered = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        is_required = parameter.default is parameter.empty and not is_gathered
        if is_required and name not in lines:
            remedy = "rename it, or give it a default if it is a line of --full"
            raise TypeError(f"its parameter {name} is none of {', '.join(lines)}; {remedy}")


def _answer(function: Callable[..., Any], given: dict[str, Any]) -> dict[str, Any]:
    """Pass the names that the function takes. Its time is the whole call's, unless it gives one."""
    parameters = inspect.signature(function).parameters
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        given = {name: value for name, value in given.items() if name in parameters}
    start = time.perf_counter()
    answer = function(**given)
    seconds = time.perf_counter() - start
    if not isinstance(answer, Mapping):
        raise TypeError(f"the function returned a {type(answer).__name__}, and not a mapping")
    if "skip" in answer and answer["skip"] is not False:
        return {"skip": []}
    lines = {name: value for name, value in answer.items() if value is not None}
    return {"seconds": seconds} | {k: v for k, v in lines.items() if k not in ("problem", "skip")}


def _described(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    ours = frame.filename in (__file__, protocol.__file__) or frame.filename.startswith("<")
    place = "" if ours else f" (line {frame.lineno} of {frame.filename})"
    return f"{type(error).__name__}: {error}{place}"


def _main(name: str, *lines: str) -> int:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the function prints goes to standard error
    try:
        function = _load(name)
        _check_parameters(function, ("problem", *lines))
    except Exception as error:
        print(f"cannot load {name} as module:function: {_described(error)}".replace("\n", " "))
        return CANNOT_LOAD
    records = list(protocol.records(sys.stdin, lines))
    for number, record in enumerate(records, 1):
        try:
            answer = _answer(function, {"problem": number} | problems.shaped(record))
            answers.write("".join(protocol.written(number, answer)))
        except Exception as error:
            print(_described(error))
            return 1
        answers.flush()
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
