"""Where the corpus scan, the extraction and other divisible work run."""

from nsc.errors import NSCError
from nsc.models.engines.local import LocalEngine
from nsc.options.model import Engine, Model, Trainer


def choose_engine(engine: Engine, model: Model, trainer: Trainer) -> LocalEngine:
    if engine.name == "local":
        return LocalEngine(model, trainer)
    if model.loaded:
        raise NSCError(
            "engine=ray cannot send a loaded model to its workers; "
            "save it with save_pretrained and give the folder, or use engine=local."
        )
    from nsc.models.engines.cluster import RayEngine
    from nsc.models.engines.pool import require_ray

    require_ray()
    return RayEngine(model, trainer, engine.address)
