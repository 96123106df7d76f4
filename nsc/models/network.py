"""A loaded text model, with its layers and head found by running it once, not by their names."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from unittest import mock

import torch
import transformers
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from nsc.errors import NSCError
from nsc.models.head import OutputHead, find_head
from nsc.models.hooks import Edit, before_block, stack_of
from nsc.models.loaded import evaluating
from nsc.models.states import ModelInfo, resolve_layer

_PROBE_TOKENS = 6


class Network:
    """A transformers model and its tokenizer. `open_network` makes one.

    Attributes:
        model: the model itself, with its output head if it has one.
        trunk: the part that turns tokens into last-layer states, after any final norm.
        blocks: `blocks[k]` takes in layer k. It is empty if the layers form no plain stack.
        head: the output head's rows, or None.
    """

    def __init__(self, model: Any, tokenizer: Any, shape: ModelInfo) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.head: OutputHead | None = None
        self.blocks: list[nn.Module] = []
        predicts = not model.config.is_encoder_decoder and model.get_output_embeddings() is not None
        ids, other = self._probes()
        self._token = ids[:, :1]
        with evaluating(model):
            output = self._trace(model if predicts else body_of(model), ids, shape)
            states, changed = (self.trunk(**self.inputs(row))[0][0] for row in (ids, other))
            if predicts and self.trunk is model:
                self.blocks = []
            elif predicts:
                self.head = find_head(self._logits, states, output[0][0], shape.logit_cap)
        slot = "next" if self._reads_left_to_right(states, changed) else "mask"
        self.info = replace(shape, slot=slot, has_head=self.head is not None)

    def hook(self, layer: int, edit: Edit) -> RemovableHandle:
        """Pass a layer's states [batch, tokens, width] through `edit` in every forward pass.

        Layer 0 is the embeddings. What `edit` returns replaces the states, unless it is None.
        The handle removes the hook, also as a context manager.
        """
        layer = resolve_layer(self.info, layer)
        if not self.blocks:
            raise NSCError(
                f"The layers of {self.info.name} do not hand one state a token to one another, "
                "so they cannot be changed; choose another model."
            )
        if layer < self.info.depth:
            return before_block(self.blocks[layer], edit)

        def after(_: nn.Module, __: object, output: Any) -> Any:
            edited = edit(output[0])
            return None if edited is None else _with_first(output, edited)

        return self.trunk.register_forward_hook(after)

    def logits(self, states: Tensor) -> Tensor:
        """From last-layer states [..., width] to the model's own logits [..., vocabulary]."""
        if self.head is None:
            raise NSCError(
                f"{self.info.name} has no output head to read words with; "
                "choose a masked or causal language model."
            )
        flat = states.reshape(-1, states.shape[-1]).to(self._output[0].dtype)
        with evaluating(self.model):
            return self._logits(flat).reshape(*states.shape[:-1], -1)

    def inputs(self, ids: Tensor, **more: Tensor) -> dict[str, Any]:
        """The arguments of a pass, on the model's device."""
        device = device_of(self.model)
        tensors = {"input_ids": ids, "attention_mask": torch.ones_like(ids)} | more
        inputs: dict[str, Any] = {name: value.to(device) for name, value in tensors.items()}
        caches = getattr(self.model.config.get_text_config(), "use_cache", False)
        return inputs | ({"use_cache": False} if caches else {})

    def feels_padding(self, padding: int) -> bool:
        """Whether padding reaches the states despite the mask, as through a convolution."""
        ids = self._probes()[0]
        longer = nn.functional.pad(ids, (0, _PROBE_TOKENS), value=padding)
        real = (torch.arange(2 * _PROBE_TOKENS)[None] < _PROBE_TOKENS).long()
        with evaluating(self.model):
            alone = self.trunk(**self.inputs(ids))[0]
            padded = self.trunk(**self.inputs(longer, attention_mask=real))[0][:, :_PROBE_TOKENS]
        tolerance = max(1e-4, 2 * torch.finfo(self.trunk.dtype).eps)
        return bool((alone - padded).abs().max() > tolerance * alone.abs().max())

    def _logits(self, states: Tensor) -> Tensor:
        """The model's own pass, with the trunk skipped and the states in place of its output."""
        last = self._output[0]
        output = _with_first(self._output, states[None].to(device_of(self.trunk, last=True)))
        skipped = _with_first(self._output, last[:, :1].to(output[0].device))
        with (
            mock.patch.object(self.trunk, "forward", lambda *_, **__: skipped),
            # Last of the hooks, so that no other changes the states a second time.
            self.trunk.register_forward_hook(lambda *_: output),
        ):
            return self.model(**self.inputs(self._token), return_dict=True)[0][0]

    def _probes(self) -> tuple[Tensor, Tensor]:
        """Two rows of ordinary tokens that differ in their second halves."""
        size = min(len(self.tokenizer), self.model.config.get_text_config().vocab_size)
        special = set(self.tokenizer.all_special_ids)
        ordinary = [token for token in range(size // 8, size // 8 + 256) if token not in special]
        pool = torch.tensor([token for token in ordinary if token < size])
        ids = pool[torch.arange(2 * _PROBE_TOKENS) % len(pool)]
        half = _PROBE_TOKENS // 2
        return ids[None, :_PROBE_TOKENS], torch.cat([ids[:half], ids[-half:]])[None]

    def _trace(self, runner: Any, ids: Tensor, shape: ModelInfo) -> Any:
        """Run once, and find the trunk, which is the first whole model to finish."""
        finished: list[tuple[Any, Any]] = []
        taken: dict[nn.Module, Tensor] = {}

        def keep(block: nn.Module) -> Callable[[Tensor], None]:
            return lambda states: taken.update({block: states.clone()})

        with ExitStack() as hooks:
            for module in runner.modules():
                if isinstance(module, transformers.PreTrainedModel):
                    hooks.enter_context(
                        module.register_forward_hook(lambda m, _, out: finished.append((m, out)))
                    )
                elif isinstance(module, nn.ModuleList) and len(module) == shape.depth:
                    for block in module.children():
                        hooks.enter_context(before_block(block, keep(block)))
            output = runner(**self.inputs(ids), output_hidden_states=True, return_dict=True)
        self.trunk, self._output = finished[0] if finished else (runner, output)
        self.blocks = stack_of(self.trunk, shape.depth)
        entering = [taken.get(block) for block in self.blocks]
        reported = getattr(output, "hidden_states", None)
        # Some models leave the embeddings out of their hidden states, and so miscount the layers.
        if not all(
            states is not None
            and states.shape == (*ids.shape, shape.width)
            and (not layer or not reported or any(_same(states, other) for other in reported))
            for layer, states in enumerate(entering)
        ):
            self.blocks = []
        return output

    def _reads_left_to_right(self, states: Tensor, changed: Tensor) -> bool:
        early, late = (float(half.abs().max()) for half in (states - changed).chunk(2))
        # Experts that take other shares of the tokens round differently.
        masks = any(getattr(module, "is_causal", None) is True for module in self.trunk.modules())
        return early == 0 or (masks and early < 0.05 * late)


def body_of(model: Any) -> Any:
    """The model without its head, or without its decoder."""
    return model.get_encoder() if model.config.is_encoder_decoder else model.base_model


def device_of(network: nn.Module, *, last: bool = False) -> torch.device:
    """Where a network's first or last weights lie. Offloaded ones lie nowhere."""
    weights = reversed(list(network.parameters())) if last else network.parameters()
    return next((weight.device for weight in weights if not weight.is_meta), torch.device("cpu"))


def _same(first: Tensor, second: object) -> bool:
    return isinstance(second, Tensor) and torch.equal(first.float().cpu(), second.float().cpu())


def _with_first(output: Any, first: Tensor) -> Any:
    if isinstance(output, Mapping):
        return type(output)(**{**output, next(iter(output)): first})
    return (first, *output[1:])
