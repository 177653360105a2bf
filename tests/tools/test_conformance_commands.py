"""check, race and cases from the command line, with ports that work and ports that misbehave."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from test_conformance_verdicts import SOME_MIL

import bench
from benchmarks import race
from conformance import oracles, port, problems, svmplus_hard
from optional import ONLY_NUMPY

ROOT = Path(__file__).parents[2]
SOURCE = (ROOT / "conformance" / "milkink_port.c").read_text()
SVM_PORT = [sys.executable, str(ROOT / "conformance" / "svmplus_port.py")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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


@pytest.fixture
def few(monkeypatch):
    """Twenty problems of each algorithm, for tests of how a run goes."""
    for table in (oracles.ORACLES, oracles.FULL_ORACLES):
        for name, oracle in table.items():
            first = oracle._replace(cases=lambda seed, cases=oracle.cases: cases(seed)[:20])
            monkeypatch.setitem(table, name, first)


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
    assert status == 0
    assert out.splitlines()[-1] == (
        "PASS: 862 passed; up to 4,776 kinks, 73,022 instances, 4,116 bags, "
        "10,301 rows in a bag, 4,200 features; the protocol cannot test the default M; "
        "--full adds prediction on new bags"
    )
    assert {
        "family": "ties",
        "passed": 50,
        "failed": 0,
        "skipped": 0,
        "unanswered": 0,
    } in results()["check"]
    _, text = run("cases", "milkink")
    Path("answers.txt").write_bytes(
        subprocess.check_output("./port", input=text.encode()).replace(b"\n", b"\r\n")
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
        ("abort();", "the port crashed (Aborted) at problem 7 of 20"),
        ("return 3;", "the port exited with status 3 at problem 7 of 20"),
        ("return 0;", "6 passed, 14 unanswered; the port stopped at problem 7 of 20"),
        ("for (;;) now();", "time limit of 1 s, which --timeout changes, at problem 7 of 20"),
        ('for (;;) puts("");', "wrote more than 1 MB at problem 7"),
        ('puts("fitting...");', "at problem 7 of 20, the port wrote the line 'fitting...'"),
        (r'puts("\xff\xfe");', "at problem 7 of 20, the port wrote the line"),
        (
            r'puts("problem 1 7\nw 2 1");',
            "at problem 7 of 20, the port wrote 'w 2 1': a count of 2, but 1",
        ),
        (r'puts("problem 1 7\nw");', "at problem 7 of 20, the port wrote 'w', not a name"),
        (r'puts("problem 1 7\nw 1 1\nw 1 1");', "at problem 7 of 20, the port wrote w twice"),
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
@pytest.mark.usefixtures("few")
def test_a_port_that_misbehaves_gets_a_message_with_the_problem(code, message, run, monkeypatch):
    monkeypatch.setattr(port, "_MAX_OUTPUT", 2**20)
    plant = f'if (problem == 7) {{ fputs("last words\\n", stderr); {code} }} {START}'
    status, out = run("check", "milkink", "--timeout", "1", "--", compiled(START, plant))
    assert status == 1
    assert message in out
    assert "problem 7 " in out
    assert "standard error:\n  last words\n" in out


@pytest.mark.parametrize("frames", [1, 40, 4000])
def test_a_crash_report_shows_both_ends_of_standard_error(frames, run):
    Path("own.txt").write_text(OWN)
    Path("trace.txt").write_text("the cause\n" + "    at a frame\n" * frames + "the version\n")
    crash = ["sh", "-c", "cat trace.txt >&2; exit 1"]
    _, out = run("check", "milkink", "--problems", "own.txt", "--json", "out.json", "--", *crash)
    lines = results()["verdict"][0]["stderr"].splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("the cause", "the version", min(frames + 2, 31))
    assert ("..." in lines) == (frames > 1)
    assert "".join(f"  {line}\n" for line in lines) in out


@pytest.mark.parametrize("kernel", [0, 1, 2])
def test_a_nan_in_x_test_is_reported_with_its_name_and_row(kernel, run):
    p = oracles.ORACLES["svmplus"].cases(0)[0].problem
    X_test = p["X_test"].copy()
    X_test[2, 0] = float("nan")
    Path("own.txt").write_text("".join(problems.text([p | {"kernel_x": kernel, "X_test": X_test}])))
    status, out = run("check", "svmplus", "--problems", "own.txt", "--", "cat")
    assert (status, "problem 1: X_test holds NaN or infinity in row 2;" in out) == (2, True)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("return 1;", "20 passed; the port exited with status 1 after its last answer"),
        ('puts("problem 1 21"); return 0;', "answered more than the 20 problems"),
        ('puts("done"); return 0;', "after its last answer, the port wrote the line 'done'"),
    ],
)
@pytest.mark.usefixtures("few")
def test_right_answers_do_not_excuse_a_bad_end(ending, message, run):
    status, out = run("check", "milkink", "--", compiled("    }\n    return 0;", f"}} {ending}"))
    assert (status, message in out) == (1, True)


@pytest.mark.parametrize(
    ("condition", "flags", "expected", "line"),
    [
        ("formulation == 2", [], 0, "features; never tested: formulation 2; the protocol"),
        ("problem == 7", [], 0, " passed, 1 skipped; up to"),
        ("problem == 7", ["--no-skips"], 1, "--no-skips allows none, from problem 7 on"),
        ("problem == 0", ["--no-skips"], 0, " passed; up to"),
        ("M > 1e5", [], 0, "never tested: large offsets and M; "),
        ("1", [], 1, "skipped every problem"),
    ],
)
def test_the_verdict_says_what_was_skipped(condition, flags, expected, line, run, monkeypatch):
    monkeypatch.setitem(oracles.ORACLES, "milkink", SOME_MIL)
    plant = f'if ({condition}) {{ printf("problem 1 %d\\nskip 0\\n", problem); continue; }} {START}'
    status, out = run("check", "milkink", *flags, "--", compiled(START, plant))
    assert (status, line in out) == (expected, True), out


@pytest.mark.parametrize(
    ("answer", "shown", "remedy"),
    [
        (b"problem 1 1\nw 1 1,5\n", "'1,5' in its line w", "%.17g in the C locale"),
        (b"problem 1 1\nw 1 1.0D+00\n", "'1.0D+00' in its line w", "as in -1.5e-07"),
        (b"problem 1 1\ngamma 1 NA\n", "'NA' in its line gamma", "nan for a missing value"),
        ("problem 1 1\n".encode("utf-16"), r"p\x00r\x00", "not UTF-16"),
    ],
)
@pytest.mark.usefixtures("few")
def test_text_in_another_format_is_shown_with_a_remedy(answer, shown, remedy, run):
    Path("answers.txt").write_bytes(answer)
    status, out = run("check", "milkink", "--", "cat", "answers.txt")
    assert (status, shown in out, remedy in out) == (1, True, True), out


def test_the_svmplus_example_passes_both_sets_and_is_raced(run):
    status, out = run("check", "svmplus", "--no-skips", "--", *SVM_PORT)
    assert (status, "PASS: 164 passed; up to 309 points, 2,070 test rows" in out) == (0, True)
    assert out.endswith("; the protocol cannot test one C for each point; --full adds theta\n")
    status, out = run("check", "svmplus", "--hard", "--json", "out.json", "--", *SVM_PORT)
    assert (status, "PASS: 27 passed;" in out) == (0, True)
    assert [0 <= row["worst error"] < 1e-2 for row in results()["check"]] == [True] * 6
    status, out = run("race", "svmplus", "--", *SVM_PORT)
    assert (status, "--full" in out) == (0, False)


def test_a_hard_failure_is_explained_for_the_ports_users(run):
    source = Path(SVM_PORT[1]).read_text()
    distances = "(A * A).sum(axis=1)[:, None] + (B * B).sum(axis=1) - 2 * A @ B.T"
    source = source.replace("((A[:, None] - B) ** 2).sum(axis=2)", f"({distances})")
    source = source.replace(
        'raise RuntimeError("the solver did not converge")', "return alpha, beta, biases"
    )
    Path("fragile.py").write_text(source)
    status, out = run(
        "check", "svmplus", "--hard", "--json", "out.json", "--", sys.executable, "fragile.py"
    )
    assert (status, "timestamps must be centred" in out, "years" in out) == (1, True, False)
    assert [row["family"] for row in results()["check"] if row["worst error"] > 1e-2] == [
        "offset of 1e7"
    ]


OWN = "problem 1 1\nformulation 1 1\nM 1 2\nfeatures 1 1\nsizes 2 1 2\ny 2 -1 1\nX 3 0 1 3\n"


@pytest.mark.parametrize(("gamma", "expected"), [(1, 0), (11, 0), (12, 1)])
def test_a_users_own_problem_is_judged(gamma, expected, run):
    """w = 2 (2 - 0), so the scores are 0, 4 and 12, and no error is made from 1 to 11."""
    Path("own.txt").write_text(OWN)
    Path("answers.txt").write_text(f"problem 1 1\nw 1 4\ngamma 1 {gamma}\n")
    assert (
        run("check", "milkink", "--problems", "own.txt", "--", "cat", "answers.txt")[0] == expected
    )


OWN_FULL = OWN.replace("X 3", "sizes_test 2 2 1\nX_test 3 5 4 -1\nX 3")


@pytest.mark.parametrize(
    ("flags", "problem", "answer", "expected", "message"),
    [
        (["--full"], OWN_FULL, "decision_test 2 19 -5", 0, "PASS"),
        (["--full"], OWN_FULL, "decision_test 2 19 15", 1, "decision_test[1] is off by 20"),
        (["--full"], OWN_FULL, "", 1, "a line decision_test"),
        ([], OWN_FULL, "", 2, "its line sizes_test needs --full"),
        (["--full"], OWN, "", 2, "add the line sizes_test"),
        (["--full"], OWN_FULL.replace("2 2 1", "2 2 2"), "", 2, "add up to those of X_test"),
        (["--full"], OWN_FULL.replace("5 4", "5 nan"), "", 2, "X_test must be finite"),
    ],
)
def test_a_users_own_test_bags_are_judged(flags, problem, answer, expected, message, run):
    Path("own.txt").write_text(problem)
    Path("out.txt").write_text(f"problem 1 1\nw 1 4\ngamma 1 1\n{answer}\n")
    status, out = run("check", "milkink", *flags, "--problems", "own.txt", "--", "cat", "out.txt")
    assert (status, message in out) == (expected, True), out


@pytest.mark.parametrize(
    ("algorithm", "lines"),
    [("milkink", "y sizes_test X_test X problem"), ("svmplus", "problem C gamma theta kernel_x")],
)
def test_both_examples_pass_the_full_problems_that_cases_writes(algorithm, lines, run):
    example = [compiled()] if algorithm == "milkink" else SVM_PORT
    _, text = run("cases", algorithm, "--full")
    assert lines in " ".join(line.split()[0] for line in text.splitlines()[:20])
    Path("answers.txt").write_bytes(subprocess.check_output(example, input=text.encode()))
    status, out = run("check", algorithm, "--full", "--no-skips", "--", "cat", "answers.txt")
    assert (status, "--full" in out) == (0, False), out


@pytest.mark.usefixtures("few")
def test_under_full_an_infinite_theta_poses_a_plain_problem(run):
    _, plain = run("cases", "svmplus")
    Path("own.txt").write_text(plain.replace("\nkernel_x ", "\ntheta 1 inf\nkernel_x "))
    Path("plain.txt").write_bytes(subprocess.check_output(SVM_PORT, input=plain.encode()))
    for answers in (["cat", "plain.txt"], SVM_PORT):
        status, out = run("check", "svmplus", "--full", "--problems", "own.txt", "--", *answers)
        assert (status, "PASS: 20 passed" in out) == (0, True), out


def test_the_hard_problems_get_a_theta_too(run):
    assert run("cases", "svmplus", "--full", "--hard")[1].count("\ntheta 1 ") == 27
    assert run("check", "svmplus", "--full", "--hard", "--", *SVM_PORT)[0] == 0


def test_files_with_a_byte_order_mark_are_read(run):
    Path("own.txt").write_text(OWN, encoding="utf-8-sig")
    Path("answers.txt").write_text("problem 1 1\nw 1 4\ngamma 1 1\n", encoding="utf-8-sig")
    assert run("check", "milkink", "--problems", "own.txt", "--", "cat", "answers.txt")[0] == 0


def test_a_vast_line_is_refused_before_it_is_split(run):
    Path("own.txt").write_text(OWN)
    Path("answers.txt").write_text("problem 1 1\nw 10000000" + " 1" * 10_000_000 + "\n")
    status, out = run("check", "milkink", "--problems", "own.txt", "--", "cat", "answers.txt")
    assert (status, "the port wrote a line of 16,777,216 characters or more" in out) == (1, True)


def test_a_seed_draws_other_problems_for_check_and_cases_alike(run):
    _, text = run("cases", "milkink", "--seed", "7")
    Path("answers.txt").write_bytes(subprocess.check_output(compiled(), input=text.encode()))
    assert run("check", "milkink", "--seed", "7", "--", "cat", "answers.txt")[0] == 0
    assert run("check", "milkink", "--", "cat", "answers.txt")[0] == 1


@pytest.mark.parametrize(
    ("counter", "expected", "line"),
    [("int", 0, "PASS: 4 passed; up to 280,134 kinks"), ("unsigned short", 1, "FAIL: 4 failed")],
)
def test_the_hard_problems_of_milkink_overflow_16_bits(counter, expected, line, run):
    index = f"kinks[({counter})(count - m - 1)]"
    status, out = run("check", "milkink", "--hard", "--", compiled("kinks[count - m - 1]", index))
    assert (status, line in out) == (expected, True), out


def test_answers_saved_for_other_problems_stay_usable(run):
    _, text = run("cases", "svmplus")
    Path("saved.txt").write_text(text[: text.index("problem 1 6\n")])
    Path("answers.txt").write_bytes(
        subprocess.check_output(SVM_PORT, input=Path("saved.txt").read_bytes())
    )
    status, out = run("check", "svmplus", "--", "cat", "answers.txt")
    assert (status, "name it with --problems FILE" in out) == (1, True)
    status, out = run("check", "svmplus", "--problems", "saved.txt", "--", "cat", "answers.txt")
    assert (status, "PASS: 5 passed;" in out) == (0, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (OWN, "", "holds no problem"),
        ("M 1 2\n", "", "problem 1: add the line M"),
        ("M 1 2", "M 2 2 2", "M must be one number"),
        ("M 1 2", "M 1 2,5", "'2,5'"),
        ("features 1 1", "features 1 2", "no rows of 2"),
        ("sizes 2 1 2", "sizes 2 1.5 1.5", "sizes must be whole"),
        ("sizes 2 1 2", "sizes 2 1 1", "add up to those of X"),
        ("y 2 -1 1", "y 2 0 1", "both -1 and 1"),
        ("X 3 0", "X 3 2", "coincide"),
        ("formulation 1 1", "formulation 1 3", "formulation"),
    ],
)
def test_a_bad_problem_is_refused_before_the_port_starts(old, new, message, run):
    Path("own.txt").write_text(OWN.replace(old, new))
    status, out = run("check", "milkink", "--problems", "own.txt", "--", "touch", "started")
    assert (status, out.count("\n"), message in out, Path("started").exists()) == (
        2,
        1,
        True,
        False,
    ), out


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT])
def test_neither_a_port_nor_its_child_outlives_the_command(stop):
    """The child holds a pipe open, so the pipe ends only when the child does."""
    os.mkfifo("pipe")
    Path("own.txt").write_text(OWN)
    child = "(echo started; sleep 20; echo survived) > pipe & wait"
    command = [sys.executable, ROOT / "bench.py", "check", "milkink", "--problems", "own.txt"]
    process = subprocess.Popen(
        [*command, "--", "sh", "-c", child],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # as in a terminal
    )
    with open("pipe") as pipe:
        assert pipe.readline() == "started\n"
        time.sleep(0.2)
        process.send_signal(stop)
        assert pipe.read() == ""
    assert (process.communicate()[1], process.returncode) == (b"", 128 + stop)


def test_a_hang_up_that_is_ignored_stays_ignored():
    """As under nohup. The port itself hangs up on the command, and then answers."""
    Path("own.txt").write_text(OWN)
    script = "kill -HUP $PPID; sleep 0.1; printf 'problem 1 1\\nw 1 4\\ngamma 1 1\\n'"
    command = [sys.executable, ROOT / "bench.py", "check", "milkink", "--problems", "own.txt"]
    result = subprocess.run(
        [*command, "--no-skips", "--", "sh", "-c", script],
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    assert (result.returncode, "PASS: 1 passed" in result.stdout) == (0, True)


def test_the_hard_problems_can_be_exported(run):
    status, out = run("cases", "svmplus", "--hard")
    assert (status, out.count("problem 1 ")) == (0, 27)
    assert out == "".join(problems.text(case.problem for case in svmplus_hard.cases()))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", {"command": None}),
        ("--json a.json --plot a.png", {"command": None, "json": Path("a.json")}),
        ("scaling --plot a.png", {"command": "scaling", "plot": Path("a.png")}),
        ("accuracy --json j a.mat b.mat", {"files": [Path("a.mat"), Path("b.mat")]}),
        ("check svmplus --tol 0.1 -- p --tol 3", {"tol": 0.1, "port": ["p", "--tol", "3"]}),
        ("check --timeout 5 milkink -- p -- q", {"timeout": 5, "port": ["p", "--", "q"]}),
        ("race milkink --function a:b", {"function": "a:b", "timeout": 600}),
    ],
)
def test_the_command_line_is_read(line, expected):
    assert expected.items() <= vars(bench._arguments(line.split())).items()


@pytest.mark.usefixtures("few")
def test_no_shell_reads_the_command(run):
    status, out = run("check", "milkink", "--", "echo", "$HOME", ";", "touch", "made")
    assert (status, "'$HOME ; touch made'" in out, Path("made").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("algorithm", "name", "workloads"),
    [("milkink", "milkink", 4), ("svmplus", "svmplus_by_its_primal", 6)],
)
@pytest.mark.usefixtures("few")
def test_a_function_is_checked_and_raced(algorithm, name, workloads, run):
    function = f"{ROOT / 'tests' / 'support' / 'ports.py'}:{name}"
    assert run("check", algorithm, "--function", function)[0] == 0
    assert run("race", algorithm, "--function", function, "--json", "out.json")[0] == 0
    assert [row["port"] > 0 for row in results()["race"]] == [True] * workloads


@pytest.mark.parametrize("algorithm", ["milkink", "svmplus"])
@pytest.mark.usefixtures("few")
def test_a_function_gets_the_lines_of_full_by_name(algorithm, run):
    function = f"{ROOT / 'tests' / 'support' / 'full_ports.py'}:{algorithm}"
    assert run("check", algorithm, "--full", "--function", function)[0] == 0
    assert run("race", algorithm, "--full", "--function", function)[0] == 0
    status, out = run("check", algorithm, "--function", function)
    assert (status, "give it a default if it is a line of --full" in out) == (2, True)


@pytest.mark.parametrize(
    ("body", "expected", "message"),
    [
        ("print('noise'); return {'skip': True}", 1, "  noise\n\nFAIL: 20 skipped"),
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
@pytest.mark.usefixtures("few")
def test_a_function_that_misbehaves(body, expected, message, run):
    Path("mine.py").write_text(f"def fit(problem, X, y):\n    {body}\n")
    status, out = run("check", "milkink", "--function", "mine:fit")
    assert (status, message in out) == (expected, True), out


@pytest.mark.usefixtures("few")
def test_a_wrong_parameter_name_gets_one_line(run):
    Path("mine.py").write_text("def fit(X, labels, verbose=False, *others, **rest): ...")
    status, out = run("check", "milkink", "--function", "mine:fit")
    assert (status, out.count("\n")) == (2, 1)
    assert "its parameter labels is none of problem, formulation, M, features, sizes, y, X" in out


def test_our_time_in_a_race_includes_making_the_bags(monkeypatch):
    ours = race._ours("milkink", race.built_in("milkink", full=False)[0])
    monkeypatch.setattr(race.milkink, "Bags", lambda X, ids: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ours()


@pytest.mark.parametrize("flags", [[], ["--full"]])
@pytest.mark.parametrize("algorithm", ["milkink", "svmplus"])
@pytest.mark.usefixtures("few")
def test_a_users_own_problems_are_raced_in_their_order(algorithm, flags, run):
    pytest.importorskip("matplotlib")
    oracle = (oracles.FULL_ORACLES if flags else oracles.ORACLES)[algorithm]
    largest_first = [case.problem for case in oracle.cases(0)[:8:-1]]
    Path("own.txt").write_text("".join(problems.text(largest_first)))
    example = [compiled()] if algorithm == "milkink" else SVM_PORT
    options = [*flags, "--problems", "own.txt", "--json", "out.json", "--plot", "out.svg"]
    assert run("race", algorithm, *options, "--", *example)[0] == 0
    rows = [(row["workload"], row["size"], row["port"] > 0) for row in results()["race"]]
    assert rows == [(f"own.txt #{i}", len(p["X"]), True) for i, p in enumerate(largest_first, 1)]


def five_problems():
    """Their X has 7, 4, 6, 3 and 5 rows, and gamma = 1 is right for all."""
    p = {"formulation": 1, "M": 2, "features": 1}
    own = [
        p | {"sizes": [1, n - 1], "y": [-1, 1], "X": [0] + [2] * (n - 1)} for n in (7, 4, 6, 3, 5)
    ]
    Path("own.txt").write_text("".join(problems.text(own)))
    return ["race", "milkink", "--problems", "own.txt", "--json", "out.json", "--function", "m:fit"]


@pytest.mark.parametrize(
    ("line", "outcomes", "said"),
    [
        ("pass", "ppppp", "PASS: 5 passed;"),
        (
            "gamma += 99 * (len(X) == 4)",
            "pfppp",
            "failure is problem 2 (own.txt):\n\nproblem 1 2\n",
        ),
        ("gamma += 99 * (problem == 2)", "pppfp", "FAIL: 4 passed, 1 failed"),  # in one try alone
        ("assert len(X) < 6", "upupp", "3 passed, 2 unanswered; the port exited with status 1 at "),
        ("assert len(X) < 6", "upupp", "at problem 3 of 5;"),
        ("return {'skip': True}", "sssss", "5 skipped; the port skipped every problem up to the"),
    ],
)
def test_a_race_counts_each_problem_once_and_by_its_number_in_the_file(line, outcomes, said, run):
    body = f"gamma = 1\n    {line}\n    return {{'w': [4], 'gamma': gamma}}"
    Path("m.py").write_text(f"def fit(problem, X):\n    {body}\n")
    _, out = run(*five_problems())
    assert said in out
    assert "".join(row["answer"][0] for row in results()["race"]) == outcomes
    assert results()["verdict"][0]["passed"] == outcomes.count("p")


def test_a_race_takes_the_best_of_a_problems_own_tries(run):
    answer = "{'w': [4], 'gamma': 1, 'seconds': 10 * len(X) + (problem + 1) % 3}"
    Path("m.py").write_text(f"def fit(problem, X):\n    return {answer}\n")
    run(*five_problems())
    assert [row["port"] for row in results()["race"]] == [70, 40, 60, 30, 50]


def test_a_race_says_what_the_port_gets_before_it_starts():
    """The port reads what has reached the file by then, and shows it on its standard error."""
    arguments = [*five_problems()[:-2], "--timeout", "30", "--", "sh", "-c", "cat log.txt >&2"]
    with Path("log.txt").open("w") as log:
        subprocess.run([sys.executable, ROOT / "bench.py", *arguments], stdout=log)
    assert results()["verdict"][0]["stderr"].splitlines() == [
        "The port gets 5 problems of up to 7 rows, smallest first and 3 times each.",
        "It has 30 s in all, which --timeout changes.",
    ]


def test_under_full_our_side_of_a_race_has_the_cap_too():
    for workload in race.built_in("svmplus", full=True):
        assert race._ours("svmplus", workload)().theta == workload.problem["theta"] == 2


def test_most_beta_stay_above_0_in_one_series_of_the_race(monkeypatch):
    monkeypatch.setitem(race.SIZES, "svmplus", (100, 400))
    for workload in race.built_in("svmplus", full=False):
        (solution,) = race._ours("svmplus", workload)().solutions_
        assert ((solution.beta > 1e-6).mean() > 0.6) == ("most beta" in workload.series)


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
        ("check milkink ./port", "unrecognized arguments: ./port"),
        ("--json a.json scaling", "put the options after the command scaling"),
        ("cases svm", "invalid choice: 'svm'"),
        ("cases milkink --json a.json", "unrecognized arguments: --json"),
        ("scaling --tol 0", "unrecognized arguments: --tol"),
        ("check milkink --tol nan -- cat", "--tol: must be"),
        ("check milkink --timeout 0 -- cat", "--timeout: must be"),
        ("check milkink --plot a.png -- cat", "unrecognized arguments: --plot"),
        ("cases milkink --hard --seed 0", "not allowed with"),
        ("check milkink --seed -1 -- cat", "--seed: must be from 0"),
        ("check svmplus --hard --problems a -- cat", "not allowed with"),
        ("race svmplus --problems missing -- cat", "missing: No such file"),
        ("race svmplus --hard -- cat", "unrecognized arguments: --hard"),
        ("check svmplus --problems missing -- cat", "missing: No such file"),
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
commands = ["scaling --json a.json", "cases svmplus --full --hard", "cases svmplus",
            "check milkink -- ./port", "race milkink -- ./port", "race svmplus -- true", "speed"]
print([bench._main(command.split()) for command in commands], file=sys.stderr)
""".replace('"theirs"', '"bench", "benchmarks", "conformance", "milkink", "svmplus"')
    compiled()
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment
    )
    assert result.stderr.endswith('pip install ".[speed]"\n[0, 0, 0, 0, 0, 1, 1]\n')
    assert json.loads(Path("a.json").read_text())["machine"]["blas_threads"] == {}
