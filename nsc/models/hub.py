"""What a model is: from its files where they settle it, and else by asking the loaded model.

The files are read without torch, so that a cached run stays quick. What they say is checked
against the model whenever it is loaded.
"""

import json
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.download import is_folder, locate, weights_file
from nsc.models.states import ModelInfo
from nsc.options.model import Model

_DEPTH_KEYS = ("encoder_layers", "num_hidden_layers", "n_layers", "n_layer", "num_layers")
_WIDTH_KEYS = ("hidden_size", "dim", "n_embd", "d_model")
_CAP_KEYS = ("final_logit_softcapping", "logits_soft_cap", "output_logit_soft_cap")
# A tensor that only the masked-word head of each of these families has.
_MASKED_HEADS = {
    "bert": b"cls.predictions.",
    "distilbert": b"vocab_transform.",
    "modernbert": b"decoder.bias",
    "mpnet": b"lm_head.dense",
    "roberta": b"lm_head.dense",
    "xlm-roberta": b"lm_head.dense",
}
_CAUSAL_HEAD = re.compile(r"(ForCausalLM|(?<!With)LMHeadModel)$")
_FIRST_EDITION = ("bert", "distilbert", "gpt2", "mpnet", "roberta", "t5", "xlm-roberta")
_MODEL_SUFFIXES = (".json", ".safetensors", ".bin", ".txt", ".model", ".py")


def describe(model: Model) -> ModelInfo:
    """Check that a model can be had, and say what it is. A loaded one is looked at afresh."""
    if model.loaded:
        from nsc.models.opening import describe_loaded

        return describe_loaded(model)
    return declared(model) or _asked(
        replace(model, weights="pretrained", module=None), revision_of(model)
    )


def declared(model: Model) -> ModelInfo | None:
    """What a named model's files say, or None if they leave its kind or its head in doubt."""
    folder = locate(model)
    config = read_config(model, folder)
    weights = weights_file(folder)
    if weights is None:
        raise NSCError(
            f"model.name={model.name} has no model.safetensors or pytorch_model.bin; "
            "save it with save_pretrained, or choose another model."
        )
    nested = bool(config.get("text_config"))
    if nested and None in _shape(config):
        return None
    info = outline(str(model.name), revision_of(model), config)
    family, classes = config.get("model_type"), config.get("architectures") or ()
    causal = any(map(_CAUSAL_HEAD.search, classes)) and family not in _MASKED_HEADS
    reads_text = causal or nested or "vision_config" in config
    if not reads_text and (folder / "preprocessor_config.json").is_file():
        return replace(info, edition=1)
    if config.get("is_encoder_decoder") or family == "t5":
        return info
    if causal:
        both_ways = config.get("is_causal") is False or config.get("use_bidirectional_attention")
        return None if both_ways else replace(info, slot="next", has_head=True)
    if nested and any(name.endswith("ForConditionalGeneration") for name in classes):
        return replace(info, slot="next", has_head=True)
    if family in _MASKED_HEADS and not config.get("is_decoder") and "auto_map" not in config:
        has_head = _holds(weights, _MASKED_HEADS[family])
        return replace(info, has_head=has_head) if config.get("decoder_bias", True) else None
    return None


def outline(name: str, revision: str, config: dict[str, Any]) -> ModelInfo:
    """What a config tells of any model; it is taken to be masked, and to have no head."""
    depth, width = _shape(config)
    if depth is None or width is None:
        raise NSCError(
            f"model.name={name} ({config.get('model_type')}) is not one stack of layers of "
            "equal width; choose a transformer, or give your own activations with states.path."
        )
    text = config.get("text_config") or config
    cap = next((float(text[key]) for key in _CAP_KEYS if text.get(key)), None)
    edition = 1 if config.get("model_type") in _FIRST_EDITION else 2
    return ModelInfo(name, revision, depth, width, "mask", False, cap, edition)


def revision_of(model: Model) -> str:
    folder = locate(model)
    return _fingerprint(folder) if is_folder(model) else folder.name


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
        if (folder / "adapter_config.json").is_file():
            raise NSCError(
                f"model.name={model.name} holds only an adapter; "
                "load it with peft and pass the model, or merge it and save the whole."
            ) from error
        raise NSCError(
            f"model.name={model.name} has no readable config.json; "
            "give a Hugging Face model, or a folder written by save_pretrained."
        ) from error


@lru_cache(maxsize=64)
def _asked(model: Model, _revision: str) -> ModelInfo:
    from nsc.models.opening import open_network

    return open_network(model).info


def _shape(config: dict[str, Any]) -> list[int | None]:
    text = config.get("text_config") or config
    return [
        next((text[key] for key in keys if isinstance(text.get(key), int)), None)
        for keys in (_DEPTH_KEYS, _WIDTH_KEYS)
    ]


def _holds(weights: Path, tensor: bytes) -> bool:
    """A config can name a head that the checkpoint lacks, so look at the tensors' names.

    Every checkpoint format lists them at its start, where they can be found without unpickling.
    """
    with weights.open("rb") as file:
        return tensor in file.read(2**19)


def _fingerprint(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.suffix in _MODEL_SUFFIXES)
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])
