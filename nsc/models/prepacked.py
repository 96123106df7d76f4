"""Float32 products on weights that are laid out for the processor once, not at each call."""

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D


def prepack(network: nn.Module) -> None:
    """Swap each linear layer for oneDNN's, where this build of torch has it."""
    if torch.backends.mkldnn.is_available():
        for name, layer in list(network.named_modules()):
            if isinstance(layer, nn.Linear | Conv1D):
                network.set_submodule(name, PrepackedLinear(layer))


class PrepackedLinear(nn.Module):
    """It calls the operators that torch's own compiler uses for frozen weights on a CPU."""

    def __init__(self, layer: nn.Linear | Conv1D) -> None:
        super().__init__()
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous())
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")
