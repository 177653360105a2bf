"""Start a port once, give it every problem, and collect its answers and what went wrong."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from conformance import function, protocol
from conformance.oracles import Oracle
from conformance.problems import Problem, text

_MAX_OUTPUT = 2**28  # bytes, so that a port which prints for ever cannot fill the disk
_LONGEST_LINE = 2**24  # characters, which hold 600,000 numbers of 17 digits
_POLL = 0.05  # seconds
_END_LINES = 15  # shown from each end of standard error
_END_BYTES = 2000
_STOPS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
_IF_SAVED = "if these answers were saved for an earlier `cases` file, name it with --problems FILE"


class Port(NamedTuple):
    """A command, or else a Python function as "module:name"."""

    command: list[str]
    function: str | None
    timeout: float


class Run(NamedTuple):
    answers: list[protocol.Record]  # to the first problems, in order
    trouble: str | None  # why the run itself fails
    stderr: str  # both its ends
    cores: float  # the port's processor time over its wall time


def _exit(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


@contextlib.contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Let a signal unwind the stack, as Ctrl-C does. The port, in its own session, gets none.

    A signal that is ignored, as under nohup, stays so.
    """
    heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, _exit) for number in heeded}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Leave nothing running that the port started."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _start(command: list[str], given: Path, out: Path, err: Path) -> subprocess.Popen[bytes]:
    with given.open("rb") as stdin, out.open("wb") as stdout, err.open("wb") as stderr:
        try:
            return subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
            )
        except OSError as error:
            raise ValueError(
                f"cannot start {command[0]}: {error.strerror}; give a program, as ./name if it "
                "is in this folder, and then its arguments. No shell reads the command"
            ) from None


def _wait(process: subprocess.Popen[bytes], outputs: list[Path], timeout: float) -> str | None:
    """Return how the port ended, unless it ended well."""
    deadline = time.monotonic() + timeout
    while sum(path.stat().st_size for path in outputs) < _MAX_OUTPUT:
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(_POLL)
            if status < 0:
                return f"crashed ({signal.strsignal(-status)})"
            return f"exited with status {status}" if status else None
        if time.monotonic() > deadline:
            return f"passed the time limit of {timeout:g} s, which --timeout changes,"
    return f"wrote more than {_MAX_OUTPUT >> 20} MB"


def _lines(file: TextIO) -> Iterator[str]:
    """A line takes many times its length in memory once it is split into numbers."""
    for line in iter(partial(file.readline, _LONGEST_LINE), ""):
        if len(line) == _LONGEST_LINE:
            raise protocol.ProtocolError(
                f"wrote a line of {_LONGEST_LINE:,} characters or more; end each line after its "
                "numbers, and leave out an optional line that is so long"
            )
        yield line


def _both_ends(path: Path) -> list[str]:
    """Some languages put the cause of a crash first, and others last."""
    with path.open("rb") as file:
        content = file.read(_END_BYTES)
        if path.stat().st_size > 2 * _END_BYTES:
            content += b"\n...\n"
            file.seek(-_END_BYTES, os.SEEK_END)
        lines = (content + file.read()).decode(errors="replace").splitlines()
    if len(lines) > 2 * _END_LINES:
        lines[_END_LINES:-_END_LINES] = ["..."]
    return lines


def _read(
    oracle: Oracle, path: Path, numbers: Sequence[int], ending: str | None
) -> tuple[list[protocol.Record], str | None]:
    """Return the whole answers, and the trouble with the problem that was reached."""
    count = len(numbers)
    answers: list[protocol.Record] = []
    names = dict.fromkeys([*oracle.required, *oracle.optional, "seconds", "skip"])
    garbled = None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        try:
            lines = (line for line in _lines(file) if line.endswith("\n") or not ending)
            for answer in protocol.records(lines, names):
                if len(answers) == count:
                    return answers, f"the port answered more than the {count} problems"
                answers.append(answer)
        except protocol.ProtocolError as error:
            garbled = str(error)
    if not (ending or garbled) and len(answers) == count:
        return answers, None
    if answers and "skip" not in answers[-1] and not answers[-1].keys() >= {*oracle.required}:
        answers.pop()
    place = "after its last answer"
    if len(answers) < count:
        place = f"at problem {numbers[len(answers)]} of {max(numbers)}"
    if garbled:
        return answers, f"{place}, the port {garbled}"
    if ending:
        advice = "unless it flushes each answer, it may have got further"
        return answers, f"the port {ending} {place}; {advice}"
    return answers, f"the port stopped {place}; {_IF_SAVED}"


def _seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def run(oracle: Oracle, port: Port, problems: list[Problem], numbers: Sequence[int] = ()) -> Run:
    """A port that cannot be started raises ValueError. Files stand in for pipes, which can jam.

    `numbers` are those by which the user knows the problems, if they are not 1, 2, 3, ...
    """
    numbers = numbers or range(1, len(problems) + 1)
    command = port.command or [sys.executable, function.__file__, str(port.function), *oracle.lines]
    with _signals_as_exits(), tempfile.TemporaryDirectory() as folder:
        given, out, err = (Path(folder, name) for name in ("in", "out", "err"))
        with given.open("w") as file:
            file.writelines(text(problems))

        busy_before = _seconds_of_children()
        start = time.perf_counter()
        process = _start(command, given, out, err)
        try:
            ending = _wait(process, [out, err], port.timeout)
        finally:
            _kill(process)
        cores = (_seconds_of_children() - busy_before) / (time.perf_counter() - start)

        stderr = _both_ends(err)
        if port.function and process.returncode == function.CANNOT_LOAD and not out.stat().st_size:
            raise ValueError("".join(stderr[-1:]))
        answers, trouble = _read(oracle, out, numbers, ending)
    return Run(answers, trouble, "\n".join(stderr), cores)
