import re
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
import requests

from nsc import compare, run, ui
from nsc.cli.launch import launch
from nsc.errors import NSCError
from nsc.tracking.runs import start_run
from nsc.tracking.server import serve
from nsc.tracking.store import connect, find_store


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    store = find_store(tmp_path_factory.mktemp("served"))
    with serve(store, port=0) as server:
        yield store, server


def test_the_ui_serves_the_stores_runs(served, tmp_path, capsys):
    store, server = served
    (tmp_path / "report.html").write_text("<p>fruit")
    with start_run(store.uri, "nsc", "local", {}) as local:
        local.log_files([tmp_path / "report.html"])
    assert server.page("nsc") == f"{server.url}/#/experiments/{local.experiment_id}/runs"
    query = {"run_id": local.id, "path": "report.html"}
    assert requests.get(f"{server.url}/get-artifact", query, timeout=60).text == "<p>fruit"
    launch("ui", ui.main, [f"tracking.uri={server.url}"])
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
    launch("config", run.main, ["-m", *quick, "aperture=1,2", *remote])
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
        launch("ui", ui.main, [f"port={port}", f"tracking.uri={tmp_path}"])
    assert f"port {port}: address already in use" in capsys.readouterr().err
