"""Changing a model's states while it runs, and reading what it then predicts."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nsc.models.loaded import evaluating
from nsc.models.network import Network
from nsc.models.states import Intervention, Positions
from nsc.models.tokens import Tokens
from nsc.text.passage import Passage

_PASSAGES_AT_ONCE = 64
_CACHES = ("cache", "past_key_values", "cache_params", "state")


@contextmanager
def intervene(
    network: Network, by_layer: Mapping[int, Intervention], positions: Positions
) -> Iterator[None]:
    """Intervene in every forward pass, at positions counted without the padding."""
    current = _Pass(network.trunk, positions)
    # Compiled code does not see hooks that were added after it was compiled.
    with torch.compiler.set_stance("force_eager"), ExitStack() as hooks:
        hooks.enter_context(
            network.trunk.register_forward_pre_hook(current.start, with_kwargs=True)
        )
        for layer, intervention in by_layer.items():
            arrays = [torch.tensor(array, dtype=torch.float32) for array in intervention]
            hooks.enter_context(network.hook(layer, partial(_edit, current, arrays)))
        yield


def leace(members: np.ndarray, others: np.ndarray) -> Intervention:
    """The least change after which no linear classifier tells the two sets of states apart."""
    from concept_erasure import LeaceEraser

    states = torch.tensor(np.vstack([members, others]), dtype=torch.float64)
    eraser = LeaceEraser.fit(states, (torch.arange(len(states)) < len(members)).double())
    read, write = eraser.proj_right.T.numpy(), eraser.proj_left.T.numpy()
    return Intervention(eraser.bias.numpy(), read, write, np.zeros(len(read)))


def slot_logs(
    network: Network, tokens: Tokens, passages: Sequence[Passage], words: Sequence[str]
) -> np.ndarray:
    """[passages, words]: the log-probability of each word's first token, in the first slot."""
    ids = [tokens.subwords(word)[0][0] for word in words]
    rows, _ = tokens.rows([Passage(one.text, (), one.slots) for one in passages])
    firsts = np.cumsum([0, *(len(one.slots) for one in passages[:-1])])
    places = {slot: (row.ids, at.start) for row in rows for slot, at in row.targets.items()}
    by_length: dict[int, list[int]] = {}
    for index, slot in enumerate(firsts):
        by_length.setdefault(len(places[slot][0]), []).append(index)
    states = torch.empty(len(passages), network.info.width)
    for indices in by_length.values():
        for batch in torch.tensor(indices).split(_PASSAGES_AT_ONCE):
            texts, at = zip(*(places[firsts[index]] for index in batch), strict=True)
            with evaluating(network.model):
                last = network.trunk(**network.inputs(torch.tensor(texts)))[0]
            states[batch] = last[range(len(batch)), at].float().cpu()
    parts = states.split(_PASSAGES_AT_ONCE)
    return (
        torch.cat([network.logits(p).float().log_softmax(-1)[:, ids] for p in parts]).cpu().numpy()
    )


class _Pass:
    """Where the tokens of the present pass stand. In generation it holds only the newest ones."""

    def __init__(self, trunk: nn.Module, positions: Positions) -> None:
        self._names = list(inspect.signature(trunk.forward).parameters)
        self._positions, self._past, self._length = positions, 0, 0
        self.given: dict[str, Any] = {}
        self.training = False

    def start(self, trunk: nn.Module, args: tuple, kwargs: dict[str, Any]) -> None:
        self.training = trunk.training
        given = dict(zip(self._names, args, strict=False)) | kwargs
        cache = next((given[name] for name in _CACHES if given.get(name) is not None), None)
        try:
            self._past = 0 if cache is None else int(cache.get_seq_length())
        except (AttributeError, ValueError):
            # A recurrent model's state does not count its tokens, and goes on one at a time.
            new = next(given[k] for k in ("input_ids", "inputs_embeds") if given.get(k) is not None)
            self._past = self._past + self._length if new.shape[1] == 1 else 0
        self.given = {k: given.get(k) for k in ("attention_mask", "position_ids", "inputs_embeds")}

    def chosen(self, states: Tensor) -> Tensor:
        """[batch or 1, tokens]"""
        self._length = length = states.shape[1]
        mask, ids = self.given.get("attention_mask"), self.given.get("position_ids")
        if isinstance(mask, Tensor) and mask.ndim == 2 and mask.shape[1] >= length:
            places = (mask.long().cumsum(dim=1) * mask.long() - 1)[:, -length:]
        elif isinstance(ids, Tensor) and ids.ndim == 2:
            # RoBERTa and its kin count from 2.
            places = ids if self._past else ids - ids.min()
        else:
            places = torch.arange(length)[None] + self._past
        wanted = self._positions
        if isinstance(wanted, slice):
            wanted = range(int(places.max()) + 1)[wanted]
        return torch.isin(places, torch.tensor(wanted, dtype=torch.long, device=places.device))


def _edit(current: _Pass, arrays: list[Tensor], states: Tensor) -> Tensor:
    arrays[:] = [array.to(states.device) for array in arrays]
    target, read, write, shift = arrays
    with torch.autocast(states.device.type, enabled=False):
        change = (target - states.float()) @ read @ write + shift
    chosen = current.chosen(states).to(states.device)[..., None]
    change = torch.where(chosen, change, 0).to(states.dtype)
    # In place, so that `output_hidden_states` shows it, unless the tensor is needed as it was.
    kept = states.requires_grad and (states.is_leaf or current.training)
    kept = kept or states is current.given.get("inputs_embeds")
    return states + change if kept else states.add_(change)
