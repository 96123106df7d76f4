"""One unit vector for a whole text, from a small sentence-embedding model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from nsc.errors import require_integer
from nsc.models.download import locate
from nsc.models.hub import describe
from nsc.models.states import ModelInfo
from nsc.options.model import Model

SENTENCE_MODEL = Model("sentence-transformers/all-MiniLM-L6-v2")
MAX_TOKENS = 64
_BATCH_TOKENS = 1024


def sentence_model() -> ModelInfo:
    """The model's name, revision and width. This loads no torch."""
    return describe(SENTENCE_MODEL)


def encode_sentences(texts: Sequence[str], info: ModelInfo, max_tokens: int) -> np.ndarray:
    """[n, d]: the mean last state of each text's tokens, special ones too, at unit length.

    A longer text is cut to `max_tokens`, of which two are special. `info` is from
    `sentence_model`, so that another machine reads with the same commit.
    """
    import torch

    from nsc.models.batches import batches
    from nsc.models.tokens import Row

    require_integer("max_tokens", max_tokens, least=3)
    tokenizer, network = _load(info.revision)
    sums = torch.zeros(len(texts), info.width)
    if texts:
        limit = min(max_tokens, tokenizer.model_max_length)
        encoded = tokenizer(list(texts), truncation=True, max_length=limit)["input_ids"]
        rows = [Row(ids, {number: range(len(ids))}) for number, ids in enumerate(encoded)]
        with torch.no_grad():
            for batch in batches(rows, len(rows), _BATCH_TOKENS):
                states = network(batch, [info.depth], False).states[info.depth]
                sums.index_add_(0, batch.owners, states)
    return torch.nn.functional.normalize(sums).numpy()


@lru_cache(maxsize=1)
def _load(revision: str) -> tuple[Any, Any]:
    import transformers

    from nsc.models.loading import load_config, load_part, load_weights
    from nsc.models.packed import PackedNetwork
    from nsc.models.prepacked import prepack

    model = replace(SENTENCE_MODEL, revision=revision)
    folder = locate(model)
    loaded = load_weights(transformers.AutoModel, model, folder, load_config(model, folder))
    network = PackedNetwork(loaded, has_head=False)
    prepack(network.blocks)
    return load_part(transformers.AutoTokenizer, model, folder), network
