"""The objects or the plain tree of a JSON or YAML document, as records."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nsc.errors import NSCError
from nsc.taxonomy.contents import Contents, Source
from nsc.taxonomy.editing.objects import Document, Fields
from nsc.taxonomy.json_yaml import Path, spelt_path
from nsc.taxonomy.records.chains import PathStyle, list_text
from nsc.taxonomy.records.finding import Found, Item, find_items, flattened
from nsc.taxonomy.records.headings import listing, roles_of, tier
from nsc.taxonomy.records.linking import linked
from nsc.taxonomy.records.records import Record, Records
from nsc.text.tables import tidy
from nsc.text.terms import name_some

_KEYS = "its keys"

logger = logging.getLogger(__name__)


def read(source: Source, data: Any) -> Contents:
    found = find_items(source, data)
    items = found.items
    above = [item.above for item in items] if any(i.above is not None for i in items) else []
    records = Records(
        source,
        source.name,
        lambda at: f"at {spelt_path(items[at].path)}",
        names=(),
        fields={"term": _KEYS},
        values=[{"term": tidy(str(_label(item)))} for item in items] if found.is_tree else (),
        above=above,
        repeats=False,
    )
    fields = Fields()
    if not found.is_tree:
        records, fields, found = _with_fields(records, found)
    links = linked(records)
    contents = links.contents(Document(source, data, found, fields, links))
    return replace(contents, fields={}) if found.is_tree else contents


def _label(item: Item) -> str:
    return item.value if item.key is None else item.key


def _with_fields(records: Records, found: Found) -> tuple[Records, Fields, Found]:
    source = records.source
    if records.above:
        found = _with_labels_nested(found)
        records = replace(records, above=[item.above for item in found.items])
    items = found.items
    flat = [flattened(i.value, found.children) if isinstance(i.value, dict) else {} for i in items]
    every = Counter(path for own in flat for path in own)
    # `parent: null` in one object stands for `parent: {id: 3}` in others.
    inner = {path[:depth] for path in every for depth in range(1, len(path))}
    paths = {".".join(map(str, path)): path for path in every if path not in inner}
    roles = roles_of(list(paths), source.columns, source.language, for_terms=source.for_terms)
    if found.children in paths and "child" not in roles:
        roles["children"] = str(found.children)
    fields = Fields({role: paths[name] for role, name in roles.items()})
    if any(item.key is not None for item in items):
        # A key is the id of an object that has a label, and else its label.
        fields.key = "id" if "term" in roles else "term"
        roles.setdefault(fields.key, _KEYS)
    if roles.keys().isdisjoint(("term", "id", "code", "child", "child_id", "path", tier(0))):
        known = listing(list(paths), source.columns, "fields")
        raise NSCError(f"{source.name} has no field of terms: {known}; give columns.term=NAME.")
    reader = _Reader(records, fields, source)
    values = [
        reader.record(at, item, own, roles)
        for at, (item, own) in enumerate(zip(items, flat, strict=True))
    ]

    def columns() -> Iterator[tuple[str, list[str]]]:
        for name in (name for name, path in paths.items() if 2 * every[path] > len(flat)):
            cells = (own.get(paths[name]) for own in flat)
            yield name, [cell if isinstance(cell, str) else "" for cell in cells]

    records = replace(
        records, names=list(paths), fields=roles, values=values, columns=columns, lists=fields.lists
    )
    if unread := [name for name in found.unread if name not in roles.values()]:
        note = "%s: the objects under %s are not read. If they are children, give columns.children."
        logger.warning(note, source.name, name_some(unread))
    return records, fields, found


def _with_labels_nested(found: Found) -> Found:
    """Where some children are objects, those that are only labels are items too."""
    items = list(found.items)
    for at, item in enumerate(found.items):
        children = item.value.get(found.children) if isinstance(item.value, dict) else None
        if isinstance(children, list) and all(isinstance(child, str) for child in children):
            start = (*item.path, str(found.children))
            items += [Item((*start, n), own, None, at) for n, own in enumerate(children) if own]
    return replace(found, items=items)


@dataclass
class _Reader:
    """Turns fields into text, and notes in `fields` how the lists among them are written."""

    records: Records
    fields: Fields
    source: Source

    def record(
        self, at: int, item: Item, flat: Mapping[Path, Any], roles: Mapping[str, str]
    ) -> Record:
        record = dict.fromkeys(roles, "")
        if isinstance(item.value, str):
            record["term" if "term" in roles else "id"] = tidy(item.value)
        for role, path in self.fields.paths.items():
            value = flat.get(path)
            if isinstance(value, str):
                record[role] = tidy(str(value))
            elif isinstance(value, list) and not (role == "children" and self.records.above):
                self.fields.lists.add(role)
                record[role] = self._joined(role, [self._text(at, role, v) for v in value if v])
        if item.key is not None and self.fields.key and not record[self.fields.key]:
            record[self.fields.key] = tidy(str(item.key))
        return record

    def _joined(self, role: str, texts: Sequence[str]) -> str:
        if role == "path":
            return PathStyle().text(texts)
        return " ".join(texts) if role in ("term", "definition") else list_text(texts)

    def _text(self, at: int, role: str, value: Any) -> str:
        """An item of a list, which may be an object such as `{id: 3}`."""
        if isinstance(value, dict) and role not in self.fields.wrapped:
            source = self.source
            own = roles_of(list(value), source.columns, source.language, for_terms=True)
            wanted = ("id", "term") if role.startswith("parent") else ("term",)
            keys = [own[role] for role in wanted if role in own] + ["val", "value", "text"]
            self.fields.wrapped[role] = next((key for key in keys if key in value), "")
        text = value.get(self.fields.wrapped[role]) if isinstance(value, dict) else value
        if not isinstance(text, str):
            name = ".".join(map(str, self.fields.paths[role]))
            raise self.records.error(at, f"{name!r} holds something other than text; correct it.")
        return tidy(str(text))
