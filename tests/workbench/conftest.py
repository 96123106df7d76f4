import pytest

import nsc
from tests.models import tiny

OTHERS = ["fruit", "kind", "the", "stone", "rain"]


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    path = tmp_path_factory.mktemp("reference") / "nouns.txt"
    path.write_text("\n".join(OTHERS))
    return path


@pytest.fixture(scope="session")
def encoder_of(tmp_path_factory, reference):
    def make(model, tokenizer=None):
        contexts = nsc.Contexts(reference=reference)
        cache = tmp_path_factory.mktemp("cache")
        return nsc.Encoder(model, tokenizer=tokenizer, contexts=contexts, cache_dir=cache)

    return make


@pytest.fixture(scope="session")
def encoder(encoder_of):
    model = tiny.network("GPT2LMHeadModel", max_position_embeddings=256)
    return encoder_of(model, tiny.tokenizer(masked=False))


@pytest.fixture(scope="session")
def pet(encoder):
    return encoder.concept(["cat", "dog"], layers=range(4))
