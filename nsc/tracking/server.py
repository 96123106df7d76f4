"""MLflow's own server and UI over a store, on loopback."""

import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import requests

from nsc.errors import NSCError, require_integer
from nsc.files import write_text
from nsc.options.credentials import masked_message
from nsc.tracking.store import ENVIRONMENT, Store, connect

_HOST = "127.0.0.1"
_PORTS = range(5000, 5100)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: IO[bytes]

    def page(self, experiment: str) -> str:
        """The address of an experiment's table of runs, or of the front page if it has none."""
        reply = self._get(f"{self.url}/api/2.0/mlflow/experiments/get-by-name", experiment)
        if not reply.ok:
            return self.url
        return f"{self.url}/#/experiments/{reply.json()['experiment']['experiment_id']}/runs"

    def wait(self) -> None:
        if self.process.wait() != 0:
            raise self._failure()

    def wait_until_ready(self) -> None:
        while self.process.poll() is None:
            with suppress(requests.RequestException):
                self._get(f"{self.url}/health").raise_for_status()
                return
            time.sleep(0.25)
        raise self._failure()

    def _get(self, url: str, experiment: str | None = None) -> requests.Response:
        with requests.Session() as session:
            # A proxy in the environment cannot reach this machine's loopback.
            session.trust_env = False
            return session.get(url, params={"experiment_name": experiment}, timeout=60)

    def _failure(self) -> NSCError:
        self.log.seek(0)
        lines = self.log.read().decode(errors="replace").splitlines()
        errors = [line for line in lines if "Error" in line or "Exception" in line]
        reason = masked_message((errors or lines or ["it gave no reason"])[-1].strip())
        return NSCError(f"The MLflow server stopped: {reason}; check tracking.uri and port.")


@contextmanager
def serve(store: Store, port: int | None = None) -> Iterator[Server]:
    """Run the server until the block ends. It answers by the time the block starts."""
    port = _free_port(port)
    if store.database and not store.database.exists():
        logger.warning(
            "%s holds no runs yet; start from the folder where you ran NSC, or give tracking.uri.",
            store.database.parent,
        )
    if store.database:
        # This creates a new store, and mends the paths of one that has moved.
        connect(store)
    command = [sys.executable, "-m", "mlflow", "server", f"--host={_HOST}", f"--port={port}"]
    command += ["--workers=1", "--app-name=nsc"]
    if store.artifacts:
        command.append(f"--artifacts-destination={store.artifacts}")
    environment = {
        **ENVIRONMENT,
        # Its job runners are several processes of some hundred MB each, and NSC has no jobs.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        **os.environ,
        # Not an argument, because the list of processes would show a database's password.
        "MLFLOW_BACKEND_STORE_URI": store.uri,
    }
    with TemporaryFile() as log, _entry_point() as found_in:
        paths = [found_in, os.environ.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            server = Server(f"http://{_HOST}:{port}", process, log)
            server.wait_until_ready()
            yield server
        finally:
            process.terminate()
            process.wait()


@contextmanager
def _entry_point() -> Iterator[str]:
    """A folder that declares the app as an entry point, which an uninstalled checkout lacks."""
    with TemporaryDirectory() as folder:
        metadata = Path(folder, "nsc_ui-0.dist-info")
        write_text(metadata / "METADATA", "Name: nsc-ui\nVersion: 0\n")
        write_text(metadata / "entry_points.txt", "[mlflow.app]\nnsc = nsc.tracking.ui_app:app\n")
        yield folder


def _free_port(wanted: int | None) -> int:
    if wanted is not None:
        require_integer("port", wanted, least=0)
    reason = ""
    for port in _PORTS if wanted is None else [wanted]:
        try:
            with socket.create_server((_HOST, port)) as probe:
                return probe.getsockname()[1]
        except (OSError, OverflowError) as error:
            reason = os.strerror(error.errno or 0) if isinstance(error, OSError) else "too high"
    raise NSCError(f"Cannot serve on port {port}: {reason.lower()}; choose another with port=.")
