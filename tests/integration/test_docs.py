"""The examples in docstrings and in the manual run, and the names that it cites exist."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import milkink
import svmplus

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("module", [milkink, svmplus])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize(
    "page", [p for p in PAGES if ">>>" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_examples_in_the_manual(page):
    text = page.read_text("utf-8").replace("```", "")
    for package in set(re.findall(r">>> (?:import|from) (\w+)", text)):
        pytest.importorskip(package)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pytest.mark.parametrize(("answer", "status"), [("gamma}", 0), ("-gamma}", 1)])
def test_the_manuals_pytest_file_judges_a_port(answer, status, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # a user's run has none of our options
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/oracle.md").read_text("utf-8"), re.S
    )
    mine = tmp_path / "test_mine.py"
    mine.write_text(example.replace("gamma}", answer))
    command = [sys.executable, "-m", "pytest", "-c", mine.with_name("pytest.ini"), mine]
    mine.with_name("pytest.ini").touch()
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == status
    assert ("FAIL: " in run.stdout) == bool(status)


@pytest.mark.parametrize("module", [milkink, svmplus])
def test_a_module_cites_no_page_as_a_copy_has_none_beside_it(module):
    assert not re.search(r"\w\.md\b", Path(module.__file__).read_text("utf-8"))


def test_cited_functions_tests_and_files_exist():
    code = "".join(
        path.read_text("utf-8") for path in [*ROOT.glob("*.py"), *ROOT.glob("tests/*/*.py")]
    )
    for page in PAGES:
        text = page.read_text("utf-8")
        for name in re.findall(r"`((?:test)?_\w+)`", text):
            assert f"def {name}(" in code, (page.name, name)
        for link in re.findall(r"\]\(([\w./-]+)[)#]", text):
            assert (page.parent / link).exists(), (page.name, link)


def test_links_to_sections_find_a_heading():
    for page in PAGES:
        for link, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text("utf-8")):
            text = (page.parent / (link or page.name)).read_text("utf-8")
            headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, (page.name, link, anchor)
