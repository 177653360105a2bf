"""bench.py: its accuracy figures, its verdicts on made-up times, and its files."""

import json
import warnings

import numpy as np
import pytest

import milkink
import strategies as gen
import svmplus

for package in ("cvxopt", "matplotlib", "mil", "sklearn"):
    pytest.importorskip(package)
import scipy.io
import scipy.sparse
from sklearn.datasets import load_digits

import bench
from benchmarks import (
    datasets,
    linear_speed,
    milkink_accuracy,
    milkink_speed,
    svmplus_accuracy,
    svmplus_speed,
    timing,
)

N = np.array([1e4, 3e4, 1e5, 3e5, 1e6])


@pytest.mark.parametrize(
    ("name", "bags", "correct"),
    [("musk1", 92, [61, 63]), ("musk2", 102, [65, 64]), ("elephant", 200, [172, 166])],
)
def test_reference_counts_are_reproduced_without_a_warning(name, bags, correct):
    """The counts come from an independent, literal implementation of the paper."""
    rows = list(milkink_accuracy.cross_validation([datasets.mil_set(name)], tune=False))
    assert [(row["bags"], row["correct"]) for row in rows] == [(bags, c) for c in correct]


def test_default_svmplus_is_silent_on_the_benchmark_tasks():
    digits, rng = load_digits(), np.random.default_rng(0)
    coarse = svmplus_accuracy._coarse_digits(digits.data, digits.target, rng)
    with warnings.catch_warnings(record=True) as seen:
        for X, X_star, y in (coarse, svmplus_accuracy._explained_noise(rng)):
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
    assert bench._judge("made up", [*N], [*N], [*seconds])["verdict"] == verdict


def test_bound_is_p_or_q():
    assert bench._bound(100, 1000, 240, 1) == bench._bound(100, 240, 1000, 2) == 1e5
    assert bench._bound(1, 1000, 240, 1) == 1024 * 10
    assert bench._bound(0.1, 1000, 280, 2) == 128 * 7


@pytest.mark.parametrize(("power", "status"), [(1, 0), (2, 1)])
def test_scaling_sets_the_exit_status_and_writes_its_files(power, status, monkeypatch, tmp_path):
    monkeypatch.setattr(bench, "_fit_seconds", lambda n, k, m: [(n * (k + m)) ** power] * 2)
    monkeypatch.setattr(bench, "_solve_seconds", lambda kinks, method: kinks)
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
    unique = np.unique
    monkeypatch.setattr(np, "unique", lambda a, **k: unique(a + 1e3 * ("return_counts" in k), **k))
    monkeypatch.delattr(bench, "best_times")
    assert bench._main([]) == 1
    assert capsys.readouterr().err == "bench.py: wrong result: the bias is not optimal\n"


def test_speed_runs_at_small_sizes_and_judges_made_up_times(monkeypatch):
    monkeypatch.setattr(milkink_speed, "best_times", lambda calls, _: [3.0, 1.0, 2.0][: len(calls)])
    verdicts = {row["figure"]: row["verdict"] for row in milkink_speed.milkink_speed(10_000)}
    assert verdicts["fit / floor, Bags, Formulation 1"] == "MISSED"
    assert verdicts["fit / floor, list, Formulation 1"] == "ok"
    assert verdicts["HiGHS / scan, 100 kinks"] == "MISSED"
    assert "bytes an instance, a file per bag" in verdicts
    races = []
    for row in [*svmplus_speed.svmplus_speed(races, (40,)), *svmplus_speed.svmplus_large(40)]:
        assert max(value for key, value in row.items() if key.endswith("gap")) < 1e-3
    assert {"numpy", "tol=1e-3", "cvxpy", "cvxopt", "cvxopt gap"} < races[0].keys()
    races = [{"numpy": 3, "cvxopt": 2}]
    targets = [(row["value"], row["verdict"]) for row in svmplus_speed.svmplus_targets(races)]
    assert targets == [(0.67, "MISSED"), (1.5, "MISSED")]


def test_the_linear_race_runs_at_small_sizes_and_judges_made_up_times():
    rows = []
    assert [5 < row["steps"] < 30 for row in linear_speed.races(rows, (400, 800))] == [True, True]
    rows[0] |= {"primal": 1, "LinearSVC": 2, "bytes a point": 401, "us a point and step": 1}
    rows[1] |= {"primal": 1, "LinearSVC": 1.9, "bytes a point": 400, "us a point and step": 2}
    verdicts = [row["verdict"] for row in linear_speed.targets(rows, 200)]
    assert verdicts == ["ok", "MISSED", "MISSED", "ok", "MISSED", "ok", "ok", "ok"]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("diagonal", [False, True])
def test_the_whitened_normal_solves_its_system(diagonal, form):
    bags, y = gen.gaussian_bags(0, n=4)
    bags = [np.c_[bag @ np.tri(4), np.full(len(bag), 0.1)] for bag in bags]
    S = np.cov(np.vstack(bags).T, bias=True)
    D = np.diag(S) if diagonal else np.full(5, np.trace(S) / 5)
    w = np.linalg.solve((S + 3 * np.diag(D))[:4, :4], milkink.barycenter_normal(bags, y)[:4])
    assert milkink_accuracy.whitened([*map(form, bags)], y, 3, diagonal) == pytest.approx(
        [*w, 0], rel=1e-3
    )


def test_tuning_sees_no_test_fold_and_finds_a_better_normal(monkeypatch):
    rng, y, seen = np.random.default_rng(0), np.arange(40) // 20, []
    X = np.c_[y + 0.1 * rng.normal(size=40), 100 * rng.normal(size=40)]
    tuned = milkink_accuracy.tuned
    monkeypatch.setattr(milkink_accuracy, "tuned", lambda d: seen.append(d.bags.ids) or tuned(d))
    data = datasets.DataSet("made up", milkink.Bags(X, np.arange(40)), y)
    row, _ = milkink_accuracy.cross_validation([data], tune=True)
    assert row["testing %"] < 70 < 90 < row["tuned %"]
    assert [{*range(10)} - {*ids % 10} for ids in seen] == [{fold} for fold in range(10)]


def test_best_times_takes_the_least_time_of_each_call(monkeypatch):
    clock = iter([0, 5, 5, 6, 6, 9, 9, 11])
    with monkeypatch.context() as patch:
        patch.setattr(timing.time, "perf_counter", lambda: next(clock))
        assert timing.best_times([list, list], 2) == [3, 1]


def write_mat(path, bags=20, telling=slice(None)):
    ids = np.arange(2 * bags) // 2 + 1
    labels = np.where(ids > bags / 2, 1.0, -1.0)
    features = np.zeros((len(ids), 30))
    features[telling, 0] = labels[telling]
    features = scipy.sparse.csc_array(features)
    scipy.io.savemat(
        path, {"features": features, "bag_ids": ids, "labels": scipy.sparse.csc_array([labels])}
    )


def test_a_mat_file_is_read_and_stays_sparse(tmp_path):
    write_mat(tmp_path / "mine.mat")
    data = datasets.mat_set(tmp_path / "mine.mat")
    assert scipy.sparse.issparse(data.bags[0])
    assert [row["correct"] for row in milkink_accuracy.cross_validation([data], False)] == [20, 20]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("accuracy missing.mat", "missing.mat: [Errno 2] No such file"),
        ("accuracy text.mat", "expected a MATLAB v5 file"),
        ("accuracy other.mat", "other.mat: no variable 'features'"),
        ("accuracy few.mat", "too few bags"),
        ("accuracy -- flat.mat", "flat.mat: without fold 1, the barycenters"),
        ("scaling --json /proc/version/a.json", "name a writable file"),
        ("scaling --json .", "Is a directory"),
        (f"scaling --json {'long' * 99}", "name a writable file"),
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
    write_mat("flat.mat", telling=slice(2, 4))
    assert bench._main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_a_refused_run_leaves_the_json_path_as_it_was(tmp_path):
    (tmp_path / "old.json").write_text("kept")
    for name in ("old.json", "new.json"):
        assert bench._main(["accuracy", "missing.mat", "--json", str(tmp_path / name)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
