from pathlib import Path

import pytest

from nsc.cli.compose import compose


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora and benchmarks are not beside the checkout, in shared/data")
    return folder


@pytest.fixture(scope="session")
def config():
    return lambda name, *overrides: compose(name, list(overrides))
