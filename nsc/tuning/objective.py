"""Optuna's objective: scoring settings on clouds that were gathered once."""

import math
from dataclasses import dataclass

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import choose_layer, gather, gather_layers
from nsc.clouds.sources import any_layer
from nsc.errors import NSCError
from nsc.models.states import ModelInfo
from nsc.options.run import Options
from nsc.scoring.heuristics import reads_members
from nsc.scoring.score import with_members
from nsc.tuning.applying import layers_needed, with_params
from nsc.tuning.space import Params, Space
from nsc.tuning.tasks import Part, Task


@dataclass(frozen=True)
class Objective:
    """All that a worker process needs."""

    task: Task
    options: Options
    clouds: dict[int | None, CloudSet]

    @classmethod
    def gather(
        cls, task: Task, options: Options, space: Space, info: ModelInfo | None
    ) -> "Objective":
        """Every layer that the sweep will read, from one pass of the model."""
        if info is None:
            return cls(task, options, {None: gather(task.concepts, options)})
        clouds = gather_layers(task.concepts, options, layers_needed(space, options, info))
        names = searched if isinstance(searched := space.get("heuristic"), tuple) else ()
        for one in (options, *(with_params(options, {"heuristic": name}) for name in names)):
            if reads_members(any_layer(clouds), one):
                clouds = with_members(clouds, one)
        return cls(task, options, clouds)

    def clouds_for(self, options: Options) -> CloudSet:
        info = next(iter(self.clouds.values())).model
        return self.clouds[choose_layer(options, info) if info else None]

    def __call__(self, params: Params) -> dict[Part, float]:
        """The task's metric on each of its parts, with these settings."""
        options = with_params(self.options, params)
        scores = self.task.scores(self.task.predict(self.clouds_for(options), options))
        if math.isnan(scores["tuned"]):
            raise NSCError(f"{self.task.metric} is undefined.")
        return scores
