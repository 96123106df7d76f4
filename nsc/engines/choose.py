"""From the engine option to an engine."""

from nsc.encoding.options import Model, Trainer
from nsc.engines.local import LocalEngine
from nsc.engines.options import Engine


def choose_engine(engine: Engine, model: Model, trainer: Trainer) -> LocalEngine:
    return LocalEngine(model, trainer)
