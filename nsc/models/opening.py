"""From the model option to a loaded text network, whether it was named or given as an object."""

import copy
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import transformers

from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.borrowing import fingerprint, hooks_on, unwrapped
from nsc.models.download import locate, require_tokenizer
from nsc.models.hub import declared, describe, outline, revision_of
from nsc.models.loading import (
    load_config,
    load_part,
    load_weights,
    loading,
    require_modality,
    untrained,
)
from nsc.models.network import Network
from nsc.models.states import ModelInfo
from nsc.options.model import Loaded, Model, Trainer, weights_dtype

Value = TypeVar("Value")

_PREDICTS_WORDS = re.compile(r"LM|ForPreTraining$|ForConditionalGeneration$")


def open_network(model: Model, trainer: Trainer | None = None) -> Network:
    """The network of a text model, with its tokenizer, layers and head.

    A name is loaded anew, on the CPU or by `device_map`, so hooks on it reach no other run. For a
    run that they do reach, give `Model(network.model, tokenizer=network.tokenizer)`.
    """
    if model.loaded is None:
        return _open_named(model, weights_dtype(model, trainer or Trainer()))
    require_modality(model, unwrapped(model.loaded).config, "text")
    network = _open_loaded(model, model.loaded)
    if model.weights == "random":
        with loading(model):
            return Network(own_network(model), network.tokenizer, network.info)
    return network


def describe_loaded(model: Model) -> ModelInfo:
    assert model.loaded
    network = unwrapped(model.loaded)
    if network.main_input_name == "input_ids":
        return _open_loaded(model, model.loaded).info
    return _outline(model.loaded, fingerprint(network, model.loaded.tokenizer))


def own_network(model: Model) -> Any:
    """A loaded model itself, or an untrained one of its kind."""
    assert model.loaded
    network = unwrapped(model.loaded)
    if model.weights != "random":
        return network
    dtype = str(network.dtype).removeprefix("torch.")
    return untrained(type(network), model, copy.deepcopy(network.config), dtype)


def reader_of(model: Model, auto_class: Any, **options: object) -> Any:
    """The tokenizer or preprocessor that was given, or else that of the model's checkpoint."""
    if model.loaded and model.loaded.tokenizer is not None:
        return model.loaded.tokenizer
    if model.loaded:
        source = unwrapped(model.loaded).name_or_path
        if not source:
            raise NSCError(f"{model.loaded.name} comes from no checkpoint; pass tokenizer= too.")
        named = Model(source, trust_remote_code=model.trust_remote_code)
        return remembered(
            model.loaded, "reader", source, lambda: reader_of(named, auto_class, **options)
        )
    folder = locate(model)
    if auto_class is transformers.AutoTokenizer:
        require_tokenizer(model, folder)
    return load_part(auto_class, model, folder, **options)


def remembered(loaded: Loaded, name: str, state: object, make: Callable[[], Value]) -> Value:
    """What `make` gave before, if the state is still the same."""
    if name not in loaded.memo or loaded.memo[name][0] != state:
        loaded.memo[name] = state, make()
    return loaded.memo[name][1]


def _open_loaded(model: Model, loaded: Loaded) -> Network:
    network, tokenizer = unwrapped(loaded), reader_of(model, transformers.AutoTokenizer)
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise NSCError(
            f"tokenizer= cannot be of type {type(tokenizer).__name__}; "
            "give what AutoTokenizer.from_pretrained returns."
        )
    revision = fingerprint(network, tokenizer)

    def make() -> Network:
        with loading(model):
            return Network(network, tokenizer, _outline(loaded, revision))

    state = revision or object(), hooks_on(network)
    return remembered(loaded, "network", state, make)


def _outline(loaded: Loaded, revision: str | None) -> ModelInfo:
    network = unwrapped(loaded)
    hooks = hooks_on(network)
    label = (revision or "unknown") + (f"+hooks-{digest(hooks)[:8]}" if hooks else "")
    info = outline(loaded.name, label, network.config.to_dict())
    return replace(info, cacheable=revision is not None and not hooks)


def _open_named(model: Model, dtype: str) -> Network:
    folder = locate(model)
    # Whether an untrained model gets a head depends on whether its checkpoint has one.
    expected = describe(model) if model.weights == "random" else declared(model)
    config = load_config(model, folder)
    require_modality(model, config, "text")
    tokenizer = reader_of(model, transformers.AutoTokenizer)
    loaded = load_weights(_network_class(config, expected), model, folder, config, dtype)
    info = expected or outline(str(model.name), revision_of(model), config.to_dict())
    with loading(model):
        network = Network(loaded, tokenizer, info)
    if expected and network.info != expected:
        fault = "has an output head that is missing or cannot be read"
        if network.info.slot != expected.slot:
            fault = "does not read in the direction that its config.json implies"
        raise NSCError(
            f"model.name={model.name} {fault}; load it in a script, and pass it as model=."
        )
    return network


def _network_class(config: Any, expected: ModelInfo | None) -> Any:
    """The class with a head, wherever the checkpoint may hold one."""
    saved = next(iter(config.architectures or ()), "")
    if saved.endswith("EncoderModel") and hasattr(transformers, saved):
        return getattr(transformers, saved)
    if expected and not expected.has_head:
        return transformers.AutoModel
    if not expected and saved and not _PREDICTS_WORDS.search(saved):
        return transformers.AutoModel
    if saved.endswith(("ForConditionalGeneration", "LMHeadModel")) and hasattr(transformers, saved):
        return getattr(transformers, saved)
    if saved.endswith("ForCausalLM") or (expected and expected.slot == "next"):
        return transformers.AutoModelForCausalLM
    remote = "AutoModelForMaskedLM" in (getattr(config, "auto_map", None) or ())
    if remote or type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        return transformers.AutoModelForMaskedLM
    return transformers.AutoModel
