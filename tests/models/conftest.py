import re

import pytest
import torch
import transformers

from nsc.models.download import locate
from nsc.options.model import Model
from nsc.text.passage import Passage


@pytest.fixture(scope="session")
def passage():
    """A passage from text whose terms stand in {braces} and whose slots are written {}."""

    def make(marked):
        text, spans, slots = "", [], []
        for number, part in enumerate(re.split(r"[{}]", marked)):
            if number % 2:
                (spans if part else slots).append((len(text), len(text) + len(part or "[MASK]")))
                part = part or "[MASK]"
            text += part
        return Passage(text, tuple(spans), tuple(slots))

    return make


@pytest.fixture(scope="session")
def encode(passage):
    """The states of some marked sentences, as one group."""

    def run(encoder, *marked, layers=(-1,), head=False):
        found = []
        group = [passage(text) for text in marked]
        encoder.encode([group], lambda _, states: found.append(states), layers=layers, head=head)
        return found[0]

    return run


@pytest.fixture(scope="session")
def small_bert(tmp_path_factory):
    """A folder as save_pretrained leaves it: BERT's tokenizer, three thin layers, 32 positions."""
    folder = tmp_path_factory.mktemp("small-bert")
    config = transformers.BertConfig(
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=3,
        num_attention_heads=2,
        max_position_embeddings=32,
        initializer_range=0.2,
    )
    torch.manual_seed(1)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(locate(Model())).save_pretrained(folder)
    return folder
