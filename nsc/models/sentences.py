"""The sentence encoder, which placing and the learned heuristic read."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from nsc.errors import NSCError
from nsc.models.download import is_folder, locate, read_config, revision_of
from nsc.models.states import ModelInfo
from nsc.options.model import Model, Trainer
from nsc.options.run import Options

if TYPE_CHECKING:
    from nsc.models.text_encoder import TextEncoder

MAX_TOKENS = 64
_ROLE = "the sentence encoder"


def sentence_model(options: Options) -> ModelInfo:
    """The encoder's name, revision and width. This imports no torch."""
    model = Model(options.sentence_model)
    try:
        config = read_config(model, locate(model, role=_ROLE))
    except NSCError as error:
        raise NSCError(str(error).replace("model.name=", "sentence_model=")) from error
    return ModelInfo.from_config(str(model.name), revision_of(model), config)


def pinned(info: ModelInfo) -> Model:
    """The encoder as any process finds it, whatever its working folder and its latest commit."""
    model = Model(info.name)
    return Model(locate(model)) if is_folder(model) else replace(model, revision=info.revision)


@lru_cache(maxsize=1)
def load_sentence_encoder(model: Model, _revision: str, trainer: Trainer) -> "TextEncoder":
    """It runs on the trainer's devices, but always in float32, which its cache entries assume.

    The revision tells a folder whose files have changed from the one that is loaded.
    """
    from nsc.models.text_encoder import TextEncoder

    locate(model, role=_ROLE)
    return TextEncoder(model, replace(trainer, precision="32-true"))
