"""Loading a model through transformers, quietly and with nothing left to chance."""

import importlib.util
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto.configuration_auto import CONFIG_MAPPING_NAMES
from transformers.utils import logging as transformers_logging

from nsc.errors import NSCError
from nsc.models.download import first_line
from nsc.models.hub import read_config
from nsc.options.model import Model

# Parts that no state passes through, which checkpoints often leave out.
_UNUSED = ("pooler.", "masked_spec_embed", "mask_token")
_MODALITIES = {
    "input_ids": "text",
    "pixel_values": "image",
    "input_values": "audio",
    "input_features": "audio",
}


@contextmanager
def loading(model: Model) -> Iterator[None]:
    """Silence transformers, and turn whatever it raises into one line about the model."""
    verbosity = transformers_logging.get_verbosity()
    bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except NSCError:
        raise
    except Exception as error:
        raise NSCError(
            f"Cannot load model.name={model.name} ({first_line(error)}); "
            "check that its files are whole, or choose another model."
        ) from error
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()


def load_config(model: Model, folder: Path) -> Any:
    config = read_config(model, folder)
    known = config.get("model_type") in CONFIG_MAPPING_NAMES
    if "auto_map" in config and not known and not model.trust_remote_code:
        raise NSCError(
            f"model.name={model.name} needs to run code of its own; "
            "read that code, and set model.trust_remote_code=true if you trust it."
        )
    return load_part(transformers.AutoConfig, model, folder)


def require_modality(model: Model, config: Any, modality: str) -> None:
    with loading(model):
        network = transformers.MODEL_MAPPING.get(type(config), None)
    reads = _MODALITIES.get(getattr(network, "main_input_name", ""), modality)
    if reads != modality:
        raise NSCError(
            f"model.name={model.name} reads {reads}, and modality={modality}; "
            f"choose a model for {modality}, or set modality={reads}."
        )


def load_part(auto_class: Any, model: Model, folder: Path, **options: object) -> Any:
    """A config, tokenizer or preprocessor."""
    with loading(model):
        return auto_class.from_pretrained(
            folder, trust_remote_code=model.trust_remote_code, **options
        )


def load_weights(
    network_class: Any, model: Model, folder: Path, config: Any, dtype: str = "float32"
) -> Any:
    """The network, ready for inference. A head that the checkpoint lacks is left off."""
    if model.weights == "random":
        return untrained(network_class, model, config, dtype)
    if model.device_map is not None and importlib.util.find_spec("accelerate") is None:
        raise NSCError("model.device_map needs accelerate; run: pip install accelerate")
    with loading(model), torch.random.fork_rng(devices=[]):
        network, report = network_class.from_pretrained(
            folder,
            config=config,
            dtype=dtype,
            device_map=model.device_map,
            trust_remote_code=model.trust_remote_code,
            weights_only=True,
            output_loading_info=True,
        )
    prefix = network.base_model_prefix + "."
    unused = (*_UNUSED, "decoder.") if config.is_encoder_decoder else _UNUSED
    missing = sorted(
        key
        for key in report["missing_keys"]
        if not key.removeprefix(prefix).removeprefix("embeddings.").startswith(unused)
    )
    if missing and network.base_model is not network:
        network, missing = network.base_model, [key for key in missing if key.startswith(prefix)]
    if missing:
        raise NSCError(
            f"model.name={model.name} lacks {len(missing)} of its weights, such as {missing[0]}, "
            "which would be left random; save the whole model with save_pretrained."
        )
    return network.eval().requires_grad_(False)


def untrained(network_class: Any, model: Model, config: Any, dtype: str) -> Any:
    """The network with random weights, the same each time."""
    chosen = (config.dtype or torch.float32) if dtype == "auto" else getattr(torch, dtype)
    with loading(model), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        if hasattr(network_class, "from_config"):
            trusted = model.trust_remote_code
            network = network_class.from_config(config, dtype=chosen, trust_remote_code=trusted)
        else:
            network = network_class._from_config(config, dtype=chosen)
    return network.eval().requires_grad_(False)
