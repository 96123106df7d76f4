"""Whole commands that are killed or crowded."""

import os
import signal
import subprocess
import sys
import time

import pytest
from mlflow import MlflowClient
from numpy.testing import assert_allclose

import nsc
from nsc.text.frames import load_reference

TERMS = [f"{a} {b}" for a in load_reference(None)[:12] for b in ("fruit", "tool", "cat", "box")]


@pytest.fixture
def start(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "terms.txt").write_text("\n".join(TERMS))
    common = [f"model.name='{tiny_model}'", "terms.file=terms.txt", "resamples=0", "solver=tree"]

    def started(folder):
        command = [sys.executable, "-m", "nsc.run", *common, "cache_dir=c", f"output_dir={folder}"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, **pipes)

    return started


@pytest.fixture(scope="module")
def unbroken(tiny_model, tmp_path_factory):
    cache = tmp_path_factory.mktemp("unbroken")
    return nsc.discover(TERMS, model=tiny_model, resamples=0, solver="tree", cache_dir=cache)


def entries(folder):
    return {path: path.stat().st_ino for path in folder.glob("c/v1/states/*/[!.]*")}


def stop_while_encoding(process, folder, number):
    known = len(entries(folder))
    while len(entries(folder)) == known:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    process.send_signal(number)
    return process.communicate()[1]


def statuses(folder):
    client = MlflowClient(f"sqlite:///{folder}/mlruns/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("nsc").experiment_id])
    return sorted(run.info.status for run in runs)


def test_a_stopped_run_resumes_to_the_same_result(start, unbroken, tmp_path):
    stop_while_encoding(start("out"), tmp_path, signal.SIGKILL)
    kept = entries(tmp_path)
    interrupted = start("out")
    assert "Traceback" not in stop_while_encoding(interrupted, tmp_path, signal.SIGINT)
    assert interrupted.returncode == 130
    assert not list(tmp_path.glob("out/*"))

    assert start("out").wait() == 0
    assert kept.items() <= entries(tmp_path).items()
    assert_allclose(nsc.load("out").scores, unbroken.scores, rtol=1e-3, atol=1e-6)
    assert statuses(tmp_path) == ["FINISHED", "KILLED", "KILLED"]


def test_two_runs_share_a_new_cache_and_store(start, unbroken, tmp_path):
    processes = [start(f"out{number}") for number in range(2)]
    for number, process in enumerate(processes):
        assert process.wait() == 0, process.stderr.read()
        assert_allclose(nsc.load(f"out{number}").scores, unbroken.scores, rtol=1e-3, atol=1e-6)
    assert statuses(tmp_path) == ["FINISHED"] * 2
