"""Changing values of a JSON or YAML document in its text, so that all else stays as it is."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import yaml

from nsc.taxonomy.contents import LossyWriteError, Source
from nsc.taxonomy.editing.spans import Span, end_of, json_entries, yaml_spans
from nsc.taxonomy.json_yaml import JSON_LINES, YAML, Bare, Path, spelt_path

Entry = tuple[str | None, Any]
"""A mapping's key and value, or None and a list's item."""

_LITERAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false")
_LINE = re.compile(r"[^\r\n]*(\r\n?|\n)")
_INDENT = re.compile("[ \t]*")


@dataclass
class _Edits:
    """The changes to one list or mapping, by key or position."""

    replaced: dict[str | int, Any] = field(default_factory=dict)
    renamed: dict[str | int, str] = field(default_factory=dict)
    removed: set[str | int] = field(default_factory=set)
    added: list[Entry] = field(default_factory=list)


class Editor:
    """Collects changes to a document by their paths, and then makes them all at once."""

    def __init__(self, source: Source, data: Any) -> None:
        self._source, self._data, text = source, data, source.text()
        self._is_yaml, self._is_lines = source.suffix in YAML, source.suffix in JSON_LINES
        self._edits: dict[Path, _Edits] = defaultdict(_Edits)
        self._newline = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
        self._padding = "" if text.endswith(("\r", "\n")) else self._newline
        self._text = text + self._padding

    def value(self, path: Path) -> Any:
        """None if it is absent."""
        value = self._data
        for at, step in enumerate(path):
            if value and not isinstance(value, dict if isinstance(step, str) else list):
                raise LossyWriteError(f"{spelt_path(path[:at])} has no room for {step!r}")
            value = value.get(step) if isinstance(value, dict) else value[step] if value else None
        return value

    def put(self, path: Path, value: Any) -> None:
        """Replace a value, or add its key with any mappings that lead to it."""
        *above, step = path
        container = self.value(tuple(above))
        if isinstance(container, list) or (container and step in container):
            self._edits[tuple(above)].replaced[step] = value
        else:
            self.add(tuple(above), [(str(step), value)])

    def add(self, path: Path, entries: Sequence[Entry]) -> None:
        """Add entries to the end of a list or mapping, which may be empty or absent."""
        if (container := self.value(path)) and not isinstance(container, dict | list):
            raise LossyWriteError(f"{spelt_path(path)} is no list, and cannot take more")
        if container:
            self._edits[path].added += entries
        elif path:
            self.put(path, _container(entries))
        else:
            raise LossyWriteError("it is empty")

    def remove(self, path: Path) -> None:
        self._edits[path[:-1]].removed.add(path[-1])

    def rename(self, path: Path, key: str) -> None:
        self._edits[path[:-1]].renamed[path[-1]] = key

    def edited(self) -> bytes:
        # A YAML block without entries would be null.
        for path, edits in list(self._edits.items()):
            if path and not edits.added and len(edits.removed) == len(self.value(path)):
                del self._edits[path]
                self.put(path, type(self.value(path))())
        try:
            patches = [p for path, edits in self._edits.items() for p in self._patches(path, edits)]
        except KeyError:
            raise LossyWriteError("a changed value stands for another, as an alias") from None
        pieces, done = [], 0
        # Where two additions meet, the deeper one comes first.
        for start, end, _, text in sorted(patches, key=lambda patch: patch[:3]):
            if start < done:
                raise LossyWriteError("two changes fall on one value")
            if self._is_yaml and _has_comment(self._text[start:end]):
                raise LossyWriteError("a comment stands among the lines that must go")
            pieces += [self._text[done:start], text.replace("\n", self._newline)]
            done = end
        return self._source.encoded(
            "".join([*pieces, self._text[done:]]).removesuffix(self._padding)
        )

    def _patches(self, path: Path, edits: _Edits) -> Iterator[tuple[int, int, int, str]]:
        """Each stretch to replace, its rank among those at one place, and its new text."""
        whole, rank = self._span(path), -2 * len(path)
        spans = whole.inner
        for step, key in edits.renamed.items():
            yield spans[step].head, spans[step].head_end, rank, self._scalar(key)
        for step, value in edits.replaced.items():
            span = spans[step]
            if not whole.is_block:
                tall = self._is_tall(whole)
                yield span.start, span.end, rank, self._flow(value, self._indent(span.head), tall)
                continue
            # A comment stays on the entry's first line.
            first, more, rest = self._block(value, self._column(span.head), step).partition("\n")
            yield span.head_end + isinstance(step, str), span.end, rank - 1, first
            yield self._next_line(span.end), self._next_line(span.end), rank - 1, rest + more
        listed = list(spans.values())
        kept = [span for step, span in spans.items() if step not in edits.removed]
        gone = [at for at, step in enumerate(spans) if step in edits.removed]
        if not (gone or edits.added):
            return
        last = listed[-1]
        if whole.is_block:
            for span in (listed[at] for at in gone):
                start = span.head - self._column(span.head)
                # The first key of a list's item shares its line with the dash.
                keeps = self._text[start : span.head].rstrip()
                yield start, self._next_line(span.end), rank, keeps + "\n" * bool(keeps)
            lines = [self._line(entry, self._column(last.head)) + "\n" for entry in edits.added]
            yield self._next_line(last.end), self._next_line(last.end), rank, "".join(lines)
        elif not kept:
            value = _container(edits.added) if edits.added else type(self.value(path))()
            text = self._flow(value, self._indent(whole.head), self._is_tall(whole))
            yield whole.start, whole.end, rank, text
        else:
            for at in (at for at in gone if listed[at].head < kept[-1].head):
                yield listed[at].head, listed[at + 1].head, rank, ""
            indent = self._indent(last.head)
            starts_line = self._column(last.head) == len(indent)
            gap = f"\n{indent}" if starts_line else " " * self._is_spaced
            tall = self._is_tall(last) if self._text[last.start] in "[{" else starts_line
            texts = [self._flow_entry(entry, indent, tall) for entry in edits.added]
            yield kept[-1].end, last.end, rank, "".join(f",{gap}{text}" for text in texts)

    # Where things stand

    @cached_property
    def _root(self) -> Span:
        if self._is_yaml:
            return yaml_spans(self._text)
        start = len(self._text) - len(self._text.lstrip())
        return Span(start, start, start, len(self._text.rstrip()), self._is_lines)

    def _span(self, path: Path) -> Span:
        """The value's place, with those of its entries."""
        span, value = self._root, self._data
        for step in (*path, None):
            if not span.inner and not self._is_yaml:
                span.inner = json_entries(self._text, span.start + (not span.is_block), value)
            if not span.inner:
                raise KeyError(path)
            if step is not None:
                span, value = span.inner[step], value[step]
        return span

    def _is_tall(self, span: Span) -> bool:
        return self._text.find(self._newline, span.start, span.end) >= 0

    def _column(self, at: int) -> int:
        return at - self._text.rfind(self._newline[-1], 0, at) - 1

    def _indent(self, at: int) -> str:
        start = at - self._column(at)
        return self._text[start : end_of(_INDENT, self._text, start)]

    def _next_line(self, at: int) -> int:
        return end_of(_LINE, self._text, at)

    # New text, in the file's manner

    @cached_property
    def _step(self) -> str:
        """One level's indent."""
        found = re.search(r"[\r\n]([ \t]+)[^\s#]", self._text)
        return found[1] if found else "  "

    @cached_property
    def _list_step(self) -> int:
        """How far a block list's dashes stand to the right of its key."""
        found = re.search(r"(?m)^([ -]*)[^\r\n]*:[ ]*\r?\n( *)- ", self._text)
        return max(len(found[2]) - len(found[1]), 0) if found else 2

    @cached_property
    def _is_spaced(self) -> bool:
        return self._is_yaml or not re.search(r'":[^\s]|",["\[{]', self._text[:1000])

    def _scalar(self, value: Any) -> str:
        if isinstance(value, Bare) and (self._is_yaml or _LITERAL.fullmatch(value)):
            return value
        if not self._is_yaml or not isinstance(value, str):
            return json.dumps(value, ensure_ascii=self._is_escaped)
        style = None if value.isprintable() else '"'
        how: dict[str, Any] = {"default_flow_style": True, "allow_unicode": True, "width": 2**30}
        return yaml.safe_dump([str(value)], default_style=style, **how)[1:-2]

    @cached_property
    def _is_escaped(self) -> bool:
        return "\\u" in self._text and self._text.isascii()

    def _flow(self, value: Any, indent: str = "", tall: bool = False) -> str:
        """A value in brackets. A `tall` one has a line for each entry."""
        if not isinstance(value, dict | list):
            return self._scalar(value)
        ends, inner = "{}" if isinstance(value, dict) else "[]", indent + self._step
        texts = [self._flow_entry(entry, inner, tall) for entry in _entries(value)]
        if texts and tall:
            return f"{ends[0]}\n{inner}" + f",\n{inner}".join(texts) + f"\n{indent}{ends[1]}"
        return ends[0] + ("," + " " * self._is_spaced).join(texts) + ends[1]

    def _flow_entry(self, entry: Entry, indent: str, tall: bool) -> str:
        key = "" if entry[0] is None else f"{self._scalar(str(entry[0]))}:" + " " * self._is_spaced
        return key + self._flow(entry[1], indent, tall)

    def _line(self, entry: Entry, column: int) -> str:
        """An entry of a YAML block, or a line of JSON Lines."""
        key, value = entry
        if not self._is_yaml:
            return self._flow(value)
        head = "-" if key is None else f"{self._scalar(key)}:"
        return " " * column + head + self._block(value, column, 0 if key is None else key)

    def _block(self, value: Any, column: int, step: str | int) -> str:
        """What follows the dash or the key that stands at `column`."""
        if not value or not isinstance(value, dict | list):
            return "" if value is None else " " + self._flow(value)
        is_item = isinstance(step, int)
        inner = 2 if is_item else self._list_step if isinstance(value, list) else len(self._step)
        text = "\n".join([self._line(entry, column + inner) for entry in _entries(value)])
        return " " + text.lstrip(" ") if is_item else "\n" + text


def _has_comment(text: str) -> bool:
    return bool(re.search(r"(^|\s)#", re.sub(r"""(?<!\w)('[^'\n]*'|"[^"\n]*")+""", "", text)))


def _entries(value: dict[str, Any] | list[Any]) -> list[Entry]:
    return list(value.items()) if isinstance(value, dict) else [(None, item) for item in value]


def _container(entries: Sequence[Entry]) -> Any:
    return [value for _, value in entries] if entries[0][0] is None else dict(entries)
