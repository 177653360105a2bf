"""A figure beside the limit that a regression would cross."""

from __future__ import annotations

from benchmarks.report import Row


def verdict(met: object) -> str:
    return "ok" if met else "MISSED"


def figure(name: str, value: float, sense: str, limit: float) -> Row:
    return {
        "figure": name,
        "value": round(value, 2),
        "limit": f"{sense} {limit}",
        "verdict": verdict(value <= limit if sense == "<=" else value >= limit),
        "seconds": [],
    }


def ratio(name: str, top: float, bottom: float, sense: str, limit: float) -> Row:
    """The same for a ratio of two times."""
    return figure(name, top / bottom, sense, limit) | {"seconds": [top, bottom]}
