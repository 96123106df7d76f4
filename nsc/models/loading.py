"""From the model option to a transformers model, whether it was named or given as an object."""

import copy
import importlib.util
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto.configuration_auto import CONFIG_MAPPING_NAMES
from transformers.utils import logging as transformers_logging

from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.download import (
    first_line,
    locate,
    read_config,
    require_tokenizer,
    require_weights,
    revision_of,
)
from nsc.models.loaded import fingerprint, hooks_on, unwrapped
from nsc.models.network import Network
from nsc.models.states import ModelInfo
from nsc.options.model import Loaded, Model, Trainer, weights_dtype

# Parts that no state passes through, which checkpoints often leave out.
_UNUSED = ("pooler.", "masked_spec_embed", "mask_token")
_PREDICTS_WORDS = re.compile(r"LM|ForPreTraining$|ForConditionalGeneration$")
_MODALITIES = {
    "input_ids": "text",
    "pixel_values": "image",
    "input_values": "audio",
    "input_features": "audio",
}


def open_network(model: Model, trainer: Trainer | None = None) -> Network:
    """The network of a text model, with its tokenizer, layers and head.

    A name is loaded anew, on the CPU or by `device_map`, so hooks on it reach no other run. For a
    run that they do reach, give `Model(network.model, tokenizer=network.tokenizer)`.
    """
    if model.loaded and model.weights != "random":
        _require_modality(model, unwrapped(model.loaded).config, "text")
        return _open_loaded(model, model.loaded)
    network = load_model(model, trainer or Trainer(), "text")
    tokenizer = reader_of(model, transformers.AutoTokenizer)
    with _loading(model):
        opened = Network(network, tokenizer, shape_of(model, network))
    causal = type(network).__name__.endswith("ForCausalLM")
    if causal and not opened.head and not model.loaded:
        raise _unreadable_head(model)
    return opened


def load_model(model: Model, trainer: Trainer, modality: str) -> Any:
    """The user's own model, a checkpoint ready for inference, or an untrained copy of either."""
    if model.loaded:
        network = unwrapped(model.loaded)
        _require_modality(model, network.config, modality)
    else:
        folder = locate(model)
        config = _load_config(model, folder)
        require_weights(model, folder)
        # This refuses a model of no plain shape before its weights are read.
        ModelInfo.from_config(str(model.name), "", config.to_dict())
        _require_modality(model, config, modality)
        kind = _text_class(config) if modality == "text" else transformers.AutoModel
        network = _load_weights(kind, model, folder, config, weights_dtype(model, trainer))
    return _untrained(model, network) if model.weights == "random" else network


def shape_of(model: Model, network: Any) -> ModelInfo:
    """The identity and shape of what `load_model` gave."""
    if model.loaded:
        return describe_loaded(model)
    return ModelInfo.from_config(str(model.name), revision_of(model), network.config.to_dict())


def describe_loaded(model: Model) -> ModelInfo:
    """What a user's own model is now, since it may have been trained or hooked."""
    assert model.loaded
    network = unwrapped(model.loaded)
    if network.main_input_name == "input_ids":
        return _open_loaded(model, model.loaded).info
    return _loaded_shape(model.loaded, fingerprint(network, model.loaded.tokenizer))


def reader_of(model: Model, auto_class: Any, **options: object) -> Any:
    """The tokenizer or preprocessor that was given, or else that of the model's checkpoint."""
    if model.loaded and model.loaded.tokenizer is not None:
        return model.loaded.tokenizer
    if model.loaded:
        source = unwrapped(model.loaded).name_or_path
        if not source:
            raise NSCError(f"{model.loaded.name} comes from no checkpoint; pass tokenizer= too.")
        named = Model(source, trust_remote_code=model.trust_remote_code)
        return model.loaded.memoized(
            "reader", source, lambda: reader_of(named, auto_class, **options)
        )
    folder = locate(model)
    if auto_class is transformers.AutoTokenizer:
        require_tokenizer(model, folder)
    return _load_part(auto_class, model, folder, **options)


def _open_loaded(model: Model, loaded: Loaded) -> Network:
    network, tokenizer = unwrapped(loaded), reader_of(model, transformers.AutoTokenizer)
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise NSCError(
            f"tokenizer= cannot be of type {type(tokenizer).__name__}; "
            "give what AutoTokenizer.from_pretrained returns."
        )
    revision = fingerprint(network, tokenizer)

    def make() -> Network:
        with _loading(model):
            return Network(network, tokenizer, _loaded_shape(loaded, revision))

    state = revision or object(), hooks_on(network)
    return loaded.memoized("network", state, make)


def _loaded_shape(loaded: Loaded, revision: str | None) -> ModelInfo:
    network = unwrapped(loaded)
    hooks = hooks_on(network)
    label = (revision or "unknown") + (f"+hooks-{digest(hooks)[:8]}" if hooks else "")
    info = ModelInfo.from_config(loaded.name, label, network.config.to_dict())
    return replace(info, cacheable=revision is not None and not hooks)


def _text_class(config: Any) -> Any:
    """The class with a head, wherever the checkpoint may hold one."""
    saved = next(iter(config.architectures or ()), "")
    own = getattr(transformers, saved, None)
    if own and saved.endswith("EncoderModel"):
        return own
    if config.is_encoder_decoder or ("For" in saved and not _PREDICTS_WORDS.search(saved)):
        return transformers.AutoModel
    if own and saved.endswith(("ForConditionalGeneration", "LMHeadModel")):
        return own
    if saved.endswith(("ForCausalLM", "LMHeadModel")):
        return transformers.AutoModelForCausalLM
    remote = "AutoModelForMaskedLM" in (getattr(config, "auto_map", None) or ())
    if remote or type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        return transformers.AutoModelForMaskedLM
    return transformers.AutoModel


def _load_config(model: Model, folder: Path) -> Any:
    config = read_config(model, folder)
    known = config.get("model_type") in CONFIG_MAPPING_NAMES
    if "auto_map" in config and not known and not model.trust_remote_code:
        raise NSCError(
            f"model.name={model.name} needs to run code of its own; "
            "read that code, and set model.trust_remote_code=true if you trust it."
        )
    return _load_part(transformers.AutoConfig, model, folder)


def _require_modality(model: Model, config: Any, modality: str) -> None:
    with _loading(model):
        network = transformers.MODEL_MAPPING.get(type(config), None)
    reads = _MODALITIES.get(getattr(network, "main_input_name", ""), modality)
    if reads != modality:
        raise NSCError(
            f"model.name={model.name} reads {reads}, and modality={modality}; "
            f"choose a model for {modality}, or set modality={reads}."
        )


def _load_part(auto_class: Any, model: Model, folder: Path, **options: object) -> Any:
    """A config, tokenizer or preprocessor."""
    with _loading(model):
        return auto_class.from_pretrained(
            folder, trust_remote_code=model.trust_remote_code, **options
        )


def _load_weights(network_class: Any, model: Model, folder: Path, config: Any, dtype: str) -> Any:
    """The network, ready for inference. A masked head that the checkpoint lacks is left off."""
    if model.device_map is not None and importlib.util.find_spec("accelerate") is None:
        raise NSCError("model.device_map needs accelerate; run: pip install accelerate")
    with _loading(model), torch.random.fork_rng(devices=[]):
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
        if not missing and network_class is transformers.AutoModelForCausalLM:
            raise _unreadable_head(model)
    if missing:
        raise NSCError(
            f"model.name={model.name} lacks {len(missing)} of its weights, such as {missing[0]}, "
            "which would be left random; save the whole model with save_pretrained."
        )
    return network.eval().requires_grad_(False)


def _untrained(model: Model, trained: Any) -> Any:
    """A network of the same kind with random weights, the same each time."""
    with _loading(model), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        network = type(trained)._from_config(copy.deepcopy(trained.config), dtype=trained.dtype)
    return network.eval().requires_grad_(False)


def _unreadable_head(model: Model) -> NSCError:
    return NSCError(
        f"model.name={model.name} has an output head that is missing or cannot be read; "
        "load it in a script, and pass it as model=."
    )


@contextmanager
def _loading(model: Model) -> Iterator[None]:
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
