"""The search space: which settings a sweep varies, and over what."""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nsc.errors import NSCError

if TYPE_CHECKING:
    from optuna import Trial

Params = dict[str, Any]
"""One value for each searched key, by its dotted name."""

_WHOLE = ("layer", "solver.steps")
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"(log:)?\s*({_NUMBER})\s*\.\.\s*({_NUMBER})")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False
    whole: bool = False

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    @property
    def extremes(self) -> tuple[float, ...]:
        return (int(self.low), int(self.high)) if self.whole else (self.low, self.high)


Space = dict[str, Range | tuple[Any, ...]]
"""For each searched key, a range or its choices."""


def config_key(key: str) -> str:
    """A searched key as a run's config has it."""
    return "heuristic.name" if key == "heuristic" else key


def parse_space(search: Mapping[str, Any]) -> Space:
    """Read flat `search` entries: a list, `low..high`, `log:low..high`, one value, or None."""
    return {key: _dimension(key, given) for key, given in search.items() if given is not None}


def suggest(trial: "Trial", key: str, dimension: Range | tuple[Any, ...]) -> Any:
    if not isinstance(dimension, Range):
        return trial.suggest_categorical(key, dimension)
    if dimension.whole:
        return trial.suggest_int(key, int(dimension.low), int(dimension.high), log=dimension.log)
    return trial.suggest_float(key, dimension.low, dimension.high, log=dimension.log)


def grid(space: Space, most: int) -> list[Params] | None:
    """Every point of the space, or None if it has more than `most`."""
    axes: list[Any] = list(space.values())
    if any(isinstance(axis, Range) and not axis.whole for axis in axes):
        return None
    axes = [range(int(a.low), int(a.high) + 1) if isinstance(a, Range) else a for a in axes]
    if math.prod(map(len, axes)) > most:
        return None
    return [dict(zip(space, point, strict=True)) for point in itertools.product(*axes)]


def _dimension(key: str, given: Any) -> Range | tuple[Any, ...]:
    if isinstance(given, str) and ".." in given:
        return _range(key, given)
    choices = given if isinstance(given, list) else [given]
    if not choices or any(isinstance(choice, list | dict) for choice in choices):
        raise _invalid(key, given, "give a list such as [1,2], a range such as 1..5, or null")
    return tuple(dict.fromkeys(choices))


def _range(key: str, text: str) -> Range:
    match = _RANGE.fullmatch(text.strip())
    if match is None:
        raise _invalid(key, text, "write a range as 0..1, or as log:0.1..10")
    log, low, high = bool(match[1]), float(match[2]), float(match[3])
    if not (low < high and math.isfinite(high - low)):
        raise _invalid(key, text, "put the smaller number first")
    if log and low <= 0:
        raise _invalid(key, text, "start a log range above 0")
    if key in _WHOLE and not (low.is_integer() and high.is_integer()):
        raise _invalid(key, text, "give whole numbers")
    return Range(low, high, log, whole=key in _WHOLE)


def _invalid(key: str, given: object, fix: str) -> NSCError:
    return NSCError(f"search.{key}={given} is not valid; {fix}.")
