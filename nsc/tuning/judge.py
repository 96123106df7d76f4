"""Scoring a trial on clouds that were gathered once. Worker processes need only this."""

import math
import time
from dataclasses import dataclass

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import choose_layer, gather, gather_layers
from nsc.errors import NSCError
from nsc.models.states import ModelInfo
from nsc.options.run import Options
from nsc.tuning.applying import layers_needed, with_params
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
    options: Options
    clouds: dict[int | None, CloudSet]

    @classmethod
    def gather(cls, task: Task, options: Options, space: Space, info: ModelInfo | None) -> "Judge":
        """Every layer that the sweep will read, from one pass of the model."""
        if info is None:
            return cls(task, options, {None: gather(task.concepts, options)})
        clouds = gather_layers(task.concepts, options, layers_needed(space, options, info))
        return cls(task, options, {layer: clouds[layer] for layer in clouds})

    def clouds_for(self, options: Options) -> CloudSet:
        info = next(iter(self.clouds.values())).model
        return self.clouds[choose_layer(options, info) if info else None]

    def measure(self, options: Options, part: Part) -> float:
        return self.task.measure(self.clouds_for(options), options, part)

    def trial(self, params: Params) -> Verdict:
        start = time.perf_counter()
        try:
            score = self.measure(with_params(self.options, params), "tuned")
        except NSCError as error:
            return Verdict(None, time.perf_counter() - start, str(error))
        if math.isnan(score):
            return Verdict(None, time.perf_counter() - start, f"{self.task.metric} is undefined.")
        return Verdict(score, time.perf_counter() - start)
