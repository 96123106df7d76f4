"""Forward hooks that read a network's hidden states, and stop its pass once they are read."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from difflib import get_close_matches
from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from nsc.errors import NSCError
from nsc.models.states import ModelInfo

Edit = Callable[[Tensor], Tensor | None]

OUTPUT = -1
"""Asked for as a layer: the body's output, which is what a head reads."""


class _StopForward(Exception):
    """Raised from a hook to skip the rest of a forward pass."""


class LayerReader:
    """Reads the layers of a network's body, or the submodule that `model.module` names.

    A layer's state is the next block's input. `ends_on_output` says that the last layer's is the
    body's output. Any other comes from the hidden states that the body reports.
    """

    def __init__(
        self,
        network: Any,
        body: Any,
        blocks: Sequence[nn.Module],
        info: ModelInfo,
        module: str | None,
        *,
        ends_on_output: bool = False,
    ) -> None:
        self._body, self._blocks, self._info, self._name = body, blocks, info, module
        self._reach = len(blocks) + ends_on_output if blocks else 0
        self._module = None if module is None else _submodule(network, info, module)
        inside = self._module is None or self._module in body.modules()
        self._runner = body if inside else network

    def read(
        self,
        inputs: Mapping[str, Any],
        layers: Sequence[int],
        pick: Callable[[Tensor], Tensor],
        *,
        shape: Sequence[int],
    ) -> dict[int, Tensor]:
        """What `pick` copies out of each layer's states, whose leading axes must have `shape`."""
        found: dict[int, Tensor] = {}
        numbered = [layer for layer in layers if layer != OUTPUT]
        reported = self._module is None and any(layer >= self._reach for layer in numbered)

        def keep(under: Sequence[int], state: Tensor) -> None:
            found.update(dict.fromkeys(under, pick(state)))
            if found.keys() == set(layers):
                raise _StopForward

        def from_module(_: nn.Module, __: object, output: Any) -> None:
            state = output[0] if isinstance(output, tuple | Mapping) else output
            if not (isinstance(state, Tensor) and state.ndim == 3) or (
                tuple(state.shape[: len(shape)]) != tuple(shape)
            ):
                raise NSCError(
                    f"model.module={self._name} does not give one vector for each token; "
                    "name a module whose output is [batch, tokens, width]."
                )
            keep(numbered, state)

        with ExitStack() as hooks, suppress(_StopForward):
            last = [OUTPUT] if OUTPUT in layers else []
            if self._module is not None:
                hooks.enter_context(self._module.register_forward_hook(from_module))
            elif not reported:
                for layer in numbered:
                    if layer == self._info.depth:
                        last.append(layer)
                    else:
                        hook = before_block(self._blocks[layer], partial(keep, [layer]))
                        hooks.enter_context(hook)
            if last:
                hooks.enter_context(
                    self._body.register_forward_hook(lambda _, __, output: keep(last, output[0]))
                )
            output = self._runner(**inputs, output_hidden_states=reported, return_dict=True)
            hidden = getattr(output, "hidden_states", None) or ()
            if reported and len(hidden) == self._info.depth + 1:
                found.update({layer: pick(hidden[layer]) for layer in numbered})
        if found.keys() == set(layers):
            return found
        if self._module is not None:
            raise NSCError(
                f"model.module={self._name} does not run when {self._info.name} encodes; "
                "name one of its parts, or a module in another place."
            )
        raise NSCError(
            f"model.name={self._info.name} does not return a hidden state for each layer; "
            "name the module to read with model.module, or choose another model."
        )


def stack_of(body: nn.Module, depth: int) -> list[nn.Module]:
    """A body's one outermost list of `depth` blocks, or nothing."""
    stacks = {
        name: module
        for name, module in body.named_modules()
        if isinstance(module, nn.ModuleList) and len(module) == depth
    }
    outermost = [name for name in stacks if not name.startswith(tuple(f"{s}." for s in stacks))]
    blocks = list(stacks[outermost[0]]) if len(outermost) == 1 else []
    # A block that serves as several layers could not tell them apart.
    return blocks if len(set(blocks)) == depth else []


def before_block(block: nn.Module, edit: Edit) -> RemovableHandle:
    """Hook the states that enter a block."""

    def hook(_: nn.Module, args: tuple, kwargs: dict[str, Any]) -> Any:
        states = args[0] if args else kwargs.get("hidden_states")
        edited = edit(states) if isinstance(states, Tensor) else None
        if edited is None:
            return None
        return ((edited, *args[1:]), kwargs) if args else (args, kwargs | {"hidden_states": edited})

    return block.register_forward_pre_hook(hook, with_kwargs=True)


def _submodule(network: Any, info: ModelInfo, name: str) -> nn.Module:
    inner = dict(getattr(network, "base_model", network).named_modules())
    modules = dict(network.named_modules()) | inner
    if name and name in modules:
        return modules[name]
    nearest = get_close_matches(str(name), inner, cutoff=0)
    raise NSCError(
        f"model.module={name} is not in {info.name}; the nearest names are {', '.join(nearest)}."
    )
