"""Any text model, through its own forward pass."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nsc.models.batches import Batch, Reading
from nsc.models.borrowing import borrowed
from nsc.models.network import Network, body_of, device_of
from nsc.models.taps import OUTPUT, Taps

MASKABLE = (
    "gemma", "gemma2", "gemma3_text", "gpt2", "gpt_neox", "llama", "mistral", "modernbert",
    "olmo2", "phi3", "qwen2", "qwen3", "smollm3",
)  # fmt: skip
"""Families whose tokens meet only in attention, under the mask and positions that they are given.

So their rows can lie end to end. A test holds each to its plain pass.
"""


def longest_masked_row(network: Network) -> int:
    """The longest row that a mask of NSC's can serve: it knows of no sliding window."""
    config = network.trunk.config
    if (
        config.model_type not in MASKABLE
        or config._attn_implementation not in ("sdpa", "eager")
        or not type(network.trunk).__module__.startswith("transformers.")
        # A user's hook may take a token's place in the batch for its position.
        or not network.info.cacheable
    ):
        return 0
    return getattr(config, "sliding_window", None) or config.max_position_embeddings


class PlainNetwork(nn.Module):
    def __init__(self, network: Network, module: str | None) -> None:
        super().__init__()
        self._network, model = network, network.model
        self.model = body_of(model) if model.config.is_encoder_decoder else model
        self.taps = Taps(
            self.model, network.trunk, network.blocks, network.info, module, ends_on_output=True
        )

    def forward(self, batch: Batch, layers: Sequence[int], head: bool) -> Reading:
        network = self._network
        if batch.layout is None:
            lengths = torch.tensor(batch.lengths, device=batch.ids.device)
            # Padding on the right leaves every token the position that it has alone.
            real = torch.arange(max(batch.lengths), device=lengths.device) < lengths[:, None]
            rows, columns = real.nonzero()[batch.targets].T
            inputs = network.padded(batch.ids, real)
        else:
            rows, columns = torch.zeros_like(batch.targets), batch.targets
            mask = self._mask(*batch.layout[1:].to(device_of(self.model)))
            inputs = network.inputs(
                batch.ids[None], attention_mask=mask, position_ids=batch.layout[:1]
            )
        shape = inputs["input_ids"].shape
        wanted = [*layers, OUTPUT] if head else layers
        with borrowed(self.model):
            states = self.taps.read(inputs, wanted, lambda s: s[rows, columns], shape=shape)
            if not head:
                return Reading(states)
            assert network.head
            # Rows that share a token share the head's reading of it.
            places, spread = batch.targets[batch.slots].cpu().unique(return_inverse=True)
            chosen = torch.zeros_like(places).scatter_(0, spread, batch.slots.cpu())
            head_states, normalisers = network.head.read(states.pop(OUTPUT)[chosen])
        return Reading(states, head_states[spread], normalisers[spread])

    def _mask(self, first: Tensor, stop: Tensor) -> Tensor:
        """[1, 1, T, T], to be added to the attention scores."""
        readers = torch.arange(len(first), device=first.device)[:, None]
        dtype = self._network.trunk.dtype
        hidden = (readers < first) | (readers >= stop)
        return (hidden.to(dtype) * torch.finfo(dtype).min)[None, None]
