"""A model that the user has loaded: running it without changing it, and its fingerprint."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
import transformers
import xxhash
from torch import Tensor, nn

from nsc.errors import NSCError
from nsc.options.model import Loaded

# Asked for hidden states, transformers hooks a model for good, and marks it so.
_CAPTURE_MODULE = "transformers.utils.output_capturing"
_CAPTURE_MARK = "_output_capturing_hooks_installed"
_NOT_SETTINGS = ("training", "name_or_path", "_is_hf_initialized", _CAPTURE_MARK)
_ROW = 4096


def unwrapped(loaded: Loaded) -> Any:
    """The transformers model inside PEFT's, a compiler's or any other wrapper."""
    for adapter in getattr(loaded.network, "peft_config", {}).values():
        if adapter.is_prompt_learning or getattr(adapter, "alora_invocation_tokens", None):
            raise NSCError(
                f"{loaded.name} has an adapter that works through the prompt, which NSC cannot "
                "read; use one that changes weights, such as LoRA, or pass the base model."
            )
    for module in loaded.network.modules():
        if isinstance(module, transformers.PreTrainedModel):
            return module
    raise NSCError(
        f"{loaded.name} is not a transformers model; "
        "give one, or give your own activations with states.path."
    )


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Run without dropout, gradients or compiled code, and then put back the modes and hooks."""
    before = [
        (module, module.training, set(module._forward_hooks), _CAPTURE_MARK in vars(module))
        for module in network.modules()
    ]
    try:
        for module, *_ in before:
            module.training = False
        # Compiled code would skip the hooks that read and patch the layers.
        compiles = "torch._dynamo" in sys.modules
        with (
            torch.no_grad(),
            torch.compiler.set_stance("force_eager") if compiles else nullcontext(),
        ):
            yield
    finally:
        for module, training, hooks, marked in before:
            module.training = training
            for key in module._forward_hooks.keys() - hooks:
                if _captures(module._forward_hooks[key]):
                    del module._forward_hooks[key]
            if not marked:
                vars(module).pop(_CAPTURE_MARK, None)


def hooks_on(network: nn.Module) -> tuple[int, ...]:
    """The ids of the hooks and replaced methods that may change the network's states."""
    found = []
    for module in network.modules():
        hooks = module._forward_pre_hooks | module._forward_hooks
        found += [key for key, hook in hooks.items() if not _captures(hook)]
        # accelerate replaces the method only to move tensors.
        if "forward" in vars(module) and not hasattr(module, "_hf_hook"):
            found.append(id(module.forward))
    return tuple(found)


def fingerprint(network: Any, reader: Any) -> str | None:
    """A digest of every weight and setting, an adapter's too, and of the tokenizer.

    It is None where weights are held in a form of their own, as quantized ones are.
    """
    digest = xxhash.xxh3_128(network.config.to_json_string(use_diff=False).encode())
    digest.update(_definition(reader).encode())
    for name, module in network.named_modules():
        settings = {k: v for k, v in vars(module).items() if k not in _NOT_SETTINGS and _plain(v)}
        digest.update(repr((name, type(module).__name__, sorted(settings.items()))).encode())
        with _present(module):
            for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
                if type(tensor) not in (Tensor, nn.Parameter) or tensor.is_quantized:
                    return None
                digest.update(repr((tensor.dtype, tensor.shape)).encode())
                data = tensor.detach().contiguous().view(-1).view(torch.uint8)
                digest.update((data if data.is_cpu else checksums(data).cpu()).numpy().data)
    return digest.hexdigest()


def checksums(data: Tensor) -> Tensor:
    """Bytes as a table's row and column sums, which spares copying them off their device."""
    whole = len(data) - len(data) % (4 * _ROW)
    table = data[:whole].view(torch.int32).view(-1, _ROW)
    sums = [table.sum(dim=axis, dtype=torch.int32) for axis in (0, 1)]
    return torch.cat([*sums, data[whole:].to(torch.int32)])


def _captures(hook: object) -> bool:
    return getattr(hook, "__module__", None) == _CAPTURE_MODULE


def _plain(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return bool(value) and all(map(_plain, items))
    return isinstance(value, bool | int | float | str)


def _present(module: nn.Module) -> Any:
    """A context in which a module has the weights that accelerate has offloaded."""
    if not getattr(getattr(module, "_hf_hook", None), "offload", False):
        return nullcontext()
    from accelerate.utils import align_module_device

    return align_module_device(module, "cpu")


def _definition(reader: Any) -> str:
    if not hasattr(reader, "backend_tokenizer"):
        return reader.to_json_string() if hasattr(reader, "to_json_string") else ""
    # What comes before is the padding and truncation of the user's last call.
    rules = reader.backend_tokenizer.to_str().partition('"added_tokens"')[2]
    roles = [getattr(reader, f"{role}_token_id") for role in ("bos", "eos", "mask", "unk")]
    return f"{rules}{roles}{reader.model_max_length}"
