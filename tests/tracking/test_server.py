import re
import shutil
import socket
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import requests

import nsc
from nsc import compare, run, ui
from nsc.__main__ import VERBS
from nsc.cli.launch import launch
from nsc.errors import NSCError
from nsc.options.credentials import KEPT, masked
from nsc.pages.review.session import Review
from nsc.tracking.reviews import record_review
from nsc.tracking.runs import start_run
from nsc.tracking.server import serve
from nsc.tracking.store import connect, find_store

PASSWORD, MARK = "Xk7secret", "zqmark"
TERMS = ["terms.list=[food,fig,nut]", "gold.list=['food>fig','food>nut']"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    store = find_store(tmp_path_factory.mktemp("served"))
    with serve(store, port=0) as server:
        yield store, server


@pytest.fixture
def private(served, tiny_model, tmp_path, monkeypatch):
    """Runs a command on a corpus that has a mark in every sentence, and with a password."""
    monkeypatch.chdir(tmp_path)
    ends = ["ate food such as fig", "had food such as nut", "saw a pear or other fruit"]
    Path("notes.txt").write_text("\n\n".join(f"{MARK}{a} {b}." for a in "abcdefghi" for b in ends))
    Path("nouns.txt").write_text("door\nriver\nidea\nsong\n")
    Path("tree.tsv").write_text("tree\tparent\tchild\na\tfood\tfig\na\tfood\tnut\n")
    uri = served[1].url.replace("://", f"://ann:{PASSWORD}@")

    def start(verb, *keys, corpus=True, folder=None):
        keys += ("corpus.path=notes.txt",) * corpus
        keys += ("contexts.reference=nouns.txt",) * (verb not in ("extend", "explore", "senses"))
        keys += (
            f"model.name='{tiny_model}'",
            f"tracking.uri={uri}",
            f"output_dir={folder or verb}",
        )
        launch(import_module(f"nsc.{verb}").main, keys)

    start.uri = uri
    return start


def holding(word, folder):
    """The names of the files that hold a word, also inside an archive."""

    def content(path):
        if not zipfile.is_zipfile(path):
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")

    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.name for path in files if word.encode() in content(path)}


def test_no_command_sends_a_password_or_the_corpus(private, served, monkeypatch, capsys):
    store, _ = served
    private("run", *TERMS, "resamples=0")
    private("extend", "taxonomy=tree.tsv", "terms.list=[pear]")
    private("sweep", *TERMS, "n_trials=2", "search.solver.steps=null")
    private("evaluate", "benchmark.path=tree.tsv", "baselines=[random]")
    private("profile", *TERMS, "untrained=false")
    private("explore", "serve=false", "k=3", "layer=1")
    private("senses", "term=food", "k=2")
    Path("train.txt").write_text("".join(f"{a}x>{b} {a}x\n" for a in "abcde" for b in "ab"))
    private("fit", "train=train.txt", corpus=False)
    Path("bare.csv").write_text(f"{MARK} a,{MARK} b\nc,d\n")
    with pytest.raises(SystemExit):
        private(
            "run", *TERMS, "corpus.path=bare.csv", "corpus.column=x", corpus=False, folder="bad"
        )

    client = connect(store)
    experiment = [client.get_experiment_by_name("nsc").experiment_id]
    finished = "tags.`nsc.command` = 'run' and status = 'FINISHED'"
    first = client.search_runs(experiment, finished)[0].info.run_id
    compare.start([first, "run", f"tracking.uri={private.uri}", "output_dir=compare"])
    assert "0 gained, 0 lost" in (said := capsys.readouterr()).out
    assert said.out.count(f"Recorded in MLflow at {masked(private.uri)}\n") == 9

    # From here on only the saved config names the server, and only the environment its password.
    monkeypatch.delenv(KEPT)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", private.uri)
    launch(run.main, ["--config", "run", "output_dir=again"])
    files = [Path("run/graph.tsv")]
    assert PASSWORD not in record_review(None, None, Review(nsc.load("run"), Path("run")), files)
    launch(ui.main, [])

    verbs = {stored.data.tags["nsc.command"] for stored in client.search_runs(experiment)}
    assert verbs >= set(VERBS) - {"ui", "cache"}
    assert PASSWORD not in f"{said} {capsys.readouterr()}"
    held = store.database.parent
    assert holding(PASSWORD, ".") == holding(PASSWORD, held) == holding(MARK, held) == set()
    assert holding(MARK, "run") == {"report.html", "result.json", "clouds.safetensors"}
    assert "report.html" in holding("The quotes are in the local report", held)

    private("run", *TERMS, "resamples=0", "tracking.upload_text=true")
    assert holding(MARK, held) == holding(MARK, "run")
    assert holding(PASSWORD, held) == set()


def test_the_ui_serves_the_stores_runs(served, tmp_path, capsys):
    store, server = served
    (tmp_path / "report.html").write_text("<p>fruit")
    with start_run(store.uri, "local", "local", {}) as local:
        local.log_files([tmp_path / "report.html"])
    assert server.page("local") == f"{server.url}/#/experiments/{local.experiment_id}/runs"
    query = {"run_id": local.id, "path": "report.html"}
    assert requests.get(f"{server.url}/get-artifact", query, timeout=60).text == "<p>fruit"
    launch(ui.main, [f"tracking.uri={server.url}"])
    assert f"open {server.url}" in capsys.readouterr().out


def test_the_link_to_an_experiment_leads_to_its_runs(served, browser):
    store, server = served
    with start_run(store.uri, "nsc", "in the table", {}) as local:
        page = browser.new_page()
    page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
    page.goto(f"{server.url}/#/experiments/{local.experiment_id}", wait_until="commit")
    page.wait_for_url(re.compile(r"/\d+/\w+"), timeout=120_000, wait_until="commit")
    assert "/runs?" in page.url
    page.close()


def test_runs_are_recorded_on_a_server_and_compared_from_it(served, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("states.npz", space=np.eye(3), plane=np.eye(3)[[0, 1, 1]])
    remote = [f"tracking.uri={served[1].url}", "tracking.experiment=remote"]
    quick = ["states.path=states.npz", "gold.list=['space>plane']", "resamples=0", "solver=tree"]
    launch(run.main, ["-m", *quick, "aperture=1,2", *remote])
    shutil.rmtree("outputs")
    client = connect(find_store(served[1].url))
    runs = client.search_runs([client.get_experiment_by_name("remote").experiment_id])
    assert [(r.info.status, r.data.metrics["edge_f1"]) for r in runs] == [("FINISHED", 1)] * 2
    compare.start([*(stored.info.run_name for stored in runs), *remote, "output_dir=both"])
    assert "aperture=2" in Path("both/compare.html").read_text()
    assert not Path("mlruns").exists()


def test_a_server_that_stops_is_named_and_keeps_what_it_had(served):
    store, server = served
    with (
        pytest.raises(NSCError, match="does not answer"),
        start_run(server.url, "nsc", "a", {}) as r,
    ):
        r.log_metrics({"edge_f1": 0.5})
        server.process.terminate()
        server.process.wait()
    assert connect(store).get_run(r.id).data.metrics == {"edge_f1": 0.5}


def test_a_busy_port_is_named(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit):
        port = taken.getsockname()[1]
        launch(ui.main, [f"port={port}", f"tracking.uri={tmp_path}"])
    assert f"port {port}: address already in use" in capsys.readouterr().err
