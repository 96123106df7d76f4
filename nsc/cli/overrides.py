"""Hydra's `key=value` arguments: checking them, and the jobs that a multirun makes of them."""

import itertools
import json
import shlex
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from nsc.cli.as_typed import typed_override
from nsc.cli.schema import Groups
from nsc.errors import NSCError
from nsc.options.credentials import masked_config

OPTIONAL_GROUPS = ("experiment", "benchmark")
# The key that people mean when they give a group a name or path of their own.
_MEANT = {
    "model": "name",
    "terms": "file",
    "gold": "file",
    "corpus": "path",
    "states": "path",
    "index": "path",
    "constraints": "taxonomy",
    "tracking": "uri",
    "heuristic": "_target_",
}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def prepared(override: str) -> str:
    """The override as Hydra gets it: text stays as typed, and a URI's secrets are masked."""
    key, _, typed = override.partition("=")
    try:
        parsed = _parse(override := typed_override(override))
    except NSCError:
        # The message repeats the value, and masks only the secrets that are known.
        masked_config(typed.strip("'\""), key_of(key))
        raise
    if parsed.is_discrete_sweep() and "://" in typed:
        return (
            f"{key}={','.join(prepared(f'{key}={v}').partition('=')[2] for v in _values(parsed))}"
        )
    # An interpolation is masked once it is resolved.
    if parsed.is_sweep_override() or "${" in typed:
        return override
    value = masked_config(parsed.value(), key_of(key))
    return override if value == parsed.value() else f"{key}={spelt(value)}"


def checked(override: str, groups: Groups) -> str:
    """A single override, unless it names an unknown option or puts a value in a group's place."""
    key, value = key_of(override), override.partition("=")[2].strip("'\"")
    meant = f"{key}.{_MEANT[key]}={value}" if key in _MEANT else None
    if override.startswith("~") or (key in OPTIONAL_GROUPS and value in ("null", "[]")):
        return override
    if key in groups and value.removesuffix(".yaml") not in groups[key]:
        own = f"; for your own, write {meant}" if meant else "."
        raise NSCError(f"{key}={value} is unknown; choose one of: {', '.join(groups[key])}{own}")
    if meant and key not in groups and not value.startswith("{"):
        raise NSCError(f"{key} is a group of keys; set {meant}")
    return override


def spelt(value: object) -> str:
    """A value in Hydra's grammar."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spelt(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(spelt, value))}]"
    return quoted_value(value) if isinstance(value, str) else json.dumps(value)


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
    value = masked_config(value, key_of(key))
    if not set(value) & set("'\"$`\\!"):
        return f"\"{key}='{value}'\""
    return shlex.quote(f"{key}={quoted_value(value)}")
