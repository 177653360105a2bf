"""check, race and cases from the command line, with ports that work and ports that misbehave."""

import functools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import bench
from benchmarks import race
from conformance import milkink_judge, port
from optional import ONLY_NUMPY

ROOT = Path(__file__).parents[2]
SOURCE = (ROOT / "conformance" / "milkink_port.c").read_text()
CASES = functools.cache(milkink_judge.KIT.cases)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(milkink_judge, "KIT", replace(milkink_judge.KIT, cases=CASES))
    monkeypatch.setitem(race.SIZES, "milkink", (20, 40))
    monkeypatch.setitem(race.SIZES, "svmplus", (20, 40))


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = bench._main(list(arguments))
        out, err = capsys.readouterr()
        assert "Traceback" not in out + err
        return status, out + err

    return run


def compiled(old="", new=""):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    assert old in SOURCE
    Path("port.c").write_text(SOURCE.replace(old, new) if old else SOURCE)
    subprocess.run(["cc", "-O2", "-std=c99", "-Wall", "-o", "port", "port.c"], check=True)
    return "./port"


def results(name="out.json"):
    return json.loads(Path(name).read_text())["results"]


def test_the_c_example_passes_and_so_do_its_stored_answers(run):
    status, out = run("check", "milkink", "--json", "out.json", "--", compiled())
    assert (status, out.splitlines()[-1]) == (0, "PASS: 572 passed")
    assert {
        "family": "ties",
        "passed": 50,
        "failed": 0,
        "skipped": 0,
        "unanswered": 0,
    } in results()["check"]
    _, problems = run("cases", "milkink")
    Path("answers.txt").write_bytes(
        subprocess.check_output("./port", input=problems.encode()).replace(b"\n", b"\r\n")
    )
    assert run("check", "milkink", "--", "cat", "answers.txt") == (0, out)


def test_the_smallest_failure_can_be_pasted_back(run):
    status, out = run("check", "milkink", "--json", "out.json", "--", compiled("j == 0 || ", ""))
    (failure,) = results()["failure"]
    assert (status, failure["stage"]) == (1, "bias")
    assert all(failure[key] in out for key in ("input", "expected", "got", "hint"))
    assert "starts from 0" in failure["hint"]
    assert len(failure["input"]) < 120
    again = subprocess.check_output("./port", input=failure["input"], text=True)
    assert f"gamma 1 {failure['got'].split()[-1]}\n" in again


START = "double start = now();"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("abort();", "the port crashed (Aborted) at problem 7 of 572"),
        ("return 3;", "the port exited with status 3 at problem 7 of 572"),
        ("return 0;", "6 passed, 566 unanswered; the port stopped at problem 7 of 572"),
        ("for (;;) now();", "time limit of 1 s, which --timeout changes, at problem 7 of 572"),
        ('for (;;) puts("");', "wrote more than 1 MB at problem 7"),
        ('puts("fitting...");', "at problem 7 of 572, the port wrote the line 'fitting...'"),
        (r'puts("\xff\xfe");', "at problem 7 of 572, the port wrote the line"),
        (
            r'puts("problem 1 7\nw 2 1");',
            "at problem 7 of 572, the port wrote 'w 2 1': a count of 2, but 1",
        ),
        (
            r'puts("problem 1 7\nw 1 1,5");',
            "at problem 7 of 572, the port wrote 'w 1 1,5', not a name",
        ),
        (r'puts("problem 1 7\nw 1 1\nw 1 1");', "at problem 7 of 572, the port wrote w twice"),
        (
            r'printf("problem 1 7\nw 9 1"), fflush(stdout), abort();',
            "crashed (Aborted) at problem 7",
        ),
        ("continue;", "wrote 'problem 1 8' where 'problem 1 7' was due"),
        ("M = 0.0 / 0.0;", "expected  finite numbers in w"),
        (r'{ puts("problem 1 7\nw 0\ngamma 1 0"); continue; }', "expected  a count of 1 for w"),
        (r'{ puts("problem 1 7\ngamma 1 0"); continue; }', "expected  a line w"),
    ],
)
def test_a_port_that_misbehaves_gets_a_message_with_the_problem(code, message, run, monkeypatch):
    monkeypatch.setattr(port, "_MAX_OUTPUT", 2**20)
    plant = f'if (problem == 7) {{ fputs("last words\\n", stderr); {code} }} {START}'
    status, out = run("check", "milkink", "--timeout", "1", "--", compiled(START, plant))
    assert status == 1
    assert message in out
    assert "problem 7 " in out
    assert "standard error:\n  last words\n" in out


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("return 1;", "572 passed; the port exited with status 1 after its last answer"),
        ('puts("problem 1 573"); return 0;', "answered more than the 572 problems"),
        ('puts("done"); return 0;', "after its last answer, the port wrote the line 'done'"),
    ],
)
def test_right_answers_do_not_excuse_a_bad_end(ending, message, run):
    status, out = run("check", "milkink", "--", compiled("    }\n    return 0;", f"}} {ending}"))
    assert (status, message in out) == (1, True)


@pytest.mark.parametrize(
    ("condition", "expected", "line"),
    [("formulation == 2", 0, "PASS: 286 passed, 286 skipped"), ("1", 1, "skipped every problem")],
)
def test_skips_are_counted_but_do_not_make_a_pass(condition, expected, line, run):
    plant = f'if ({condition}) {{ printf("problem 1 %d\\nskip 0\\n", problem); continue; }} {START}'
    status, out = run("check", "milkink", "--", compiled(START, plant))
    assert (status, line in out) == (expected, True)


def test_no_shell_reads_the_command(run):
    status, out = run("check", "milkink", "--", "echo", "$HOME", ";", "touch", "made")
    assert (status, "'$HOME ; touch made'" in out, Path("made").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("algorithm", "name"), [("milkink", "milkink"), ("svmplus", "svmplus_by_its_primal")]
)
def test_a_function_is_checked_and_raced(algorithm, name, run):
    function = f"{ROOT / 'tests' / 'support' / 'ports.py'}:{name}"
    assert run("check", algorithm, "--function", function)[0] == 0
    assert run("race", algorithm, "--function", function, "--json", "out.json")[0] == 0
    assert [row["port"] > 0 for row in results()["race"]] == [True] * 4


@pytest.mark.parametrize(
    ("body", "expected", "message"),
    [
        ("print('noise'); return {'skip': True}", 1, "  noise\n\nFAIL: 572 skipped"),
        (
            "return 1 / (3 - problem) and {'skip': []}",
            1,
            "ZeroDivisionError: division by zero (line 2",
        ),
        ("return X, y", 1, "returned a tuple, and not a mapping"),
        ("return {'w': 'text'}", 1, "could not convert string to float"),
        ("return {'w': X[0], 'bias': 0}", 1, "starts with none of problem, w, gamma"),
        ("return )", 2, "cannot load mine:fit as module:function: SyntaxError"),
    ],
)
def test_a_function_that_misbehaves(body, expected, message, run):
    Path("mine.py").write_text(f"def fit(problem, X, y):\n    {body}\n")
    status, out = run("check", "milkink", "--function", "mine:fit")
    assert (status, message in out) == (expected, True), out


def test_the_c_example_is_raced(run):
    pytest.importorskip("matplotlib")
    status, out = run(
        "race", "milkink", "--json", "out.json", "--plot", "out.svg", "--", compiled()
    )
    assert (status, "our BLAS threads" in out, "<svg" in Path("out.svg").read_text()) == (
        0,
        True,
        True,
    )
    rows = results()["race"]
    assert len(rows) == 4
    for row in rows:
        assert row["port / ours"] == pytest.approx(row["port"] / row["ours"], rel=0.01)


@pytest.mark.parametrize(
    ("old", "new", "timed", "message"),
    [
        ("top + 1", "top + 1e7", 2, "stage     bias"),
        ('write_line("seconds", &seconds, 1);', "(void)seconds;", 0, "expected  a line seconds"),
        ("now() - start", "start - now() - 1", 0, "seconds as one number, 0 or more"),
    ],
)
def test_a_wrong_answer_is_never_timed(old, new, timed, message, run):
    status, out = run("race", "milkink", "--json", "out.json", "--", compiled(old, new))
    assert (status, message in out) == (1, True)
    assert sum(row["port"] is not None for row in results()["race"]) == timed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check milkink -- ./missing", "cannot start ./missing"),
        ("check milkink", "give one port"),
        ("race milkink --function a:b -- cat", "give one port"),
        ("check milkink ./port", "as in: check milkink -- ./my_port"),
        ("cases svm", "name milkink or svmplus"),
        ("cases milkink --json a.json", "takes no --json"),
        ("scaling --tol 0", "are for check and race"),
        ("check milkink --tol nan -- cat", "--tol must be"),
        ("check milkink --timeout 0 -- cat", "--timeout must be"),
        ("check milkink --plot a.png -- cat", "or with race"),
        ("check milkink --function nowhere", "cannot load nowhere"),
    ],
)
def test_bad_use_gets_one_line(arguments, message, run):
    status, out = run(*arguments.split())
    assert (status, out.count("\n"), message in out) == (2, 1, True)


def test_the_commands_for_ports_and_scaling_need_numpy_alone(tmp_path):
    script = f"""{ONLY_NUMPY}
import bench
from benchmarks import race
race.SIZES["milkink"] = race.SIZES["svmplus"] = (20,)
bench._fit_seconds, bench._solve_seconds = lambda *sizes: [1, 1], lambda *_: 1
commands = ["scaling --json a.json", "cases svmplus", "check milkink -- ./port",
            "race milkink -- ./port", "race svmplus -- true", "speed"]
print([bench._main(command.split()) for command in commands], file=sys.stderr)
""".replace('"theirs"', '"bench", "benchmarks", "conformance", "milkink", "svmplus"')
    compiled()
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment
    )
    assert result.stderr.endswith('pip install ".[bench]"\n[0, 0, 0, 0, 1, 1]\n')
    assert json.loads(Path("a.json").read_text())["machine"]["blas_threads"] == {}
