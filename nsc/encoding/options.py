"""Which model gives the states, and on what hardware."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from nsc.errors import require_choice, require_flag

DEFAULT_MODEL = "google-bert/bert-base-uncased"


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
        require_choice("model.pooling", self.pooling, ("mean", "first", "last"))
        require_choice("model.quantize", self.quantize, (None, "int8"))
        require_choice("model.weights", self.weights, ("pretrained", "random"))
        require_flag("model.trust_remote_code", self.trust_remote_code)


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """Lightning's accelerator, devices and precision."""

    accelerator: str = "auto"
    devices: int | str | tuple[int, ...] = 1
    precision: int | str = "32-true"
