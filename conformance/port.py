"""Start a port once, give it every problem, and collect its answers and what went wrong."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from conformance import function, protocol
from conformance.kit import Kit, Problem

_MAX_OUTPUT = 2**28  # bytes, so that a port which prints for ever cannot fill the disk
_POLL = 0.05  # seconds
_TAIL_LINES, _TAIL_BYTES = 10, 2000


class Port(NamedTuple):
    """A command, or else a Python function as "module:name"."""

    command: list[str]
    function: str | None
    timeout: float


class Run(NamedTuple):
    answers: list[protocol.Record]  # to the first problems, in order
    trouble: str | None  # why the run itself fails
    stderr: str  # its end
    cores: float  # the port's processor time over its wall time


def text(problems: Iterable[Problem]) -> Iterator[str]:
    for number, problem in enumerate(problems, 1):
        yield from protocol.written(number, problem)


def _wait(process: subprocess.Popen[bytes], outputs: list[Path], timeout: float) -> str | None:
    """Return how the port ended, unless it ended well. Nothing that it started is left running."""
    deadline = time.monotonic() + timeout
    try:
        while sum(path.stat().st_size for path in outputs) < _MAX_OUTPUT:
            with contextlib.suppress(subprocess.TimeoutExpired):
                if (status := process.wait(_POLL)) < 0:
                    return f"crashed ({signal.strsignal(-status)})"
                return f"exited with status {status}" if status else None
            if time.monotonic() > deadline:
                return f"passed the time limit of {timeout:g} s, which --timeout changes,"
        return f"wrote more than {_MAX_OUTPUT >> 20} MB"
    finally:
        with contextlib.suppress(OSError):
            process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _read(
    kit: Kit, path: Path, count: int, ending: str | None
) -> tuple[list[protocol.Record], str | None]:
    """Return the whole answers, and the trouble with the problem that was reached."""
    answers: list[protocol.Record] = []
    names, garbled = dict.fromkeys([*kit.required, *kit.optional, "seconds", "skip"]), None
    with path.open(errors="replace") as file:
        try:
            lines = (line for line in file if line.endswith("\n") or not ending)
            for answer in protocol.records(lines, names):
                if len(answers) == count:
                    return answers, f"the port answered more than the {count} problems"
                answers.append(answer)
        except protocol.ProtocolError as error:
            garbled = str(error)
    if not (ending or garbled) and len(answers) == count:
        return answers, None
    if answers and "skip" not in answers[-1] and not answers[-1].keys() >= {*kit.required}:
        answers.pop()
    place = f"at problem {len(answers) + 1} of {count}"
    if len(answers) == count:
        place = "after its last answer"
    if garbled:
        return answers, f"{place}, the port {garbled}"
    if ending:
        advice = "unless it flushes each answer, it may have got further"
        return answers, f"the port {ending} {place}; {advice}"
    return answers, f"the port stopped {place}"


def run(kit: Kit, port: Port, problems: list[Problem]) -> Run:
    """A port that cannot be started raises ValueError. Files stand in for pipes, which can jam."""
    command = port.command or [sys.executable, function.__file__, str(port.function)]
    with tempfile.TemporaryDirectory() as folder:
        given, out, err = (Path(folder, name) for name in ("in", "out", "err"))
        with given.open("w") as file:
            file.writelines(text(problems))
        before, start = os.times(), time.perf_counter()
        with given.open("rb") as stdin, out.open("wb") as stdout, err.open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    command, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
                )
            except OSError as error:
                raise ValueError(
                    f"cannot start {command[0]}: {error.strerror}; give a program, as ./name if it "
                    "is in this folder, and then its arguments. No shell reads the command"
                ) from None
            ending = _wait(process, [out, err], port.timeout)
        after, seconds = os.times(), time.perf_counter() - start
        last = err.read_bytes()[-_TAIL_BYTES:].decode(errors="replace").splitlines()[-_TAIL_LINES:]
        if port.function and process.returncode == function.CANNOT_LOAD and not out.stat().st_size:
            raise ValueError("".join(last[-1:]))
        answers, trouble = _read(kit, out, len(problems), ending)
    busy = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Run(answers, trouble, "\n".join(last), busy / seconds)
