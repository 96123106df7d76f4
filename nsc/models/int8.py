"""`model.quantize=int8`: eight-bit linear layers, calibrated and then checked against float32."""

import logging
import platform
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from nsc.errors import NSCError
from nsc.models.states import ModelInfo
from nsc.models.tokens import TokenRow, Tokens
from nsc.text.passage import Passage

log = logging.getLogger(__name__)

LEAST_COSINE = 0.98

# Fixed sentences, so that a state never depends on the rest of a run.
_CALIBRATION = (
    "A hammer is a kind of [MASK].",
    "The old keeper climbed the stairs every evening, and lit the lamp before the boats came home.",
    "In cold, wet places they grow barley, rye and other [MASK].",
    '"Why didn\'t you tell me?" she asked, putting down her cup of tea.',
    "In 1887 the council voted to build a bridge (the town's third) across the river.",
    "an engine has many parts, such as the [MASK].",
    "Enzymes speed up chemical reactions; without them, most cells would die within minutes.",
    "wolves, foxes and similar [MASK]",
    "He had never been so happy, nor so afraid of what tomorrow might bring!",
    "Prices rose by 4% last year, according to a report from the central bank.",
    "of the garden, where the children were playing with a ball and",
    "Click the button to save your photos, then restart the computer.",
    "I like music, especially [MASK].",
    "Justice and freedom are ideas that people understand in different ways.",
)
_CHECK = (
    "A narrow path led down to the harbour, where two sailors were mending nets.",
    "Copper conducts electricity better than any other cheap [MASK].",
    "Her doctor said that the fever would pass in a day or two.",
)

# AVX2 adds two products of an activation and a weight in 16 bits: 2 × 255 × 63 just fits.
_WEIGHT_LIMIT = 63
_ACTIVATION_LIMIT = 255
# How much of a channel's excess size moves from the activations to the weights.
_MIGRATION = 0.4


def to_int8(
    network: nn.Module, tokens: Tokens, info: ModelInfo, forward: Callable[[list[TokenRow]], Tensor]
) -> None:
    """Quantize the layers that `forward` runs, in place. The output head stays in float32."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        raise NSCError("model.quantize=int8 needs an x86-64 processor; set model.quantize=null.")
    processor = torch.cpu.get_capabilities()
    # Wide float32 products are about as fast as eight-bit ones that take three instructions.
    if processor.get("avx512_f") and not processor.get("avx512_vnni"):
        log.warning(
            "model.quantize=int8 will hardly be faster on this processor, which has AVX-512 but "
            "no VNNI; model.quantize=null gives exact states in about the same time."
        )

    def read(sentences: Sequence[str]) -> Tensor:
        passages = [_passage(sentence, tokens.has_slots) for sentence in sentences]
        return forward(tokens.rows(passages)[0])

    exact = read(_CHECK)
    quantize(network, lambda: read(_CALIBRATION))
    cosine = float(torch.cosine_similarity(read(_CHECK), exact).mean())
    if not cosine >= LEAST_COSINE:
        raise NSCError(
            f"model.quantize=int8 changes the states of {info.name} too much (cosine {cosine:.3f} "
            f"to float32, below {LEAST_COSINE}); set model.quantize=null."
        )


def _passage(sentence: str, has_slots: bool) -> Passage:
    words = tuple(match.span() for match in re.finditer(r"\b[a-z]+\b", sentence))
    slots = tuple(match.span() for match in re.finditer(r"\[MASK\]", sentence))
    return Passage(sentence, words, slots if has_slots else ())


@torch.no_grad()
def quantize(network: nn.Module, calibrate: Callable[[], object]) -> None:
    """Swap each linear layer that `calibrate` runs for its eight-bit form."""
    moments: dict[str, tuple[Tensor, Tensor]] = {}

    def observe(name: str) -> Callable[[nn.Module, tuple[Tensor, ...]], None]:
        def hook(_: nn.Module, arguments: tuple[Tensor, ...]) -> None:
            inputs = arguments[0].flatten(end_dim=-2)
            # A pooler sees one state a pass, which has no spread.
            if len(inputs) > 1:
                moments[name] = inputs.mean(dim=0), inputs.std(dim=0)

        return hook

    with ExitStack() as hooks:
        for name, module in network.named_modules():
            if isinstance(module, nn.Linear | Conv1D):
                hooks.enter_context(module.register_forward_pre_hook(observe(name)))
        calibrate()
    for name, (mean, spread) in moments.items():
        layer = network.get_submodule(name)
        assert isinstance(layer, nn.Linear | Conv1D)
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        network.set_submodule(name, Int8Linear(weight, layer.bias, mean, spread))


class Int8Linear(nn.Module):
    """A linear layer with one scale for each output channel and one range for each token.

    A few input channels are far larger than the rest, and would take up the whole range. So each
    channel is first centred and scaled, and the weights and bias make up the difference. No range
    is shared between tokens, so a state does not depend on what else is in the batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, mean: Tensor, spread: Tensor) -> None:
        super().__init__()
        # A channel that was quiet in calibration may not stay so, and must not be amplified.
        spread = spread.clamp(min=max(float(spread.median()), 1e-8))
        columns = weight.square().mean(dim=0).sqrt().clamp(min=1e-8)
        smoothing = spread**_MIGRATION / columns ** (1 - _MIGRATION)
        self.gain, self.shift = 1 / smoothing, -mean / smoothing
        smoothed = weight * smoothing
        self.scales = smoothed.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_LIMIT
        rounded = smoothed.div_(self.scales[:, None]).round_()
        constant = weight @ mean if bias is None else weight @ mean + bias
        self.offsets = torch.stack([rounded.sum(dim=1) * self.scales, constant])
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8).contiguous(), None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        # T5 asks its layers for their weight's type.
        self.weight = None

    def forward(self, inputs: Tensor) -> Tensor:
        rows = torch.addcmul(self.shift, inputs.flatten(end_dim=-2), self.gain)
        low, high = rows.amin(dim=1, keepdim=True), rows.amax(dim=1, keepdim=True)
        step = (high - low).clamp(min=1e-12) / _ACTIVATION_LIMIT
        # The cast rounds down, so half a step is added first.
        levels = torch.addcmul(0.5 - low / step, rows, 1 / step, out=rows).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.scales, self.zero_points,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        products.mul_(step).addmm_(torch.cat([low, torch.ones_like(low)], dim=1), self.offsets)
        return products.unflatten(0, inputs.shape[:-1])
