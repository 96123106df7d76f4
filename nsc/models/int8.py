"""Eight-bit matrix products, with care for outlier channels."""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

# AVX2 adds two products of an activation and a weight in 16 bits: 2 × 255 × 63 just fits.
_WEIGHT_LIMIT = 63
_ACTIVATION_LIMIT = 255
# How much of a channel's excess size moves from the activations to the weights.
_MIGRATION = 0.4


def quantize(network: nn.Module, calibrate: Callable[[], object]) -> None:
    """Swap each linear layer that `calibrate` runs for its eight-bit form."""
    moments: dict[str, tuple[Tensor, Tensor]] = {}

    def observe(name: str) -> Callable[[nn.Module, tuple[Tensor, ...]], None]:
        def hook(_: nn.Module, arguments: tuple[Tensor, ...]) -> None:
            spread, mean = torch.std_mean(arguments[0].flatten(end_dim=-2), dim=0)
            moments[name] = mean, spread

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
