"""Each module, cut as the README's sed command cuts it."""

import sys
import types
from pathlib import Path

MARKER = "# End of the paper.\n"


def head_of(name):
    text = (Path(__file__).parents[2] / f"{name}.py").read_text()
    return text[: text.index("\n" + MARKER) + 1] + MARKER


def imported_head(name):
    module = types.ModuleType(f"{name}_head")
    sys.modules[module.__name__] = module  # where dataclasses look for it
    exec(head_of(name), vars(module))
    return module
