"""Whether a run reads the states that the shipped weights were fitted on."""

from nsc.clouds.extraction import DEFAULT_INFO, model_info
from nsc.models.states import ModelInfo
from nsc.options.model import Model
from nsc.options.run import Options


def as_fitted(options: Options, info: ModelInfo | None = None) -> bool:
    """The same model, read the same way, in the built-in English frames.

    `info` describes the model, where that is already known.
    """
    shape = ("pooling", "module", "weights")
    usual = all(getattr(options.model, key) == getattr(Model(), key) for key in shape)
    own_frames = options.contexts.frames or options.contexts.reference or options.examples
    english = options.relation == "is_a" and (options.language or "en").startswith("en")
    plain = options.kernel.name == "linear"
    return (
        usual
        and english
        and plain
        and not own_frames
        and (info or model_info(options)).revision == DEFAULT_INFO.revision
    )
