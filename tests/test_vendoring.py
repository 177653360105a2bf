"""Each file works alone, in somebody else's package, with nothing but NumPy."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import milkink
import svmplus

ROOT = Path(__file__).parents[1]
ONLY_NUMPY = """
import pickle, sys

class Blocker:
    def find_spec(self, name, path=None, target=None):
        top = name.partition(".")[0]
        if top not in {*sys.stdlib_module_names, "numpy", "theirs"} and "sysconfigdata" not in top:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Blocker())
"""
USES = {
    "milkink": """
from theirs.renamed import Bags, MILKink, certify
model = MILKink().fit(Bags([[0], [1], [5]], "a b b".split()), [0, 1])
print(pickle.loads(pickle.dumps(model)).predict([[[0]], [[9]]]), certify([1], [-2], 1).ok)
""",
    "svmplus": """
from theirs.renamed import SVMPlus, certify
model = SVMPlus(solver="numpy").fit([[0], [1]], [0, 1], X_star=[3, 4])
K = [[1, 0], [0, 1]]
certificate = certify(K, K, [1, -1], [1, 1], [0, 0])
print(pickle.loads(pickle.dumps(model)).predict([[0], [1]]), certificate.ok)
""",
}


@pytest.mark.parametrize("name", USES)
def test_a_copy_needs_only_numpy(name, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "__init__.py").touch()
    shutil.copy(ROOT / f"{name}.py", tmp_path / "theirs" / "renamed.py")
    command = [sys.executable, "-c", ONLY_NUMPY + USES[name]]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[0 1] True\n", "")


@pytest.mark.parametrize("module", [milkink, svmplus])
def test_version_licence_and_citation_travel_with_the_file(module):
    version = re.search(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.M)[1]
    header = Path(module.__file__).read_text()[:900]
    assert module.__version__ == version
    for fact in (f".py {version}", "SPDX-License-Identifier: MIT", "doi:10."):
        assert fact in header
