import os

import pytest

from nsc.errors import NSCError
from nsc.tracking import recorder
from nsc.tracking.recorder import record, standing_by
from nsc.tracking.store import connect, find_store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return find_store(tmp_path_factory.mktemp("store"))


@pytest.fixture
def graph(tmp_path):
    (tmp_path / "graph.tsv").write_text("parent\tchild\n")
    return tmp_path / "graph.tsv"


def stored(store, experiment):
    client = connect(store)
    (run,) = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    return run


def test_a_recorder_writes_the_whole_run(store, graph):
    connect(store)
    config = {"terms": {"list": ["été"] * 20_000}, "layer": None}
    with standing_by(), record(store.uri, "whole", "a run", config, command="run") as log:
        assert not hasattr(log, "client")
        log.log_figures({"edge_f1": 0.5})
        log.log_files([graph])
    run = stored(store, "whole")
    assert (run.info.status, run.info.run_name) == ("FINISHED", "a run")
    assert run.data.metrics == {"1. edge_f1": 0.5, "edge_f1": 0.5}
    assert run.data.params["layer"] == "null"
    assert run.data.params["terms.list"].startswith("['été', ")
    assert [file.name for file in (store.artifacts / run.info.run_id).rglob("*.*")] == [graph.name]


def test_the_commands_error_fails_the_recorders_run(store):
    with pytest.raises(KeyError), standing_by(), record(store.uri, "bad", "a", {}, command="run"):
        raise KeyError("apple")
    run = stored(store, "bad")
    assert (run.info.status, run.data.tags["nsc.error"]) == ("FAILED", "'apple'")


@pytest.mark.parametrize("cause", ["not a database", "process died"])
def test_a_recorders_failure_comes_after_the_work_and_says_where_that_is(tmp_path, graph, cause):
    (tmp_path / "mlflow.db").write_text("not a database, but somebody's file")
    with pytest.raises(NSCError, match=f"{cause}.*kept in {tmp_path}$"), standing_by():
        if cause == "process died":
            recorder._waiting[os.getpid()].kill()
        with record(str(tmp_path), "nsc", "a", {}, command="run") as log:
            log.log_files([graph])
    assert (tmp_path / "mlflow.db").read_text().endswith("somebody's file")


def test_a_recorder_that_no_run_takes_is_ended():
    with standing_by():
        process = recorder._waiting[os.getpid()]
    assert process.returncode is not None
