"""Writing changed records back into the objects, or the plain tree, of JSON or YAML."""

import re
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from nsc.taxonomy.contents import Contents, LossyWriteError, Source
from nsc.taxonomy.editing.json_yaml import Editor, Entry
from nsc.taxonomy.json_yaml import Bare, Path
from nsc.taxonomy.records.chains import split_list
from nsc.taxonomy.records.changes import Addition, Changes, changes
from nsc.taxonomy.records.finding import Found, Item
from nsc.taxonomy.records.linking import Linked
from nsc.taxonomy.records.records import Record

_NUMBER = re.compile(r"\d+(\.\d+)*")
_REFERENCES = ("id", "code", "parent", "parent_id", "children", "child", "child_id")


@dataclass
class Fields:
    """How objects hold each role.

    Attributes:
        paths: each role's field.
        key: the role of the key, where objects are a mapping's values.
        lists: the roles that hold lists, and `wrapped` the key of each item, if items are objects.
    """

    paths: dict[str, Path] = field(default_factory=dict)
    key: str | None = None
    lists: set[str] = field(default_factory=set)
    wrapped: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    """The layout of a JSON or YAML file."""

    source: Source
    data: Any
    found: Found
    fields: Fields
    links: Linked
    is_bare = False

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.source.suffix:
            return None
        editor, made = Editor(self.source, self.data), changes(self.links, old, new)
        if made.added.get(None) and self.found.container is None:
            raise LossyWriteError("it has room for only one top")
        (_Tree if self.found.is_tree else _Objects)(self, editor).apply(made)
        return editor.edited()


@dataclass
class _Tree:
    """Changes a tree of labels, in which children are lists or else mappings."""

    document: Document
    editor: Editor

    def apply(self, made: Changes) -> None:
        items, editor = self.document.found.items, self.editor
        for path in (items[at].path for at in made.removed):
            is_alone = isinstance(path[-1], str) and len(editor.value(path[:-1])) == 1
            editor.remove(
                path[:-1] if is_alone and path[1:] and isinstance(path[-2], int) else path
            )
        for at, item in enumerate(items):
            label, below = made.updated.get(at, {}).get("term"), made.added.get(at, [])
            if item.key is not None:
                if label:
                    editor.rename(item.path, label)
                self._add(item.path, below)
            elif label or below:
                editor.put(
                    item.path, self._item(Addition({"term": label or item.value}, None, below))
                )
        self._add(self.document.found.container or (), made.added.get(None, []))

    def _add(self, path: Path, additions: list[Addition]) -> None:
        container = self.editor.value(path)
        as_list = isinstance(container, list) if container else self._has_lists
        if additions:
            self.editor.add(path, [self._entry(addition, as_list) for addition in additions])

    def _entry(self, addition: Addition, in_list: bool) -> Entry:
        if in_list:
            return None, self._item(addition)
        if self._has_lists and addition.below:
            return addition.record["term"], list(map(self._item, addition.below))
        below = dict(self._entry(own, False) for own in addition.below)
        return addition.record["term"], below or self._leaf

    def _item(self, addition: Addition) -> Any:
        label = addition.record["term"]
        return {label: list(map(self._item, addition.below))} if addition.below else label

    @cached_property
    def _has_lists(self) -> bool:
        return any(item.key is None for item in self.document.found.items)

    @cached_property
    def _leaf(self) -> Any:
        return next((item.value for item in self.document.found.items if not item.value), [])


@dataclass
class _Objects:
    """Changes objects. A new one has the fields that NSC reads, in the order of the others."""

    document: Document
    editor: Editor

    def apply(self, made: Changes) -> None:
        found, editor = self.document.found, self.editor
        for at in made.removed:
            editor.remove(found.items[at].path)
        for at, item in enumerate(found.items):
            updates, below = made.updated.get(at, {}), made.added.get(at, [])
            if isinstance(item.value, dict):
                self._update(item, updates)
                self._add((*item.path, str(found.children)), below)
            elif updates or below:
                record = self.document.links.records.values[at] | updates
                editor.put(item.path, self._value(Addition(record, at, below), keyed=False))
        self._add(found.container or (), made.added.get(None, []))

    def _update(self, item: Item, updates: Record) -> None:
        key = self.document.fields.key
        if item.key is not None and key in updates:
            self.editor.rename(item.path, updates[key])
        for role, text in updates.items():
            if path := self._paths.get(role):
                before = self.editor.value((*item.path, *path))
                if isinstance(before, list) and role not in ("term", "definition"):
                    self._update_list((*item.path, *path), before, self._field(role, text) or [])
                else:
                    self.editor.put((*item.path, *path), self._field(role, text))

    def _update_list(self, path: Path, before: list[Any], after: list[Any]) -> None:
        """Items that stay, in their order, are left as they are written."""
        kept = 0
        for at, item in enumerate(before):
            wanted = after[kept] if kept < len(after) else None
            is_object = isinstance(item, dict) and isinstance(wanted, dict)
            if wanted.items() <= item.items() if is_object else item == wanted:  # type: ignore[union-attr]
                kept += 1
            else:
                self.editor.remove((*path, at))
        if after[kept:]:
            self.editor.add(path, [(None, item) for item in after[kept:]])

    def _add(self, path: Path, additions: list[Addition]) -> None:
        if not additions:
            return
        container = self.editor.value(path)
        if isinstance(container, dict) and container and not self.document.fields.key:
            raise LossyWriteError("an only child is an object, where a list would take more")
        keyed = isinstance(container, dict) if container else self._nests_by_key
        self.editor.add(path, [self._entry(addition, keyed) for addition in additions])

    def _entry(self, addition: Addition, keyed: bool) -> Entry:
        key = addition.record[self.document.fields.key or "term"] if keyed else None
        return key, self._value(addition, keyed)

    def _value(self, addition: Addition, keyed: bool) -> Any:
        found, record = self.document.found, addition.record
        before = None if addition.like is None else found.items[addition.like].value
        has_text = record.get("definition") or record.get("synonyms") or record.get("id")
        if self._has_labels and not (
            addition.below or keyed or has_text or isinstance(before, dict)
        ):
            return record["term"]
        value: dict[Any, Any] = {}
        if isinstance(before, dict):
            value = {k: [] if k == found.children else deepcopy(v) for k, v in before.items()}
        was = self.document.links.records.values[addition.like or 0] if value else {}
        for role, path in self._paths.items():
            text = record.get(role, "")
            if text != was.get(role, "") or (role in self._usual and not was):
                *above, last = path
                inner = value
                for step in above:
                    inner[step] = inner.get(step) or {}
                    inner = inner[step]
                inner[last] = self._field(role, text)
        if addition.below:
            entries = [self._entry(own, self._nests_by_key) for own in addition.below]
            value[found.children] = dict(entries) if self._nests_by_key else [v for _, v in entries]
        return value

    def _field(self, role: str, text: str) -> Any:
        fields = self.document.fields
        is_list = role in fields.lists or (role not in fields.paths and role == "synonyms")
        if role == "children" and self.document.links.records.above:
            return {} if self._nests_by_key else []
        if not is_list:
            return self._typed(role, text) if text else None
        parts = [text] * bool(text) if role in ("term", "definition") else split_list(text)
        items = [self._typed(role, part) for part in parts]
        return [{fields.wrapped[role]: own} for own in items] if role in fields.wrapped else items

    def _typed(self, role: str, text: str) -> str:
        """An id among numbers is a number too."""
        is_number = role in _REFERENCES and self._has_bare_ids and _NUMBER.fullmatch(text)
        return Bare(text) if is_number else text

    @cached_property
    def _paths(self) -> dict[str, Path]:
        """Each role's field, with those that the objects lack and may need."""
        fields, objects = self.document.fields, self._objects
        order = {key: at for at, key in enumerate(dict.fromkeys(k for own in objects for k in own))}
        read = self.document.links.records.fields
        paths = {role: path for role, path in fields.paths.items() if role in read}
        paths = dict(sorted(paths.items(), key=lambda pair: order[str(pair[1][0])]))
        more = ["definition", "synonyms"]
        if self.document.links.kind == "links":
            more += ["id"] * ("id" not in read)
            more += ["parent"] * paths.keys().isdisjoint(("parent", "parent_id", "children"))
        return paths | {role: (role,) for role in more if role not in paths and role not in order}

    @cached_property
    def _objects(self) -> list[dict[str, Any]]:
        return [item.value for item in self.document.found.items if isinstance(item.value, dict)]

    @cached_property
    def _usual(self) -> set[str]:
        """The roles whose field every object has, even if it is empty."""
        paths = self._paths.items()
        return {
            role
            for role, path in paths
            if not path[1:] and all(path[0] in o for o in self._objects)
        }

    @cached_property
    def _has_labels(self) -> bool:
        return len(self._objects) < len(self.document.found.items)

    @cached_property
    def _nests_by_key(self) -> bool:
        return any(i.key is not None and i.above is not None for i in self.document.found.items)

    @cached_property
    def _has_bare_ids(self) -> bool:
        paths = [path for role, path in self._paths.items() if role in _REFERENCES]
        values = (own.get(str(path[0])) for own in self._objects for path in paths)
        return any(isinstance(value, Bare) and _NUMBER.fullmatch(value) for value in values)
