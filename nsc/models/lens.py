"""The logit lens: reading a layer's directions as words of the model's vocabulary."""

import copy
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from nsc.errors import NSCError
from nsc.models.download import revision_of
from nsc.models.loading import open_network
from nsc.models.network import Network
from nsc.models.tokens import Tokens
from nsc.options.model import Model

_DIRECTIONS_AT_ONCE = 128


def words_along(
    model: Model, layer: int, origin: np.ndarray, steps: np.ndarray, count: int, *, signed: bool
) -> list[str]:
    """The words that steps [k, d] from a state favour most, or unless `signed` move most.

    The last layer is read by the output head. Any other has no head of its own, and is compared
    with the words' input embeddings, which the residual stream carries upward.
    """
    network, words = _vocabulary(model)
    if network.info.width != len(origin) or layer > network.info.depth:
        raise NSCError(f"This conceptor was not made with {network.info.name}; give its own model.")
    ids = torch.tensor(list(words.values()))
    start, moves = (torch.tensor(array, dtype=torch.float32) for array in (origin, steps))
    by_head = layer == network.info.depth and network.head is not None
    rows = None if by_head else _embeddings(network, ids)
    total = torch.zeros(len(ids))
    for part in moves.split(_DIRECTIONS_AT_ONCE):
        gains = _gains(network, start, part, ids) if rows is None else part @ rows.T
        total += (gains if signed else gains.square()).sum(dim=0)
    spelt = list(words)
    return [spelt[place] for place in total.argsort(descending=True, stable=True)[:count]]


def own_tokens(network: Network) -> Tokens:
    """`Tokens` on a copy of the tokenizer, since it changes the tokenizer's settings."""
    limit = min(network.tokenizer.model_max_length, 512)
    start = getattr(network.trunk.config, "bos_token_id", None)
    return Tokens(copy.deepcopy(network.tokenizer), network.info, "mean", limit, start)


def _gains(network: Network, start: Tensor, moves: Tensor, ids: Tensor) -> Tensor:
    logits = network.logits(torch.vstack([start, start + moves])).float().cpu()[:, ids]
    gains = logits[1:] - logits[:1]
    return gains - gains.mean(dim=1, keepdim=True)


def _embeddings(network: Network, ids: Tensor) -> Tensor:
    """[V, d]: centred and of unit length, or the rarest words would always lead."""
    table = network.model.get_input_embeddings()
    with torch.no_grad():
        rows = table(ids.to("cpu" if table.weight.is_meta else table.weight.device)).float().cpu()
    if rows.shape[1] != network.info.width:
        raise NSCError(
            f"{network.info.name} has embeddings of another width than its layers, "
            "so only its last layer can be read in words, and only with an output head."
        )
    return torch.nn.functional.normalize(rows - rows.mean(dim=0), dim=1)


def _vocabulary(model: Model) -> tuple[Network, dict[str, int]]:
    if model.loaded is None:
        return _named(model, revision_of(model))
    network = open_network(model)
    size = len(network.tokenizer)
    return network, model.loaded.memoized("words", size, lambda: _words(network))


@lru_cache(maxsize=1)
def _named(model: Model, _revision: str) -> tuple[Network, dict[str, int]]:
    network = open_network(model)
    return network, _words(network)


def _words(network: Network) -> dict[str, int]:
    if not (words := own_tokens(network).whole_words()):
        raise NSCError(f"{network.info.name} has no whole words in its vocabulary to read with.")
    return words
