"""The search space: which settings a sweep varies, and over what."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nsc.errors import NSCError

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

    @property
    def grid(self) -> Sequence[float]:
        """All of a whole range, and the ends of another."""
        return range(int(self.low), int(self.high) + 1) if self.whole else self.extremes


Space = dict[str, Range | tuple[Any, ...]]
"""For each searched key, a range or its choices."""


def config_key(key: str) -> str:
    """A searched key as a run's config has it."""
    return "heuristic.name" if key == "heuristic" else key


def parse_space(search: Mapping[str, Any]) -> Space:
    """Read flat `search` entries: a list, `low..high`, `log:low..high`, one value, or None."""
    return {key: _dimension(key, given) for key, given in search.items() if given is not None}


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
