import shutil
import signal
import string
from pathlib import Path

import pytest

from nsc.cli.compose import compose


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """No test may write to the developer's own store, and a background shell ignores Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora and benchmarks are not beside the checkout, in shared/data")
    return folder


@pytest.fixture(scope="session")
def config():
    return lambda name, *overrides: compose(name, list(overrides))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """An untrained BERT of two layers, which reads letter by letter."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation]
    pieces += [f"##{letter}" for letter in letters]
    folder = tmp_path_factory.mktemp("tiny-bert")
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.5,
    )
    BertForMaskedLM(config).save_pretrained(folder)
    return folder
