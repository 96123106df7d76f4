"""What a model's files say about it, read without loading torch."""

import json
import re
from pathlib import Path
from typing import Any

from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.download import is_folder, locate, weights_file
from nsc.models.states import ModelInfo
from nsc.options.model import Model

_DEPTH_KEYS = ("encoder_layers", "num_hidden_layers", "n_layers", "n_layer", "num_layers")
_WIDTH_KEYS = ("hidden_size", "dim", "n_embd", "d_model")
_CAUSAL_HEAD = re.compile(r"(LMHeadModel|ForCausalLM)$")
# For checkpoints that were saved without their head, and so do not say that they are causal.
_CAUSAL_TYPES = re.compile(r"gpt.*|llama|mistral|qwen\d|gemma\d?|phi\d?|olmo\d?|opt|bloom|falcon")
_MASKED_HEAD = re.compile(
    rb"predictions\.|lm_head\.(dense|layer_norm)|vocab_transform\.|\"head\.dense\."
)
_RESCALED_LOGITS = ("final_logit_softcapping", "logit_scale", "logits_scaling")
_MODEL_SUFFIXES = (".json", ".safetensors", ".bin", ".txt", ".model", ".py")


def describe(model: Model) -> ModelInfo:
    """Check that a model can be had, and say what it is."""
    folder = locate(model)
    config = read_config(model, folder)
    weights = weights_file(folder)
    if weights is None:
        raise NSCError(
            f"model.name={model.name} has no model.safetensors or pytorch_model.bin; "
            "save it with save_pretrained, or choose another model."
        )
    depth, width = (
        next((config[key] for key in keys if isinstance(config.get(key), int)), None)
        for keys in (_DEPTH_KEYS, _WIDTH_KEYS)
    )
    if depth is None or width is None:
        raise NSCError(
            f"model.name={model.name} ({config.get('model_type')}) is not one stack of layers of "
            "equal width; choose a transformer, or give your own activations with states.path."
        )
    causal_head = any(_CAUSAL_HEAD.search(name) for name in config.get("architectures") or ())
    causal = causal_head or bool(_CAUSAL_TYPES.fullmatch(str(config.get("model_type"))))
    if config.get("is_encoder_decoder") or any(config.get(key) for key in _RESCALED_LOGITS):
        has_head = False
    else:
        has_head = causal_head if causal else _holds_masked_head(weights)
    revision = _fingerprint(folder) if is_folder(model) else folder.name
    return ModelInfo(
        str(model.name), revision, depth, width, "next" if causal else "mask", has_head
    )


def resolve_layer(info: ModelInfo, layer: int) -> int:
    """A layer's number from 0, the embedding layer. Negative layers count from the end."""
    if isinstance(layer, bool) or layer not in range(-info.depth - 1, info.depth + 1):
        raise NSCError(
            f"layer={layer} is not in {info.name}; choose 0 to {info.depth}, "
            "or count from the end with -1."
        )
    return int(layer) % (info.depth + 1)


def read_config(model: Model, folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise NSCError(
            f"model.name={model.name} has no readable config.json; "
            "give a Hugging Face model, or a folder written by save_pretrained."
        ) from error


def _holds_masked_head(weights: Path) -> bool:
    """A config can name a head that the checkpoint lacks, so look at the tensors' names.

    Every checkpoint format lists them at its start, where they can be found without unpickling.
    """
    with weights.open("rb") as file:
        return bool(_MASKED_HEAD.search(file.read(2**19)))


def _fingerprint(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.suffix in _MODEL_SUFFIXES)
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])
