"""BERT, RoBERTa, XLM-R and DistilBERT, with none of the work that no wanted state depends on.

Rows lie end to end, so there is no padding. The pass stops at the deepest layer asked for, and
that layer is worked out only at the targets.
"""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from nsc.models.batches import Batch, Reading

_BERT = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
_DISTILBERT = (
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
)
_ROBERTA_HEAD = ("lm_head.dense", "lm_head.layer_norm")
# Where each family keeps its layers, the parts of a layer, and the parts of its head.
_FAMILIES = {
    "bert": (
        "encoder.layer",
        _BERT,
        ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm"),
    ),
    "roberta": ("encoder.layer", _BERT, _ROBERTA_HEAD),
    "xlm-roberta": ("encoder.layer", _BERT, _ROBERTA_HEAD),
    "distilbert": ("transformer.layer", _DISTILBERT, ("vocab_transform", "vocab_layer_norm")),
}


def can_pack(config: Any) -> bool:
    """Whether a model is one of the families, in their usual form."""
    return (
        config.model_type in _FAMILIES
        and getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        and not getattr(config, "is_decoder", False)
        and not getattr(config, "auto_map", None)
    )


class PackedNetwork(nn.Module):
    def __init__(self, network: Any, has_head: bool) -> None:
        super().__init__()
        config, body = network.config, network.base_model
        stack, parts, head_parts = _FAMILIES[config.model_type]
        self.embeddings = body.embeddings
        self.first_position = config.pad_token_id + 1 if "roberta" in config.model_type else 0
        self.blocks = nn.ModuleList(
            Block(config.num_attention_heads, *attrgetter(*parts)(layer))
            for layer in attrgetter(stack)(body)
        )
        if has_head:
            dense, norm = attrgetter(*head_parts)(network)
            self.transform = nn.Sequential(dense, nn.GELU(), norm)
            self.output = network.get_output_embeddings()

    def forward(self, batch: Batch, layers: Sequence[int], head: bool) -> Reading:
        runs = [(len(list(rows)), length) for length, rows in groupby(batch.lengths)]
        positions = torch.cat([torch.arange(length).repeat(count) for count, length in runs])
        positions = positions.to(batch.ids.device) + self.first_position
        hidden = self.embeddings(input_ids=batch.ids[None], position_ids=positions[None])[0]
        deepest = len(self.blocks) if head else max(layers)
        states = {0: hidden[batch.targets]}
        for layer, block in enumerate(self.blocks[:deepest], start=1):
            if layer == deepest:
                states[layer] = block(hidden, runs, batch.targets)
            else:
                hidden = block(hidden, runs)
                states[layer] = hidden[batch.targets]
        wanted = {layer: states[layer] for layer in layers}
        if not head:
            return Reading(wanted)
        head_states = self.transform(states[deepest][batch.slots])
        return Reading(wanted, head_states, self.output(head_states).float().logsumexp(dim=-1))

    def logits(self, states: Tensor) -> Tensor:
        return self.output(self.transform(states))


class Block(nn.Module):
    """One layer, on [T, d] states. `runs` counts the consecutive rows of each length."""

    def __init__(self, heads: int, *parts: nn.Module) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mix, self.mix_norm = parts[:5]
        self.expand, self.contract, self.norm = parts[5:]

    def forward(
        self, hidden: Tensor, runs: Sequence[tuple[int, int]], targets: Tensor | None = None
    ) -> Tensor:
        keys, values = self.key(hidden), self.value(hidden)
        if targets is None:
            attended = self._attend(self.query(hidden), keys, values, runs)
        else:
            hidden = hidden[targets]
            queries = torch.zeros_like(keys)
            queries[targets] = self.query(hidden)
            attended = self._attend(queries, keys, values, runs)[targets]
        hidden = self.mix_norm(self.mix(attended).to(hidden.dtype).add_(hidden))
        inner = torch.ops.aten.gelu_(self.expand(hidden))
        return self.norm(self.contract(inner).to(hidden.dtype).add_(hidden))

    def _attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, runs: Sequence[tuple[int, int]]
    ) -> Tensor:
        attended = []
        start = 0
        for count, length in runs:
            stop = start + count * length
            query, key, value = (
                part[start:stop].view(count, length, self.heads, -1).transpose(1, 2)
                for part in (queries, keys, values)
            )
            heads = functional.scaled_dot_product_attention(query, key, value)
            attended.append(heads.transpose(1, 2).reshape(stop - start, -1))
            start = stop
        return torch.cat(attended)
