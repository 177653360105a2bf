"""bench.py: its accuracy figures, its verdicts on made-up times, and its files."""

import json
import warnings

import numpy as np
import pytest

import milkink
import svmplus

for package in ("cvxopt", "matplotlib", "mil", "sklearn"):
    pytest.importorskip(package)
import scipy.io  # noqa: E402
import scipy.sparse  # noqa: E402

import bench  # noqa: E402
import bench_accuracy  # noqa: E402
import bench_scaling  # noqa: E402
import bench_speed  # noqa: E402
import bench_timing  # noqa: E402

N = np.array([1e4, 3e4, 1e5, 3e5, 1e6])


@pytest.mark.parametrize(
    ("name", "bags", "correct"),
    [("musk1", 92, [61, 63]), ("musk2", 102, [65, 64]), ("elephant", 200, [172, 166])],
)
def test_reference_counts_are_reproduced_without_a_warning(name, bags, correct):
    """The counts come from an independent, literal implementation of the paper."""
    rows = list(bench_accuracy.cross_validation([bench._mil_set(name)]))
    assert [(row["bags"], row["correct"]) for row in rows] == [(bags, c) for c in correct]


def test_default_svmplus_is_silent_on_the_benchmark_tasks():
    digits, rng = bench.load_digits(), np.random.default_rng(0)
    coarse = bench_accuracy._coarse_digits(digits.data, digits.target, rng)
    with warnings.catch_warnings(record=True) as seen:
        for X, X_star, y in (coarse, bench_accuracy._explained_noise(rng)):
            model = svmplus.SVMPlus().fit(X[:100], y[:100], X_star=X_star[:100])
            assert model.score(X[100:], y[100:]) > 0.7
    assert seen == []


@pytest.mark.parametrize(
    ("seconds", "verdict"),
    [
        (N, "ok"),
        (N * np.log(N), "ok"),
        (N * [1.3, 0.8, 1, 1.2, 0.9] + 1e4, "ok"),
        (N**1.5, "MISSED"),
        (N**2, "MISSED"),
        (N + N**2 / 1e5, "MISSED"),
    ],
)
def test_scaling_verdict_on_made_up_times(seconds, verdict):
    assert bench_scaling.judge("made up", [*N], [*N], [*seconds])["verdict"] == verdict


def test_bound_is_p_or_q():
    assert bench_scaling.bound(100, 1000, 240, 1) == bench_scaling.bound(100, 240, 1000, 2) == 1e5
    assert bench_scaling.bound(1, 1000, 240, 1) == 1024 * 10
    assert bench_scaling.bound(0.1, 1000, 280, 2) == 128 * 7


@pytest.mark.parametrize(("power", "status"), [(1, 0), (2, 1)])
def test_scaling_sets_the_exit_status_and_writes_its_files(power, status, monkeypatch, tmp_path):
    monkeypatch.setattr(bench_scaling, "_fit_seconds", lambda n, k, m: [(n * (k + m)) ** power] * 2)
    monkeypatch.setattr(bench_scaling, "_solve_seconds", lambda kinks, method: kinks)
    out, plot = tmp_path / "out.json", tmp_path / "out.png"
    assert bench._main(["scaling", "--json", str(out), "--plot", str(plot)]) == status
    assert plot.read_bytes().startswith(b"\x89PNG")
    report = json.loads(out.read_text())
    assert report["format"] == 1
    assert set(report["machine"]) == {"cpu", "cores", "blas_threads", "versions"}
    assert len(report["results"]["scaling"]) == 8
    for row in report["results"]["scaling"]:
        assert set(row) == {"sweep", "from", "to", "slope", "verdict", "sizes", "bounds", "seconds"}
        assert row["to"] >= 100 * row["from"]


def test_a_wrong_result_is_never_timed(monkeypatch, capsys):
    monkeypatch.setattr(milkink, "_scan", lambda alpha, beta, high, low: (low, high))
    monkeypatch.delattr(bench_scaling, "best_times")
    assert bench._main([]) == 1
    assert capsys.readouterr().err == "bench.py: wrong result: the bias is not optimal\n"


def test_speed_runs_at_small_sizes_and_judges_made_up_times(monkeypatch):
    monkeypatch.setattr(bench_speed, "best_times", lambda calls, _: [3.0, 1.0, 2.0][: len(calls)])
    verdicts = {row["figure"]: row["verdict"] for row in bench_speed.milkink_speed(10_000)}
    assert verdicts["fit / floor, Bags, Formulation 1"] == "MISSED"
    assert verdicts["fit / floor, list, Formulation 1"] == "ok"
    assert verdicts["HiGHS / scan, 100 kinks"] == "MISSED"
    races = []
    for row in [*bench_speed.svmplus_speed(races, (40,)), *bench_speed.svmplus_large(40)]:
        assert max(value for key, value in row.items() if key.endswith("gap")) < 1e-4
    targets = [(row["value"], row["verdict"]) for row in bench_speed.svmplus_targets(races)]
    assert targets == [(0.67, "MISSED"), (1.5, "MISSED")]


def test_best_times_takes_the_least_time_of_each_call(monkeypatch):
    clock = iter([0, 5, 5, 6, 6, 9, 9, 11])
    with monkeypatch.context() as patch:
        patch.setattr(bench_timing.time, "perf_counter", lambda: next(clock))
        assert bench_timing.best_times([list, list], 2) == [3, 1]


def write_mat(path, bags=20):
    ids = np.arange(2 * bags) // 2 + 1
    labels = np.where(ids > bags / 2, 1.0, -1.0)
    features = scipy.sparse.csc_array(np.outer(labels, np.eye(30)[0]))
    scipy.io.savemat(
        path, {"features": features, "bag_ids": ids, "labels": scipy.sparse.csc_array([labels])}
    )


def test_a_mat_file_is_read_and_stays_sparse(tmp_path):
    write_mat(tmp_path / "mine.mat")
    data = bench._mat_set(tmp_path / "mine.mat")
    assert scipy.sparse.issparse(data.X)
    assert [row["correct"] for row in bench_accuracy.cross_validation([data])] == [20, 20]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("accuracy missing.mat", "missing.mat: [Errno 2] No such file"),
        ("accuracy text.mat", "expected a MATLAB v5 file"),
        ("accuracy other.mat", "other.mat: no variable 'features'"),
        ("accuracy few.mat", "too few bags"),
        ("scaling few.mat", "only the accuracy command"),
        ("speed --plot a.png", "use it with the scaling command"),
        ("--plot a.doc", "name a .png"),
        ("--json nowhere/a.json", "a folder that exists"),
    ],
)
def test_bad_files_get_one_line_before_any_work(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.mat").write_text("label,bag\n" * 50)
    scipy.io.savemat("other.mat", {"x": 1})
    write_mat("few.mat", bags=4)
    assert bench._main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
