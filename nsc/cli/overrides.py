"""Hydra's `key=value` arguments: their grammar, and the jobs that a multirun makes of them."""

import itertools
import shlex
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from nsc.errors import NSCError


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def expand(overrides: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """Every combination of the listed values: its overrides, and the varied among them."""
    choices = {}
    for text in overrides:
        override = _parse(text)
        key = override.get_key_element()
        if not override.is_sweep_override():
            choices[key] = [text]
        elif override.is_hydra_override():
            raise NSCError(f"{text} varies Hydra's own config; give it one value.")
        elif not override.is_discrete_sweep():
            raise NSCError(f"{text} is a continuous range; list values, or search it by nsc.sweep.")
        else:
            choices[key] = [f"{key}={value}" for value in _values(override)]
    jobs = itertools.product(*choices.values())
    return [(list(job), [text for text in job if text not in overrides]) for job in jobs]


def require_single(overrides: Sequence[str]) -> None:
    for text in overrides:
        if _parse(text).is_sweep_override():
            raise NSCError(
                f"{text} lists several values; add -m to run each, put a list in [brackets], "
                f"or quote it as one value: {_quoted(text)}"
            )


def quoted_value(text: str) -> str:
    return QuotedString(text, Quote.double).with_quotes()


def _values(override: Override) -> list[str]:
    try:
        values = list(override.sweep_string_iterator())
    except HydraException:
        values = []
    if not values:
        raise NSCError(f"{override.input_line} gives no values; list them with commas.")
    return values


def _parse(text: str) -> Override:
    try:
        return OverridesParser.create().parse_override(text)
    except HydraException as error:
        if "=" not in text:
            raise NSCError(
                f"{text} is not of the form key=value; "
                """quote a value that holds a space, as in "corpus.path='my books'"."""
            ) from error
        raise NSCError(
            f"Cannot read {text}; quote a value that holds accents, commas or other signs: "
            f"{_quoted(text)}"
        ) from error


def _quoted(text: str) -> str:
    """The override as it must be typed: quoted once for Hydra, and once more for the shell."""
    key, _, value = text.partition("=")
    if not set(value) & set("'\"$`\\!"):
        return f"\"{key}='{value}'\""
    return shlex.quote(f"{key}={quoted_value(value)}")
