"""Read the problems that a user brings, and refuse any that has no answer to judge a port by."""

from __future__ import annotations

from pathlib import Path

from conformance import protocol
from conformance.oracles import Oracle
from conformance.problems import FULL_LINES, Case, shaped


def read(oracle: Oracle, path: Path) -> list[Case]:
    lines = oracle.lines
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            records = list(protocol.records(file, FULL_LINES[oracle.name]))
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}; name a file of problems") from None
    except protocol.ProtocolError as error:
        raise ValueError(f"{path}: whatever made this file {error}") from None
    if not records:
        raise ValueError(f"{path} holds no problem; `cases {oracle.name}` shows the format")

    cases = []
    for number, record in enumerate(records, 1):
        try:
            missing = [name for name in lines if name not in record]
            if missing:
                raise ValueError(f"add the line {missing[0]}")
            unread = [name for name in record if name not in lines]
            if unread:
                raise ValueError(f"its line {unread[0]} needs --full")
            problem = shaped({name: record[name] for name in lines})
            oracle.validate(problem)
        except ValueError as error:
            raise ValueError(f"{path}, problem {number}: {error}") from None
        cases.append(Case(path.name, problem))
    return cases
