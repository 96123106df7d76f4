"""Whole commands among a user's own files, and beside each other."""

import os
import resource
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import nsc
from nsc import run, sweep
from nsc.api import pipeline
from nsc.cli.launch import launch
from nsc.storage.run_folder import FILES
from nsc.tracking.store import connect, find_store

STATES = {"space": np.eye(3), "plane": np.eye(3)[:2], "line": np.eye(3)[:1].repeat(2, 0)}
QUICK = ["states.path=states.npz", "resamples=0", "solver=tree"]


@pytest.fixture(autouse=True)
def project(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", str(tmp_path_factory.getbasetemp() / "sweep-runs"))
    np.savez("states.npz", **STATES)


def start(*argv):
    launch(run.main, [*QUICK, *argv])


@pytest.fixture
def refusal(capsys, monkeypatch):
    """The one line with which a run is refused before any work."""

    def refused(*argv):
        capsys.readouterr()
        with monkeypatch.context() as patch, pytest.raises(SystemExit, match="1"):
            patch.setattr(pipeline, "run", lambda *_: pytest.fail("the work began"))
            start(*argv)
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return refused


def during_the_work(monkeypatch, action):
    work = pipeline.run
    monkeypatch.setattr(pipeline, "run", lambda *given: (action(), work(*given))[1])


def newest(count=1):
    client = connect(find_store())
    experiment = client.get_experiment_by_name("nsc").experiment_id
    return client, *client.search_runs([experiment], max_results=count)


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@contextmanager
def disk_full_at(size):
    """A limit on file size makes writes fail part-way, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", ["config.yaml", "metrics.json", "report.html"])
def test_a_users_file_is_not_replaced(refusal, name):
    Path(name).write_text("mine")
    before = contents(".")
    assert f"{name} is not part of an earlier result" in refusal("output_dir=.")
    assert contents(".") == before


def test_inputs_are_neither_deleted_nor_replaced(refusal):
    Path("parents.tsv").write_text("parent\tchild\nspace\tplane\n")
    for _ in range(2):
        start("gold.file=parents.tsv", "output_dir=.")
    assert Path("parents.tsv").read_text() == "parent\tchild\nspace\tplane\n"
    for key, name in (("states.path", "scores.npz"), ("gold.file", "graph.tsv")):
        assert f"{name} is an input" in refusal(f"{key}={name}", "output_dir=.")


def test_a_run_holds_its_folder_and_logs_only_its_own_files(monkeypatch, refusal):
    def meanwhile():
        Path("out/diary.txt").write_text("mine")
        assert "Another NSC command is using" in refusal("output_dir=out")

    during_the_work(monkeypatch, meanwhile)
    start("output_dir=out")
    client, stored = newest()
    assert {file.path for file in client.list_artifacts(stored.info.run_id)} == set(FILES)


def test_a_full_disk_leaves_the_older_result_whole():
    nsc.discover(STATES, resamples=0, solver="tree").save("out")
    before, newer = contents("out"), nsc.discover(STATES, resamples=0, solver="tree", aperture=3)
    with pytest.raises(nsc.NSCError, match=r"out/report\.html"), disk_full_at(100_000):
        newer.save("out")
    assert contents("out") == before


def test_results_of_other_commands_and_multiruns_do_not_mix(refusal):
    tuning = ["gold.list=['space>plane']", "n_trials=1", "output_dir=tuned"]
    launch(sweep.main, [*QUICK, *tuning])
    assert "results of nsc sweep" in refusal("output_dir=tuned")
    for _ in range(2):
        start("-m", "seed=0,1", "output_dir=many")
    assert "another multirun's jobs" in refusal("-m", "aperture=1,2", "output_dir=many")
    assert "a multirun's jobs" in refusal("output_dir=many")
    assert sorted(os.listdir("many")) == ["0-seed-0", "1-seed-1"]  # noqa: PTH208


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that even root cannot write to")
def test_an_unwritable_folder_is_noticed_before_the_work(refusal):
    assert "Cannot write to /proc/out" in refusal("output_dir=/proc/out")


def test_text_that_looks_like_an_interpolation_stays_text():
    term = "${oc.env:HOME}"
    np.savez("odd.npz", **STATES, **{term: np.eye(3)[1:]})
    nsc.discover([term, "space"], states="odd.npz", resamples=0, solver="tree").save("0")
    for number in range(2):
        launch(run.main, ["--config", str(number), f"output_dir={number + 1}"])
    assert nsc.load("2").terms == [term, "space"]
    assert term in newest()[1].data.params["terms.list"]


def gap(parent, child, times):
    return times * (parent.quota - child.quota)


def test_a_saved_config_repeats_its_run_or_says_why_not(refusal):
    nsc.discover(STATES, resamples=0, solver="tree").save("arrays")
    assert "arrays in memory" in refusal("--config", "arrays")
    options = {"states": "states.npz", "resamples": 0, "solver": "tree"}
    nsc.discover(list(STATES), heuristic=lambda a, b: gap(a, b, 2), **options).save("nameless")
    assert "cannot be run again" in refusal("--config", "nameless")
    first = nsc.discover(list(STATES), heuristic=partial(gap, times=2), **options)
    first.save("partial")
    start("--config", "partial", "output_dir=again")
    assert (nsc.load("again").scores == first.scores).all()


def test_a_config_nested_too_deeply_gets_one_line(refusal):
    Path("deep.yaml").write_text("examples: " + "[" * 5000 + "]" * 5000)
    assert "nested too deeply" in refusal("--config", "deep.yaml")


def test_a_full_store_is_named_with_its_cause(capsys):
    start()
    capsys.readouterr()
    with pytest.raises(SystemExit), disk_full_at(find_store().database.stat().st_size):
        start(f"gold.list={['space>plane'] * 400}", f"id_prefix={'x' * 6000}")
    (line,) = capsys.readouterr().err.splitlines()
    assert "disk" in line and "autoflush" not in line


def test_a_reader_that_leaves_does_not_fail_the_runs():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w", buffering=1) as pipe, redirect_stdout(pipe), redirect_stderr(pipe):
        start("-m", "gold.list=['space>plane']", "seed=0,1")
    _, *runs = newest(2)
    assert [(stored.info.status, "edge_f1" in stored.data.metrics) for stored in runs] == [
        ("FINISHED", True)
    ] * 2


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launcher_spreads_a_multirun_and_reports_its_bad_job(launcher):
    pytest.importorskip(f"hydra_plugins.hydra_{launcher.partition('_')[0]}_launcher")
    argv = ["-m", f"hydra/launcher={launcher}", *QUICK, "aperture=2,0", "output_dir=out"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-m", "nsc.run", *argv], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "1 of 2 jobs failed: aperture=0 (aperture=0 is not" in done.stderr.splitlines()[-1]
    assert nsc.load("out/0-aperture-2").aperture == 2
    assert {stored.info.run_name.split()[0]: stored.info.status for stored in newest(2)[1:]} == {
        "aperture=2": "FINISHED",
        "aperture=0": "FAILED",
    }
