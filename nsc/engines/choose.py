"""From the engine option to an engine."""

from nsc.encoding.options import Model, Trainer
from nsc.engines.local import LocalEngine
from nsc.engines.options import Engine


def choose_engine(engine: Engine, model: Model, trainer: Trainer) -> LocalEngine:
    if engine.name == "local":
        return LocalEngine(model, trainer)
    from nsc.engines.cluster import RayEngine
    from nsc.engines.connection import require_ray

    require_ray()
    return RayEngine(model, trainer, engine.address)
