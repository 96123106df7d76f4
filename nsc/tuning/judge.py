"""Scoring a trial on clouds that were gathered once. Worker processes need only this."""

import math
import time
from dataclasses import dataclass

from nsc import pipeline
from nsc.clouds.cloud_set import CloudSet
from nsc.encoding.states import ModelInfo
from nsc.errors import NSCError
from nsc.settings import Settings
from nsc.stages.gathering import choose_layer
from nsc.tuning.fitting import layers_needed, with_params
from nsc.tuning.space import Params, Space
from nsc.tuning.tasks import Part, Task


@dataclass(frozen=True)
class Verdict:
    """A trial's score on the tuned part, or the reason why its settings give none."""

    score: float | None
    seconds: float
    error: str | None = None


@dataclass(frozen=True)
class Judge:
    task: Task
    settings: Settings
    clouds: dict[int | None, CloudSet]

    @classmethod
    def gather(
        cls, task: Task, settings: Settings, space: Space, info: ModelInfo | None
    ) -> "Judge":
        """Every layer that the sweep will read, from one pass of the model."""
        if info is None:
            return cls(task, settings, {None: pipeline.gather(task.terms, settings)})
        clouds = pipeline.gather_layers(task.terms, settings, layers_needed(space, settings, info))
        return cls(task, settings, {layer: clouds[layer] for layer in clouds})

    def clouds_for(self, settings: Settings) -> CloudSet:
        info = next(iter(self.clouds.values())).model
        return self.clouds[choose_layer(settings, info) if info else None]

    def measure(self, settings: Settings, part: Part) -> float:
        return self.task.measure(self.clouds_for(settings), settings, part)

    def trial(self, params: Params) -> Verdict:
        start = time.perf_counter()
        try:
            score = self.measure(with_params(self.settings, params), "tuned")
        except NSCError as error:
            return Verdict(None, time.perf_counter() - start, str(error))
        if math.isnan(score):
            return Verdict(None, time.perf_counter() - start, f"{self.task.metric} is undefined.")
        return Verdict(score, time.perf_counter() - start)
