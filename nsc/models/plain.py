"""Any text model, through its own forward pass."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from nsc.models.batches import Batch, Reading
from nsc.models.taps import Taps


class PlainNetwork(nn.Module):
    def __init__(self, network: Any, taps: Taps) -> None:
        super().__init__()
        self.network, self.taps = network, taps

    def forward(self, batch: Batch, layers: Sequence[int], head: bool) -> Reading:
        lengths = torch.tensor(batch.lengths, device=batch.ids.device)
        # Padding on the right leaves every token the position that it has alone.
        real = torch.arange(max(batch.lengths), device=lengths.device) < lengths[:, None]
        padding = getattr(self.network.config, "pad_token_id", None) or 0
        ids = torch.full_like(real, padding, dtype=torch.long).masked_scatter(real, batch.ids)
        rows, columns = real.nonzero()[batch.targets].T
        inputs: dict[str, object] = {"input_ids": ids, "attention_mask": real.long()}
        if getattr(self.network.config, "use_cache", False):
            inputs["use_cache"] = False

        found: dict[str, Tensor] = {}

        def keep_slots(_: nn.Module, arguments: tuple[Tensor, ...]) -> Tensor:
            found["states"] = arguments[0][rows[batch.slots], columns[batch.slots]]
            return found["states"][None]

        def normalise(_: nn.Module, __: object, logits: Tensor) -> None:
            found["normaliser"] = logits[0].float().logsumexp(dim=-1)

        with ExitStack() as hooks:
            if head:
                output = self.network.get_output_embeddings()
                hooks.enter_context(output.register_forward_pre_hook(keep_slots))
                hooks.enter_context(output.register_forward_hook(normalise))
            hidden = self.taps.read(self.network, inputs, layers, head=head, shape=ids.shape)
        states = {layer: hidden[layer][rows, columns] for layer in layers}
        return Reading(states, found.get("states"), found.get("normaliser"))
