"""Each file works alone, in somebody else's package, with nothing but NumPy."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

import milkink
import svmplus
from heads import head_of
from optional import ONLY_NUMPY

ROOT = Path(__file__).parents[2]
USES = {
    "milkink": """
from theirs.renamed import Bags, MILKink, certify
model = MILKink().fit(Bags([[0], [1], [5]], "a b b".split()), [0, 1])
print(pickle.loads(pickle.dumps(model)).predict([[[0]], [[9]]]), certify([1], [-2], 1).ok)
""",
    "svmplus": """
from theirs.renamed import SVMPlus, certify
model = SVMPlus().fit([[0], [1]], [0, 1], X_star=[3, 4])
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


def collected(name, module, folder, before=""):
    """The tests that pytest finds in the copied test file, beside this text of the module."""
    (folder / f"{name}.py").write_text(module)
    shutil.copy(ROOT / "tests" / "theorems" / f"test_{name}.py", folder)
    script = f"{before}\nimport pytest; pytest.main(['-q', '--collect-only', '-o', 'addopts='])"
    environment = os.environ | {"PYTEST_ADDOPTS": ""}
    command = [sys.executable, "-B", "-c", script]
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return [line for line in run.stdout.splitlines() if "::" in line]


@pytest.mark.parametrize("name", USES)
def test_a_copy_keeps_its_tests_without_a_version_and_without_hypothesis_core(name, tmp_path):
    whole = (ROOT / f"{name}.py").read_text()
    unversioned = re.sub(r"^__version__.*", "", whole, flags=re.M)
    no_core = "import hypothesis, sys; hypothesis.core = sys.modules['hypothesis.core'] = Other()"
    other = """
class Other:
    from hypothesis import core

    def __getattr__(self, name):
        return getattr(self.core, name.replace("global_force_seed", "gone"))
"""
    expected = collected(name, whole, tmp_path)
    assert len(expected) > 150
    assert collected(name, unversioned, tmp_path, other + no_core) == expected


def shared_code(name):
    """The section of shared helpers, and the method that both estimators have word for word."""
    text = (ROOT / f"{name}.py").read_text()
    section = text[text.index("\n# Validation that milkink.py") : text.index("\n# Validation for")]
    (method,) = [
        ast.get_source_segment(text, node)
        for node in ast.walk(ast.parse(text))
        if getattr(node, "name", None) == "get_params"
    ]
    return section, method


def test_the_helpers_that_both_files_carry_are_identical():
    assert shared_code("milkink") == shared_code("svmplus")


@pytest.mark.parametrize("module", [milkink, svmplus])
def test_version_licence_and_citation_travel_with_the_file(module):
    version = re.search(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.M)[1]
    header = Path(module.__file__).read_text()[:2000]
    assert module.__version__ == version
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
    for fact in (f".py {version}", "SPDX-License-Identifier: MIT", "doi:10."):
        assert fact in header
    licence = " ".join((ROOT / "LICENSE").read_text().split())
    assert licence[licence.index("Permission") :] in " ".join(header.replace("#", "").split())


@pytest.mark.parametrize(
    "tool",
    [
        "ruff check --isolated --no-cache .",
        "mypy --config-file= --strict .",
        "mypy --config-file= --python-executable bare/bin/python theirs",
    ],
    ids=["ruff", "mypy", "mypy beside NumPy alone"],
)
def test_copies_and_their_heads_pass_a_hosts_linters(tool, tmp_path):
    pytest.importorskip(tool.split()[0])
    (tmp_path / "theirs").mkdir()
    for name in USES:
        shutil.copy(ROOT / f"{name}.py", tmp_path / "theirs")
        (tmp_path / "theirs" / f"{name}_head.py").write_text(head_of(name))
    (tmp_path / "theirs" / "use.py").write_text(
        "import milkink\n\ngamma: float = float(milkink.solve([1.0], [2.0]).gamma)\n"
    )
    if "bare" in tool:
        venv.create(tmp_path / "bare")
        (packages,) = tmp_path.glob("bare/lib/*/site-packages")
        (packages / "numpy").symlink_to(Path(np.__file__).parent)
    command = [sys.executable, "-m", *tool.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_sdist_holds_all_that_its_tests_need_and_the_wheel_two_modules(tmp_path):
    pytest.importorskip("setuptools")
    litter = shutil.ignore_patterns(".*", "*.egg-info", "build", "dist", "__pycache__")
    shutil.copytree(ROOT, tmp_path / "clone", ignore=litter)
    script = "from setuptools import build_meta as b; b.build_sdist('..'); b.build_wheel('..')"
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "clone", check=True, capture_output=True
    )
    (sdist,), (wheel,) = tmp_path.glob("*.tar.gz"), tmp_path.glob("*.whl")
    with tarfile.open(sdist) as archive, zipfile.ZipFile(wheel) as modules:
        packed = {name.partition("/")[2] for name in archive.getnames()}
        assert sorted(n for n in modules.namelist() if "/" not in n) == ["milkink.py", "svmplus.py"]
    needed = [
        *ROOT.glob("*.py"),
        *ROOT.glob("*.md"),
        ROOT / "CITATION.cff",
        *(
            p
            for d in ("benchmarks", "conformance", "docs", "tests")
            for p in (ROOT / d).rglob("*.*")
        ),
    ]
    assert {
        p.relative_to(ROOT).as_posix() for p in needed if "__pycache__" not in p.parts
    } <= packed
