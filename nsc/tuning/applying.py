"""Fitting a search space to a run's settings, and a trial's values into them."""

from dataclasses import asdict, replace
from typing import Any

from nsc.clouds.gather import choose_layer
from nsc.errors import NSCError, require_choice, require_integer
from nsc.models.states import ModelInfo, resolve_layer
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.options.search import Anneal, Weights
from nsc.scoring.heuristics import HEURISTICS, check_heuristic
from nsc.tuning.space import Params, Range, Space, config_key

# None of these changes the states that the model is asked for, so one pass serves every trial.
SEARCHABLE = (
    "layer",
    "aperture",
    "heuristic",
    "correlation",
    "relatedness",
    *(f"objective.{weight}" for weight in Weights._fields),
    "solver.steps",
    "solver.schedule",
)


def with_params(options: Options, params: Params) -> Options:
    changes: dict[str, Any] = {}
    for key, value in params.items():
        group, _, field = config_key(key).partition(".")
        if field:
            value = replace(changes.get(group, getattr(options, group)), **{field: value})
        changes[group] = value
    return replace(options, **changes)


def own_params(options: Options, info: ModelInfo | None) -> Params:
    """The settings as a trial would name them."""
    return {
        "layer": info and choose_layer(options, info),
        "aperture": options.aperture,
        "heuristic": options.heuristic_name,
        "correlation": options.correlation,
        "relatedness": options.relatedness,
        **{f"objective.{k}": v for k, v in options.objective.weights._asdict().items()},
        **{f"solver.{k}": v for k, v in asdict(options.solver).items()},
    }


def fit_space(space: Space, options: Options, info: ModelInfo | None, *, graphs: bool) -> Space:
    """The space less what cannot matter here, with every end of it checked.

    Args:
        info: None for a user's own activations, which have no layers.
        graphs: whether the task draws graphs, and does not just score pairs.
    """
    for key in space:
        require_choice("search", key, SEARCHABLE)
    applies = {
        "layer": info is not None,
        "heuristic": isinstance(options.heuristic, Heuristic),
        "objective": graphs,
        "solver": graphs and isinstance(options.solver, Anneal),
    }
    space = {key: space[key] for key in space if applies.get(key.partition(".")[0], True)}
    if info and "layer" in space:
        space["layer"] = _layers(space["layer"], info)
    if isinstance(names := space.get("heuristic"), tuple) and not options.has_frames:
        space["heuristic"] = (
            tuple(
                name for name in names if "frames" not in getattr(HEURISTICS.get(name), "needs", ())
            )
            or names
        )
    if not space:
        raise NSCError("Nothing is left to search; give a key some values: search.aperture=[1,10]")
    for key, dimension in space.items():
        for value in dimension.extremes if isinstance(dimension, Range) else dimension:
            try:
                check_heuristic(with_params(options, {key: value}))
            except NSCError as error:
                raise NSCError(f"In search.{key}: {error}") from error
    return space


def layers_needed(space: Space, options: Options, info: ModelInfo) -> list[int]:
    """The searched layers, and those that the untuned settings may read."""
    searched = space.get("layer", ())
    if isinstance(searched, Range):
        searched = tuple(range(int(searched.low), int(searched.high) + 1))
    return sorted({*searched, choose_layer(options, info)})


def _layers(given: Range | tuple[Any, ...], info: ModelInfo) -> Range | tuple[int, ...]:
    if given == ("all",):
        return Range(0, info.depth, whole=True)
    layers = []
    for layer in given.extremes if isinstance(given, Range) else given:
        require_integer("search.layer", layer, least=-info.depth - 1)
        layers.append(resolve_layer(info, int(layer)))
    if isinstance(given, Range):
        return Range(min(layers), max(layers), given.log, whole=True)
    return tuple(dict.fromkeys(layers))
