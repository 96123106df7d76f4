"""Which model gives the states, and on what hardware."""

from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from nsc.errors import NSCError, require_choice, require_flag

DEFAULT_MODEL = "google-bert/bert-base-uncased"
_MEDIA_MODELS = {"image": "facebook/dinov2-small", "audio": "openai/whisper-tiny"}

POOLED = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}
"""The tokens that each pooling averages."""


@dataclass(frozen=True)
class Model:
    """A Hugging Face name or a folder, and how its states are read.

    Attributes:
        revision: a branch, tag or commit on the hub.
        pooling: `mean`, `first` or `last` subword.
        quantize: None or `int8`.
        module: a submodule, by its dotted name, whose output replaces the layer's.
        weights: `pretrained`, or `random` for the untrained control.
        trust_remote_code: whether code that comes with the model may run.
    """

    name: str | Path = DEFAULT_MODEL
    _: KW_ONLY
    revision: str | None = None
    pooling: str = "mean"
    quantize: str | None = None
    module: str | None = None
    weights: str = "pretrained"
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        require_choice("model.pooling", self.pooling, POOLED)
        require_choice("model.quantize", self.quantize, (None, "int8"))
        require_choice("model.weights", self.weights, ("pretrained", "random"))
        require_flag("model.trust_remote_code", self.trust_remote_code)


def model_for(modality: str, model: Model) -> Model:
    """The model, with the text default swapped for the modality's own."""
    if model.name == DEFAULT_MODEL and modality in _MEDIA_MODELS:
        return replace(model, name=_MEDIA_MODELS[modality])
    return model


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """Lightning's accelerator, devices and precision."""

    accelerator: str = "auto"
    devices: int | str | tuple[int, ...] = 1
    precision: int | str = "32-true"


@dataclass(frozen=True)
class Engine:
    """`local`, or `ray` with the `address` of a running cluster; None starts one here."""

    name: str = "local"
    _: KW_ONLY
    address: str | None = None

    def __post_init__(self) -> None:
        require_choice("engine", self.name, ("local", "ray"))
        if self.address is not None and not isinstance(self.address, str):
            raise NSCError(f"engine.address={self.address} is not valid; give host:port, or auto.")
