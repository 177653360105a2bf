"""bench.py: its accuracy figures, its verdicts on made-up times, and its files."""

import json
import math
import warnings

import numpy as np
import pytest

import milkink
import svmplus
from measures import calls
from test_milkink import gaussian_bags

for package in ("cvxopt", "matplotlib", "mil", "sklearn"):
    pytest.importorskip(package)
import matplotlib.image
import scipy.io
import scipy.sparse
from sklearn.preprocessing import scale

import bench
from benchmarks import (
    checks,
    datasets,
    milkink_accuracy,
    milkink_speed,
    svmplus_accuracy,
    svmplus_dual_speed,
    svmplus_many_points,
    svmplus_primal_speed,
    svmplus_tasks,
    timing,
)
from benchmarks.report import write_json

N = np.array([1e4, 3e4, 1e5, 3e5, 1e6])


@pytest.mark.parametrize(
    ("name", "bags", "correct"),
    [("musk1", 92, [61, 63]), ("musk2", 102, [65, 64]), ("elephant", 200, [172, 166])],
)
def test_reference_counts_are_reproduced_without_a_warning(name, bags, correct):
    """The counts come from an independent, literal implementation of the paper."""
    rows = list(milkink_accuracy.cross_validation([datasets.mil_set(name)], tune=False))
    assert [(row["bags"], row["correct"]) for row in rows] == [(bags, c) for c in correct]


def test_a_set_on_which_milkink_loses_shows_its_majority_class():
    """100 of Corel's 2,000 images show dogs."""
    row, _ = milkink_accuracy.cross_validation([datasets.mil_set("corel_dogs")], tune=False)
    assert (row["bags"], row["majority %"]) == (2000, 95)
    assert row["testing %"] < row["majority %"]


@pytest.mark.parametrize(("name", "features"), [("protein", 8), ("corel_dogs", 9)])
def test_a_set_has_the_features_of_its_source_and_none_numbers_the_rows(name, features):
    bag = max(datasets.mil_set(name).bags, key=len)
    assert bag.shape[1] == features
    assert list(range(len(bag))) not in np.sort(bag, axis=0).T.tolist()


def test_default_svmplus_is_silent_on_the_benchmark_tasks():
    tasks = svmplus_tasks.tasks()
    assert sum(task.real for task in tasks) >= 6
    scores = []
    with warnings.catch_warnings(record=True) as seen:
        for task in tasks:
            rows = np.random.default_rng(0).permutation(len(task.y))
            train, test = rows[:60], rows[60:]
            X, X_star = scale(task.X), scale(task.X_star)
            model = svmplus.SVMPlus().fit(X[train], task.y[train], X_star=X_star[train])
            scores.append(model.score(X[test], task.y[test]))
    assert seen == []
    assert np.mean(scores) > 0.7


def test_settings_are_chosen_on_validation_data_alone():
    a, b, c, refused = svmplus_accuracy.SVM[:4]
    outcome = svmplus_accuracy._Outcome
    split = {a: outcome(90, 60, 0), b: outcome(80, 99, 0), c: outcome(90, 70, 0), refused: None}
    assert svmplus_accuracy.tuned(split, svmplus_accuracy.SVM) == 65


def test_the_untuned_table_counts_a_refused_fit_as_behind():
    settings = [svmplus_accuracy.Setting(1, 1, theta) for theta in (1, math.inf, 2)]
    splits = [
        {
            setting: accuracy and svmplus_accuracy._Outcome(0, accuracy, 0)
            for setting, accuracy in zip(settings, accuracies, strict=True)
        }
        for accuracies in [(90, 80, 91), (80, 78, 82), (70, None, 67)]
    ]
    (row,) = svmplus_accuracy.untuned([svmplus_accuracy.Trial(svmplus_tasks.tasks()[0], splits)])
    assert list(row.values())[1:] == [80, -6, 2, 1, 0, 1, 0]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_the_baseline_sees_only_the_mean_of_a_bag(form):
    """Each bag is the rows a + b and a - b. The class sets a in one set, and b in the other."""
    y = np.arange(40) // 20

    def figures(a, b):
        X = np.ravel([a + b, a - b], order="F")[:, None]
        data = datasets.DataSet("made up", milkink.Bags(form(X), np.arange(80) // 2), y)
        return milkink_accuracy._baseline_figures(list(data.folds()))

    assert figures(a=1e-6 * y, b=np.ones(40)) == {"logistic %": 100, "logistic AUC": 100}
    assert figures(a=np.ones(40), b=1.0 * y) == {"logistic %": 50, "logistic AUC": 50}


def test_the_auc_ranks_the_test_bags_of_all_folds_together():
    """The negative bag at 15.5 outranks six positive ones, in 6 of the 100 pairs."""
    x = np.array([*range(9), 15.5, *range(10, 20)])
    data = datasets.DataSet("made up", milkink.Bags(x[:, None], np.arange(20)), np.arange(20) // 10)
    folds = list(data.folds())
    assert milkink_accuracy._auc(folds, [x[test.bags.ids] for _, test in folds]) == 94


def test_the_accuracy_tables_run_at_a_small_size():
    cancer, *_, synthetic = svmplus_tasks.tasks()
    trials = [svmplus_accuracy.trial(t, svmplus_accuracy.TOUR, 2) for t in (cancer, synthetic)]
    row, _ = svmplus_accuracy.comparison(trials)
    assert min(row["SVM"], row["SVM+"]) > 88
    assert row["gain"] == pytest.approx(row["SVM+"] - row["SVM"], abs=0.11)
    svm, *others = svmplus_accuracy.grids(trials)
    assert (svm["real tasks"], svm["gain"], len(others)) == (row["SVM"], 0, 4)


def test_theta_keeps_up_with_the_svm_where_plain_svmplus_decays():
    (row,) = svmplus_many_points.accuracies((2000,))
    assert row["theta = inf"] + 2 < row["LinearSVC"] < row["theta = 2"] + 0.5


def test_a_constant_model_shows_in_its_accuracy(monkeypatch):
    monkeypatch.setattr(svmplus_many_points, "_features", lambda A, points: A[:, :1])
    (row,) = svmplus_many_points.accuracies((300,))
    assert row["theta = inf"] == pytest.approx(50, abs=2)


def test_the_pictures_are_drawn_on_an_opaque_background(tmp_path):
    assert bench._main(["pictures", str(tmp_path)]) == 0
    for name in ("milkink.png", "svmplus.png"):
        image = matplotlib.image.imread(tmp_path / name)
        assert (image[..., 3:] == 1).all()
        assert 0.01 < (image[..., :3] < 0.8).mean() < 0.5


@pytest.mark.parametrize("formulation", [1, 2])
def test_a_fit_is_checked_by_its_normal_and_its_error(formulation):
    bags, y = gaussian_bags(0, n=4)
    given = np.vstack(bags), np.array([*map(len, bags)]), np.asarray(y) > 0
    model = milkink.MILKink(formulation=formulation, M=1).fit(bags, y)
    checks.check_fit(model, *given)
    low, high = model.solution_.interval
    for gamma in low - 1e-4, high + 1e-4:
        model.intercept_ = -gamma
        with pytest.raises(checks.WrongResult, match="bias"):
            checks.check_fit(model, *given)
    model.coef_ *= 1.000001
    with pytest.raises(checks.WrongResult, match="normal"):
        checks.check_fit(model, *given)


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


def test_the_dual_race_runs_at_small_sizes_and_judges_made_up_times(monkeypatch):
    monkeypatch.setattr(svmplus_dual_speed, "_TIMED_POINTS", 40)
    rows = [*svmplus_dual_speed.races((40,)), *svmplus_dual_speed.large(40, 40)]
    for row in rows:
        assert max(value for key, value in row.items() if key.endswith("gap")) < 1e-3
    assert {"default fit", "numpy", "cvxpy", "cvxopt", "cvxopt gap"} < rows[0].keys()
    assert [row["theta"] for row in rows[:12]] == ["inf"] * 6 + ["2"] * 6
    row = {"points": 1200, "theta": "2", "numpy": 4, "default fit": 0.5, "cvxopt": 2}
    rows = [row | {"points": 100}, row | {"cvxopt": 0.5}, row | {"cvxopt": 8}]
    limits = [(row["value"], row["verdict"]) for row in svmplus_dual_speed.limits(rows)]
    assert limits == [(4, "ok"), (4, "MISSED"), (1, "MISSED")]
    _, summary = svmplus_dual_speed.ratios(rows)
    assert list(summary.values()) == [1200, "2", 0.5, 0.12, 4, 1]


def test_the_problem_in_the_plane_that_is_timed_hands_over(monkeypatch):
    monkeypatch.setattr(svmplus_dual_speed, "_TIMED_POINTS", 200)
    with calls(svmplus, "_working_set") as handed:
        (row,) = svmplus_dual_speed.handovers((200,))
    assert len(handed) == 3  # in the search for it, in the fit and in solve
    gain = pytest.approx(row["cvxopt"] / row["default fit"], abs=0.01)
    assert (row["theta"], row["CVXOPT / default fit"]) == ("2", gain)


def test_the_linear_race_runs_at_small_sizes_and_judges_made_up_times():
    rows = list(svmplus_primal_speed.races((400, 800)))
    assert [5 < row["steps"] < 30 for row in rows] == [True, True]
    rows[0] |= {"primal": 1, "LinearSVC": 2, "bytes a point": 401, "us a point and step": 1}
    rows[1] |= {"primal": 1, "LinearSVC": 1, "bytes a point": 400, "us a point and step": 2}
    rows[1] |= {"theta = 2": 2.1, "its bytes": 500}
    met = [row["verdict"] == "ok" for row in svmplus_primal_speed.limits(rows, 200)]
    assert met == [True, False, False, True, False, False, True, True, True, True]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("diagonal", [False, True])
def test_the_whitened_normal_solves_its_system(diagonal, form):
    bags, y = gaussian_bags(0, n=4)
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
        ("scaling few.mat", "unrecognized arguments: few.mat"),
        ("speed --plot a.png", "unrecognized arguments: --plot"),
        ("pictures nowhere", "a folder that exists"),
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


def test_numpy_figures_are_saved_as_plain_numbers(tmp_path):
    row = {"count": np.int64(3), "share": np.float32(0.5), "ok": np.True_}
    write_json({"table": [row]}, tmp_path / "out.json")
    saved = json.loads((tmp_path / "out.json").read_text())
    assert saved["results"] == {"table": [{"count": 3, "share": 0.5, "ok": True}]}


def test_a_refused_run_leaves_the_json_path_as_it_was(tmp_path):
    (tmp_path / "old.json").write_text("kept")
    for name in ("old.json", "new.json"):
        assert bench._main(["accuracy", "missing.mat", "--json", str(tmp_path / name)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
