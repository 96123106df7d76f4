import threading
from contextlib import contextmanager

import pytest

from nsc import explore
from nsc.cli.launch import launch
from nsc.pages.explorer.index import read_index
from nsc.pages.explorer.routes import explorer_app
from nsc.pages.server import address, listen, quiet_server


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("explorer")


@pytest.fixture(scope="session")
def run_explore(workspace):
    """Run the command in this process, on one cache and store, and open what it wrote."""

    def run(name, *overrides):
        places = [
            f"cache_dir={workspace / 'cache'}",
            f"tracking.uri=sqlite:///{workspace / 'mlflow.db'}",
            f"output_dir={workspace / name}",
        ]
        launch(explore.main, ["serve=false", *places, *overrides])
        return read_index(workspace / name)

    return run


@pytest.fixture(scope="session")
def sample_index(run_explore):
    """The built-in text under the default model."""
    return run_explore("sample", "layer=[3,6,9]", "k=20")


@pytest.fixture(scope="session")
def serve():
    @contextmanager
    def serving(index):
        server = quiet_server(explorer_app(index))
        with listen(0) as listener:
            url = address(listener)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield url
            finally:
                server.should_exit = True
                thread.join()

    return serving
