import json
import multiprocessing
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.cli.recording import tracked
from nsc.errors import NSCError
from nsc.tracking.entries import entry_name
from nsc.tracking.lookup import fetch_run
from nsc.tracking.runs import start_run
from nsc.tracking.store import Store, connect, find_store
from tests.cli.tasks import launch_task


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """In a folder whose name means something else in a URI."""
    return find_store(tmp_path_factory.mktemp("été %20?#"))


@pytest.fixture
def start(store):
    return lambda config={}: start_run(store.uri, "tests", "a run", config)


def stored(run):
    return run.client.get_run(run.id)


def test_the_store_is_found_by_an_absolute_uri(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    assert find_store().uri == f"sqlite:///{tmp_path}/mlruns/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mine.db")
    assert find_store().uri == f"sqlite:///{tmp_path}/mine.db"
    assert find_store("file:./old").database == tmp_path / "old" / "mlflow.db"
    assert find_store("postgresql://me:secret@db/runs").database is None
    assert "secret" not in str(find_store("postgresql://me:secret@db/runs"))
    with pytest.raises(NSCError, match="http://localhost:5000"):
        find_store("localhost:5000")


@pytest.mark.parametrize("uri", ["arn:aws:sagemaker:region:1:server/x", "databricks-uc", "uc:x"])
def test_a_uri_of_mlflows_is_not_taken_for_a_folder(uri):
    assert find_store(uri) == Store(uri)


def test_an_experiment_whose_owner_keeps_its_files_elsewhere_is_not_moved(store, tmp_path):
    elsewhere = (tmp_path / "artifacts").as_uri()
    connect(store).create_experiment("own place", elsewhere)
    (tmp_path / "graph.tsv").touch()
    for _ in range(2):
        with start_run(store.uri, "own place", "a run", {}) as run:
            run.log_files([tmp_path / "graph.tsv"])
    assert stored(run).info.artifact_uri.startswith(elsewhere)


def test_files_go_beside_the_store_and_the_users_own_stay_out(start, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("diary.txt").write_text("mine")
    with start() as run:
        Path("graph.tsv").write_text("parent\tchild\n")
        run.log_files([tmp_path / "graph.tsv"])
    assert [path.name for path in (store.artifacts / run.id).rglob("*.*")] == ["graph.tsv"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["diary.txt", "graph.tsv"]
    assert stored(run).info.status == "FINISHED"


def test_telemetry_is_off(store):
    connect(store)
    from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY

    assert MLFLOW_DISABLE_TELEMETRY.get()


def test_long_values_odd_names_and_passwords(start):
    config = {"a": {"long": "x" * 1000, "huge": "y" * 9000}, "uri": "https://me:secret@host"}
    with start(config | {f"key{n}": None for n in range(150)}) as run:
        run.log_metrics({"P@1": 0.5})
    data = stored(run).data
    assert data.params["a.long"] == "x" * 1000
    assert data.params["a.huge"].endswith("y...")
    assert (data.params["uri"], data.params["key149"]) == ("https://me:***@host", "null")
    assert data.metrics == {"P_at_1": 0.5}


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text("./a@ :é\n²\\"))
def test_mlflow_takes_every_name(store, name):
    from mlflow.utils.validation import _validate_metric_name

    _validate_metric_name(entry_name(name))


def test_a_long_curve_keeps_its_ends(start):
    steps = np.arange(0, 50_000, 10)
    with start() as run:
        run.log_curve({"step": steps, "objective": steps / 2})
        run.log_curve({})
    points = run.client.get_metric_history(run.id, "curve/objective")
    assert len(points) == 100
    assert {(0, 0), (49_990, 24_995)} < {(point.step, point.value) for point in points}


def as_lightning_does():
    try:
        raise KeyboardInterrupt
    except KeyboardInterrupt:
        raise SystemExit(1)  # noqa: B904


def throw(error):
    raise error


@pytest.mark.parametrize(
    ("action", "status"),
    [
        (lambda: throw(NSCError("No such layer.")), "FAILED"),
        (lambda: 1 / 0, "FAILED"),
        (lambda: throw(KeyboardInterrupt()), "KILLED"),
        (as_lightning_does, "KILLED"),
    ],
)
def test_how_a_run_ends(start, action, status):
    errors = (NSCError, ZeroDivisionError, KeyboardInterrupt, SystemExit)
    with pytest.raises(errors), start() as run:
        action()
    assert stored(run).info.status == status
    assert stored(run).data.tags["nsc.error"]


def test_the_next_run_closes_a_dead_one_but_not_a_live_one(start, store):
    with start() as live:
        dead = live.client.create_run(live.experiment_id).info.run_id
        (Path(f"{store.database}.running") / dead).touch()
        with start():
            assert live.client.get_run(dead).info.status == "KILLED"
            assert stored(live).info.status == "RUNNING"


def test_a_deferred_run_is_recorded_at_its_end_however_that_comes(store):
    def found():
        client = connect(store)
        experiment = client.get_experiment_by_name("deferred")
        runs = client.search_runs([experiment.experiment_id]) if experiment else []
        return {run.info.status: (run.data.params, run.data.metrics) for run in runs}

    with start_run(store.uri, "deferred", "a", {"layer": 1}, defer=True) as run:
        run.log_metrics({"arcs": 2})
        assert found() == {}
    with pytest.raises(KeyError), start_run(store.uri, "deferred", "b", {}, defer=True):
        raise KeyError
    assert found() == {"FINISHED": ({"layer": "1"}, {"arcs": 2}), "FAILED": ({}, {})}
    assert not list(Path(f"{store.database}.running").iterdir())


def test_a_run_is_named_by_what_differs(store, tmp_path):
    runs = []

    def main(cfg):
        with tracked(cfg, "run") as run:
            runs.append(stored(run))

    places = [f"tracking.uri='{store.uri}'", f"output_dir={tmp_path}"]
    launch_task(main, ["-m", "seed=1", "heuristic=mean,median", *places])
    launch_task(main, places)
    names = ["heuristic=mean seed=1", "heuristic=median seed=1", "defaults"]
    assert [run.info.run_name for run in runs] == names
    assert fetch_run(store, "seed=1 heuristic=mean", [], tmp_path) == runs[0].info.run_id
    launch_task(main, ["-m", "seed=1,2", "layer=4,8", *places])
    assert runs[-2].info.run_name == "2/4: seed=2 layer=4"
    assert fetch_run(store, "layer=4 seed=2", [], tmp_path) == runs[-2].info.run_id
    assert runs[1].data.params["heuristic.name"] == "median"


def test_a_run_of_the_first_format_opens_and_a_newer_is_refused(start, store, tmp_path):
    tags = json.loads((Path(__file__).parents[1] / "fixtures" / "run-tags-1.json").read_text())
    with start() as run:
        assert tags.keys() <= stored(run).data.tags.keys()
        run.log_tags(tags)
    assert fetch_run(store, run.id, [], tmp_path) == run.id
    run.log_tags({"nsc.format": 2})
    with pytest.raises(NSCError, match="upgrade NSC"):
        fetch_run(store, run.id, [], tmp_path)


def test_a_server_that_is_down_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(NSCError, match=f"{uri} does not answer"), start_run(uri, "a", "b", {}):
            pass


def test_a_damaged_store_is_named_and_left_alone(tmp_path):
    (tmp_path / "mlflow.db").write_text("not a database, but somebody's file")
    with pytest.raises(NSCError, match=r"mlflow\.db.*not a database"):
        connect(find_store(tmp_path))
    assert (tmp_path / "mlflow.db").read_text().endswith("somebody's file")


def test_a_store_of_an_older_mlflow_leaves_the_results_and_names_the_upgrade(store, tmp_path):
    connect(store)
    shutil.copy(store.database, tmp_path)
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '4465047574b1'")
    np.savez(tmp_path / "states.npz", space=np.eye(3), plane=np.eye(3)[[0, 1, 1]])
    keys = [
        "states.path=states.npz",
        "resamples=0",
        "solver=tree",
        "tracking.uri=.",
        "output_dir=o",
    ]
    command = [sys.executable, "-m", "nsc.run", *keys]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and (tmp_path / "o" / "graph.tsv").is_file()
    assert f"`mlflow db upgrade sqlite:///{tmp_path}/mlflow.db`" in done.stderr.splitlines()[-1]


def test_a_store_that_fails_at_the_end_leaves_the_results_and_says_where(start, store, tmp_path):
    (tmp_path / "graph.tsv").write_text("parent\tchild\n")
    with pytest.raises(NSCError, match=f"kept in {tmp_path}"), start() as run:
        store.artifacts.mkdir(exist_ok=True)
        (store.artifacts / run.id).write_text("in the way")
        run.log_files([tmp_path / "graph.tsv"])
    assert stored(run).info.status == "FAILED"


def record_one(uri):
    with start_run(uri, "new", "one of four", {}) as run:
        return run.experiment_id


@pytest.mark.skipif(sys.platform != "linux", reason="forks, to import MLflow only once")
def test_four_processes_create_one_store_at_once(store, tmp_path):
    connect(store)
    with multiprocessing.get_context("fork").Pool(4) as pool:
        (experiment,) = set(pool.map(record_one, [str(tmp_path)] * 4, chunksize=1))
    runs = connect(find_store(tmp_path)).search_runs([experiment])
    assert [run.info.status for run in runs] == ["FINISHED"] * 4
