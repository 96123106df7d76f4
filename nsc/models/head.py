"""A language model's output head, as one row and one bias for each word of the vocabulary.

Families keep these in many places, and some rescale the result. So they are found by tracing
the head's matrix products, and then checked against the model's own logits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_PRODUCTS = ("linear", "matmul", "__matmul__")
# A vocabulary's logits for this many states stay well below a large layer's size.
_STATES_AT_ONCE = 128


@dataclass(frozen=True)
class OutputHead:
    """Before any cap, a word's logit is `head_state @ row + bias`."""

    logits: Callable[[Tensor], Tensor]  # from last-layer states [n, d] to [n, V]
    weights: Sequence[Tensor]  # [V, h] each; an adapter on the head adds a second
    scales: Sequence[float]
    biases: Tensor  # [V]

    def rows(self, ids: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The words' rows [k, h] and biases [k], in float32."""
        chosen = torch.as_tensor(ids, dtype=torch.long)
        parts = zip(self.weights, self.scales, strict=True)
        rows = [weight[chosen].float().cpu() * scale for weight, scale in parts]
        return torch.cat(rows, dim=1).numpy(), self.biases[chosen].numpy()

    def read(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """For last-layer states: the head's own states [n, h], and the log-normalisers [n]."""
        if not len(states):
            width = sum(weight.shape[1] for weight in self.weights)
            return torch.zeros(0, width), torch.zeros(0)
        inputs, normalisers = [], []
        for part in states.split(_STATES_AT_ONCE):
            with _ProductRecorder(len(self.biases)) as watch:
                logits = self.logits(part)
            inputs.append(torch.cat(watch.inputs, dim=1).float().cpu())
            normalisers.append(logits.float().logsumexp(dim=-1).cpu())
        return torch.cat(inputs), torch.cat(normalisers)


def find_head(
    logits: Callable[[Tensor], Tensor], states: Tensor, expected: Tensor, cap: float | None
) -> OutputHead | None:
    """The head, if rows and biases give the logits that the model itself gave for the states."""

    def uncapped(values: Tensor) -> Tensor:
        values = values.cpu().double()
        return cap * (values / cap).atanh() if cap else values

    size = expected.shape[-1]
    with _ProductRecorder(size, silence=True) as silent:
        biases = uncapped(logits(states[:1]))[0]
    with _ProductRecorder(size) as watch:
        wanted = uncapped(logits(states)) - biases
    if not watch.results:
        return None
    pairs = zip(watch.results, silent.results, strict=True)
    products = torch.stack([full.cpu().double() - empty.cpu() for full, empty in pairs], dim=-1)
    # Near the cap, a logit no longer tells what went in.
    usable = (wanted + biases).abs() < (cap or 1e6)
    scales = torch.linalg.lstsq(products[usable], wanted[usable][:, None]).solution[:, 0]
    head = OutputHead(logits, watch.weights, scales.tolist(), biases.float())

    ids = list(range(0, size, max(1, size // 512)))
    rows, offsets = map(torch.from_numpy, head.rows(ids))
    ours, theirs = head.read(states)[0] @ rows.T + offsets, expected[:, ids].float().cpu()
    ours = cap * (ours / cap).tanh() if cap else ours
    tolerance = max(1e-3, 8 * torch.finfo(watch.results[0].dtype).eps)
    largest = float(theirs[theirs.abs() < 1e6].abs().max())
    return head if torch.allclose(ours, theirs, rtol=1e-6, atol=tolerance * largest) else None


class _ProductRecorder(TorchFunctionMode):
    """Records each product that is as wide as the vocabulary. `silence` zeroes its input."""

    def __init__(self, size: int, *, silence: bool = False) -> None:
        super().__init__()
        self._size, self._silence = size, silence
        self.inputs: list[Tensor] = []
        self.weights: list[Tensor] = []
        self.results: list[Tensor] = []

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if name not in _PRODUCTS or len(args) < 2 or args[1].ndim != 2:
            return function(*args, **kwargs)
        inputs, weight = args[0], args[1] if name == "linear" else args[1].T
        if weight.shape != (self._size, inputs.shape[-1]):
            return function(*args, **kwargs)
        result = function(inputs * 0 if self._silence else inputs, *args[1:], **kwargs)
        self.inputs.append(inputs.flatten(end_dim=-2))
        self.weights.append(weight.detach())
        self.results.append(result.flatten(end_dim=-2))
        # A head may go on to change its product in place.
        return result.clone()
