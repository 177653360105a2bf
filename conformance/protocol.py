"""The text that a port reads and writes. Each line is a name, a count, and that many numbers."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Record = dict[str, Array]  # a problem or an answer, with its lines flat


class ProtocolError(ValueError):
    """A line is not of the protocol."""


def written(number: int, lines: Mapping[str, ArrayLike]) -> Iterator[str]:
    """Yield a record's lines. Every float reads back exactly."""
    yield f"problem 1 {number}\n"
    for name, value in lines.items():
        numbers = np.asarray(value, dtype=float).ravel()
        text = " ".join([name, str(numbers.size), *map(repr, numbers.tolist()), ""])
        yield text.replace(".0 ", " ").rstrip() + "\n"  # whole numbers suit %d too


def _number(word: str, name: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise ProtocolError(
            f"wrote {word[:40]!a} in its line {name}, which is not a number; print with %.17g in "
            "the C locale, as in -1.5e-07, with spaces between and nan for a missing value"
        ) from None


def parsed(text: Iterable[str], names: Collection[str]) -> Iterator[tuple[str, Array]]:
    """Yield each line's name and numbers. Blank lines are passed over."""
    for line in filter(str.strip, text):
        name, *words = line.split()
        shown = ascii(line.strip()[:60])
        if name not in names:
            raise ProtocolError(
                f"wrote the line {shown}, which starts with none of {', '.join(names)}; write "
                "ASCII or UTF-8, not UTF-16, and put other text on standard error"
            )
        if not words:
            raise ProtocolError(f"wrote {shown}, not a name, a count and numbers")
        count, *numbers = (_number(word, name) for word in words)
        if count != len(numbers):
            raise ProtocolError(f"wrote {shown}: a count of {count:g}, but {len(numbers)} numbers")
        yield name, np.array(numbers)


def records(text: Iterable[str], names: Collection[str]) -> Iterator[Record]:
    """Yield each record as it starts, and fill it as its lines come. They are numbered from 1."""
    record: Record = {}
    number = 0
    for name, values in parsed(text, ["problem", *names]):
        if name == "problem" or not number:
            number += 1
            if (name, values.tolist()) != ("problem", [number]):
                got = " ".join([name, str(len(values)), *(f"{v:g}" for v in values[:3])])
                raise ProtocolError(f"wrote {got!r} where 'problem 1 {number}' was due")
            record = {}
            yield record
        elif name in record:
            raise ProtocolError(f"wrote {name} twice; start each answer with its problem line")
        else:
            record[name] = values
