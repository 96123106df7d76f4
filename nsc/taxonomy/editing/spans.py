"""Where each value of a JSON or YAML document stands in its text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

_BETWEEN = re.compile(r"[\s,:]*")


@dataclass(slots=True)
class Span:
    """A value from `start` to `end`. Its key, or its dash, lies from `head` to `head_end`."""

    head: int
    head_end: int
    start: int
    end: int
    is_block: bool = False
    inner: dict[str | int, "Span"] = field(default_factory=dict)


def json_entries(text: str, start: int, container: Any) -> dict[str | int, Span]:
    """The entries of the list or mapping whose bracket ends at `start`, but not those in them."""
    decode, end = json.JSONDecoder(parse_int=str).raw_decode, start
    entries: dict[str | int, Span] = {}
    for at in range(len(container)):
        head = end_of(_BETWEEN, text, end)
        step, head_end = decode(text, head) if isinstance(container, dict) else (at, head)
        start = end_of(_BETWEEN, text, head_end)
        entries[step] = Span(head, head_end, start, end := decode(text, start)[1])
    return entries


def yaml_spans(text: str) -> Span:
    """The whole document. An alias has no entries of its own."""
    stack: list[tuple[Span, bool]] = [(Span(0, 0, 0, 0), False)]
    key: Any = None
    events: Any = yaml.parse(text, yaml.CSafeLoader)
    for event in events:
        (span, is_mapping), start, end = stack[-1], event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionEndEvent):
            # A block's own end lies past the comments and blank lines that follow it.
            span.end = next(reversed(span.inner.values())).end if span.is_block else end
            stack.pop()
        elif isinstance(event, yaml.NodeEvent) and is_mapping and key is None:
            key = event
        elif isinstance(event, yaml.NodeEvent):
            new = Span(start, start, start, start + len(text[start:end].rstrip()))
            if is_mapping:
                new.head, new.head_end = key.start_mark.index, key.end_mark.index
            elif span.is_block:
                new.head = text.rfind("-", 0, start)
                new.head_end = new.head + 1
            span.inner[getattr(key, "value", len(span.inner))], key = new, None
            if isinstance(event, yaml.CollectionStartEvent):
                new.is_block = not event.flow_style
                stack.append((new, isinstance(event, yaml.MappingStartEvent)))
    return next(span for span in stack[0][0].inner.values() if span.inner)


def end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start
