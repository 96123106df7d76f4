"""Reading states out of a network's own forward pass, and stopping it once they are read."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from difflib import get_close_matches
from typing import Any

from torch import Tensor, nn

from nsc.errors import NSCError
from nsc.models.states import ModelInfo


class _Enough(Exception):
    """Raised from a hook to skip the rest of a forward pass."""


class Taps:
    """The layers of a network, or the one submodule that the user named in their place."""

    def __init__(self, network: Any, info: ModelInfo, module: str | None) -> None:
        self._info, self._name = info, module
        self._module = None if module is None else _submodule(network, info, module)
        # Where layers hand (batch, token, width) to one another, a layer's state is the next
        # layer's input, so the pass can stop there.
        stacks = [
            stack
            for stack in _body(network).modules()
            if isinstance(stack, nn.ModuleList) and len(stack) == info.depth
        ]
        stoppable = len(stacks) == 1 and network.config.model_type in _STOPPABLE
        self._blocks = list(stacks[0]) if stoppable else []

    def read(
        self,
        network: Any,
        inputs: Mapping[str, Any],
        layers: Sequence[int],
        *,
        head: bool = False,
        shape: Sequence[int],
    ) -> dict[int, Tensor]:
        """Each layer's states. `shape` is how their leading axes must look."""
        found: dict[int, Tensor] = {}

        def keep(state: Tensor, under: Sequence[int]) -> None:
            # A later step of the network may change the tensor in place.
            found.update(dict.fromkeys(under, state.clone()))
            if not head and found.keys() == set(layers):
                raise _Enough

        def from_module(_: nn.Module, __: object, output: Any) -> None:
            state = output[0] if isinstance(output, tuple | Mapping) else output
            if not (isinstance(state, Tensor) and state.ndim == 3) or (
                tuple(state.shape[: len(shape)]) != tuple(shape)
            ):
                raise NSCError(
                    f"model.module={self._name} does not give one vector for each token; "
                    "name a module whose output is [batch, tokens, width]."
                )
            keep(state, layers)

        early = bool(self._blocks) and not head and max(layers) < self._info.depth
        with ExitStack() as hooks, suppress(_Enough):
            if self._module is not None:
                hooks.enter_context(self._module.register_forward_hook(from_module))
            elif early:
                for layer in layers:
                    hook = self._blocks[layer].register_forward_pre_hook(
                        lambda _, arguments, layer=layer: keep(arguments[0], [layer])
                    )
                    hooks.enter_context(hook)
            output = (network if head else _body(network))(**inputs, output_hidden_states=True)
            if self._module is None:
                hidden = getattr(output, "hidden_states", None) or ()
                if len(hidden) == self._info.depth + 1:
                    found.update({layer: hidden[layer] for layer in layers})
        if not found and self._module is not None:
            raise NSCError(
                f"model.module={self._name} does not run when {self._info.name} encodes; "
                "name one of its parts, or a module in another place."
            )
        if not found:
            raise NSCError(
                f"model.name={self._info.name} does not return a hidden state for each layer; "
                "name the module to read with model.module, or choose another model."
            )
        return found


_STOPPABLE = ("bert", "roberta", "distilbert", "gpt2", "llama", "t5", "vit", "dinov2", "whisper")


def _body(network: Any) -> Any:
    """The network without its output head."""
    return getattr(network, "base_model", network)


def _submodule(network: Any, info: ModelInfo, name: str) -> nn.Module:
    modules = dict(network.named_modules()) | dict(_body(network).named_modules())
    if name and name in modules:
        return modules[name]
    nearest = get_close_matches(str(name), dict(_body(network).named_modules()), cutoff=0)
    raise NSCError(
        f"model.module={name} is not in {info.name}; the nearest names are {', '.join(nearest)}."
    )
