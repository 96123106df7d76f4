"""JSON and YAML as lists, mappings and text, within limits. Every scalar stays as it is spelt."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source

MAX_NESTING = 400
"""Of lists and mappings. A level of concepts usually takes two."""

MAX_REPEATED = 1_000_000
"""The characters that YAML's aliases may stand for, with one for each list or mapping."""

YAML = (".yaml", ".yml")
JSON_LINES = (".jsonl",)

Path = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_WORD = re.compile(r"[\w.+-]+")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Bare(str):
    """A scalar that the file does not quote, such as `01.10`, `true` or `no`."""

    __slots__ = ()


def load(source: Source) -> Any:
    """The document. JSON Lines give a list."""
    try:
        data = _load_yaml(source) if source.suffix in YAML else _load_json(source)
    except RecursionError:
        raise _too_deep(source) from None
    level = [data]
    for _ in range(MAX_NESTING + 1):
        containers = [
            v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)
        ]
        level = [value for container in containers for value in container]
    if containers:
        raise _too_deep(source)
    return data


def spelt_path(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:40]}" for step in path)
    return "".join(steps).removeprefix(".") or "the top"


def _too_deep(source: Source) -> NSCError:
    return NSCError(f"{source.name} is nested deeper than the limit of {MAX_NESTING} levels.")


def _repeated_key(source: Source, key: str, where: str = "") -> NSCError:
    return NSCError(
        f"{source.name}{where}: the key {key[:200]!r} stands twice in one mapping, so one of its "
        "values would be lost; join them."
    )


def _load_json(source: Source) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            seen: dict[str, int] = {}
            twice = (key for at, (key, _) in enumerate(pairs) if seen.setdefault(key, at) != at)
            raise _repeated_key(source, next(twice))
        return found

    decoder = json.JSONDecoder(
        object_pairs_hook=mapping, parse_int=Bare, parse_float=Bare, parse_constant=Bare
    )
    text, line = source.text(), 0
    try:
        if source.suffix not in JSON_LINES:
            data = decoder.decode(text)
        else:
            data = []
            for line, own in enumerate(re.split("\r\n?|\n", text)):  # noqa: B007
                data += [decoder.decode(own)] if own.strip() else []
        if _SURROGATE.search(text):
            json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        where = f"{source.name}, line {line + error.lineno}"
        raise NSCError(f"{where}: not valid JSON ({error.msg}); correct it.") from None
    except UnicodeError:
        raise NSCError(
            f"{source.name} has half a character, such as \\ud83d; correct it."
        ) from None
    return data


@dataclass(slots=True)
class _Open:
    """A list or mapping that has begun. `size` is the document's at that point."""

    value: Any
    anchor: str | None = None
    size: int = 0
    key: str | None = None
    merged: list[Any] = field(default_factory=list)


def _load_yaml(source: Source) -> Any:
    """From the parser's events, so that the limits hold before anything is built."""
    stack = [_Open([])]
    anchors: dict[str | None, tuple[Any, int]] = {}
    size = repeated = 0
    for event in _events(source):
        kind, top = type(event), stack[-1]
        if kind in (yaml.MappingStartEvent, yaml.SequenceStartEvent):
            stack.append(_Open({} if kind is yaml.MappingStartEvent else [], event.anchor, size))
            size += 1
            if len(stack) > MAX_NESTING + 1:
                raise _too_deep(source)
            continue
        if kind is yaml.ScalarEvent:
            value, size = _scalar(event, top), size + len(event.value) + 1
            anchors[event.anchor] = value, len(event.value) + 1
        elif kind in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            value = _closed(stack.pop())
            anchors[top.anchor], top = (value, size - top.size), stack[-1]
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise _invalid(source, event.start_mark, f"*{event.anchor} has no whole value yet")
            value, own = anchors[event.anchor]
            size, repeated = size + own, repeated + own
            if repeated > MAX_REPEATED:
                raise NSCError(
                    f"{source.name} has aliases that repeat more than the limit of "
                    f"{MAX_REPEATED:,} characters; name those concepts by id instead."
                )
        else:
            continue
        if type(top.value) is list:
            top.value.append(value)
        elif top.key is None:
            if not isinstance(value, str):
                raise _invalid(source, event.start_mark, "a key is not text")
            if value in top.value:
                raise _repeated_key(source, value, f", line {event.start_mark.line + 1}")
            top.key = str(value)
        elif top.key == "<<" and type(value) in (dict, list):
            top.key, top.merged = None, value if type(value) is list else [value]
        else:
            top.value[top.key], top.key = value, None
    documents = [document for document in stack[0].value if document is not None]
    if len(documents) > 1:
        raise NSCError(f"{source.name} holds several YAML documents; make them one list.")
    return documents[0] if documents else None


def _events(source: Source) -> Iterator[Any]:
    try:
        yield from yaml.parse(source.text(), yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):
            raise _too_deep(source) from None
        raise _invalid(source, error.problem_mark, str(error.problem)) from None
    except yaml.YAMLError as error:
        raise _invalid(source, None, str(error).splitlines()[0]) from None


def _scalar(event: Any, container: _Open) -> str | None:
    """`null` is a term like any other, except as a key's value."""
    if event.style:
        return event.value
    is_value = container.key is not None
    if event.value in ("", "~") or (is_value and event.value in ("null", "Null", "NULL")):
        return None
    return Bare(event.value) if _WORD.fullmatch(event.value) else event.value


def _closed(container: _Open) -> Any:
    for other in container.merged:
        for key, value in other.items() if type(other) is dict else ():
            container.value.setdefault(key, value)
    return container.value


def _invalid(source: Source, mark: Any, problem: str) -> NSCError:
    where = f", line {mark.line + 1}" if mark else ""
    return NSCError(f"{source.name}{where}: not valid YAML ({problem}); correct it.")
