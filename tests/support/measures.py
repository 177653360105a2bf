"""What a call costs, counted and not timed."""

import contextlib
import tracemalloc
from unittest import mock


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@contextlib.contextmanager
def calls(library, name):
    """List the positional arguments of each call to another library's function."""
    seen, function = [], getattr(library, name)
    with mock.patch.object(library, name, lambda *a, **k: seen.append(a) or function(*a, **k)):
        yield seen
