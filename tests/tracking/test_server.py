import socket

import pytest
import requests

from nsc import ui
from nsc.cli.launch import launch
from nsc.errors import NSCError
from nsc.tracking.runs import start_run
from nsc.tracking.server import serve
from nsc.tracking.store import find_store


def test_the_ui_serves_the_store_and_takes_runs_until_it_stops(tmp_path, capsys):
    store = find_store(tmp_path / "mlruns")
    (tmp_path / "report.html").write_text("<p>fruit")
    with start_run(store.uri, "nsc", "local", {}) as local:
        local.log_files([tmp_path / "report.html"])
    with pytest.raises(NSCError, match="does not answer"), serve(store, port=0) as server:
        assert server.page("nsc") == f"{server.url}/#/experiments/{local.experiment_id}/runs"
        query = {"run_id": local.id, "path": "report.html"}
        assert requests.get(f"{server.url}/get-artifact", query, timeout=60).text == "<p>fruit"
        launch("ui", ui.main, [f"tracking.uri={server.url}"])
        assert f"open {server.url}" in capsys.readouterr().out
        with start_run(server.url, "nsc", "remote", {}) as remote:
            remote.log_metrics({"edge_f1": 0.5})
            server.process.terminate()
            server.process.wait()
    assert local.client.get_run(remote.id).data.metrics == {"edge_f1": 0.5}


def test_a_busy_port_is_named(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit):
        port = taken.getsockname()[1]
        launch("ui", ui.main, [f"port={port}", f"tracking.uri={tmp_path}"])
    assert f"port {port}: address already in use" in capsys.readouterr().err
