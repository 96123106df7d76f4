"""Which model gives the states, and on what hardware."""

from collections.abc import Callable
from dataclasses import KW_ONLY, InitVar, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from nsc.errors import NSCError, require_choice, require_flag

Value = TypeVar("Value")

DEFAULT_MODEL = "google-bert/bert-base-uncased"
_MEDIA_MODELS = {"image": "facebook/dinov2-small", "audio": "openai/whisper-tiny"}

POOLED = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}
"""The tokens that each pooling averages."""


LOADED = " (loaded)"
"""Ends the name of a model that was given as an object, so that no config replays it by name."""

_DTYPES = (None, "auto", "float32", "bfloat16", "float16")
_TRUE_PRECISIONS = {"bf16-true": "bfloat16", "16-true": "float16", "64-true": "float64"}
_SHORT_PRECISIONS = {"bf16": "bf16-mixed", "16": "16-mixed", "32": "32-true", "64": "64-true"}


class Loaded:
    """A user's own network and tokenizer. Copies of the options share them."""

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network, self.tokenizer = network, tokenizer
        self.name = str(getattr(network, "name_or_path", "") or type(network).__name__)
        # What has been worked out about the network. Kept here, it is freed with the options.
        self.memo: dict[str, tuple[object, Any]] = {}

    def memoized(self, name: str, state: object, make: Callable[[], Value]) -> Value:
        """What `make` gave before, if the state is still the same."""
        if name not in self.memo or self.memo[name][0] != state:
            self.memo[name] = state, make()
        return self.memo[name][1]

    def __deepcopy__(self, _: object) -> "Loaded":
        return self


@dataclass(frozen=True)
class Model:
    """A Hugging Face name, a folder or a loaded model, and how its states are read.

    A loaded model runs where it lies and as it is. It is kept in `loaded`, and `name` is then text.

    Attributes:
        tokenizer: a loaded model's tokenizer or preprocessor; by default, its checkpoint's.
        revision: a branch, tag or commit on the hub.
        pooling: `mean`, `first` or `last` subword.
        quantize: None or `int8`.
        module: a submodule, by its dotted name, whose output replaces the layer's.
        weights: `pretrained`, or `random` for the untrained control.
        trust_remote_code: whether code that comes with the model may run.
        dtype: `float32` (as None), `bfloat16`, `float16`, or `auto` for the checkpoint's own.
        device_map: spreads the model over devices, as in transformers: `auto`, say.
    """

    name: str | Path | Any = DEFAULT_MODEL
    _: KW_ONLY
    tokenizer: InitVar[Any] = None
    revision: str | None = None
    pooling: str = "mean"
    quantize: str | None = None
    module: str | None = None
    weights: str = "pretrained"
    trust_remote_code: bool = False
    dtype: str | None = None
    device_map: str | dict[str, int | str] | None = field(default=None, hash=False)
    loaded: Loaded | None = field(default=None, repr=False, metadata={"config": False})

    def __post_init__(self, tokenizer: Any) -> None:
        self._hold(tokenizer)
        if self.dtype is not None:
            object.__setattr__(self, "dtype", str(self.dtype).removeprefix("torch."))
        require_choice("model.pooling", self.pooling, POOLED)
        require_choice("model.quantize", self.quantize, (None, "int8"))
        require_choice("model.weights", self.weights, ("pretrained", "random"))
        require_choice("model.dtype", self.dtype, _DTYPES)
        require_flag("model.trust_remote_code", self.trust_remote_code)
        for key in ("revision", "quantize", "dtype", "device_map") if self.loaded else ():
            if getattr(self, key) is not None:
                raise NSCError(
                    f"model.{key} is for a model that NSC loads, and a loaded one is left as it "
                    f"is; drop model.{key}, or give the model's name."
                )

    @property
    def movable(self) -> bool:
        """False where the model's devices were chosen by its user or by a device map."""
        return (self.loaded is None and self.device_map is None) or self.weights == "random"

    def _hold(self, tokenizer: Any) -> None:
        loaded = None
        if hasattr(self.name, "named_modules"):
            loaded = Loaded(self.name, tokenizer)
            object.__setattr__(self, "name", loaded.name + LOADED)
        elif not isinstance(self.name, str | Path):
            raise NSCError(
                f"model.name cannot be of type {type(self.name).__name__}; "
                "give a Hugging Face name, a folder or a loaded transformers model."
            )
        elif self.loaded and self.name == self.loaded.name + LOADED:
            loaded = self.loaded if tokenizer is None else Loaded(self.loaded.network, tokenizer)
        elif tokenizer is not None:
            raise NSCError(
                f"tokenizer= goes with a loaded model, and {self.name} is a name; "
                "drop the tokenizer, or load the model too."
            )
        object.__setattr__(self, "loaded", loaded)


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

    @property
    def full_precision(self) -> str:
        """The precision by its whole name: `bf16` alone means mixed."""
        return _SHORT_PRECISIONS.get(str(self.precision), str(self.precision))

    @property
    def dtype(self) -> str | None:
        """The type that the precision wants the weights in, unless it leaves them alone."""
        return _TRUE_PRECISIONS.get(self.full_precision)


def weights_dtype(model: Model, trainer: Trainer) -> str:
    """The type that a named model is loaded in."""
    if model.dtype and trainer.dtype and model.dtype != trainer.dtype:
        raise NSCError(
            f"model.dtype={model.dtype} and trainer.precision={trainer.precision} disagree; "
            "set only one of them."
        )
    return model.dtype or trainer.dtype or "float32"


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
