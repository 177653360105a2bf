"""The calls that our code makes to other libraries."""

import contextlib
from unittest import mock


@contextlib.contextmanager
def calls(library, name):
    """List the positional arguments of each call to another library's function."""
    seen, function = [], getattr(library, name)
    with mock.patch.object(library, name, lambda *a, **k: seen.append(a) or function(*a, **k)):
        yield seen
