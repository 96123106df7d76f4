"""Where a JSON or YAML document keeps its concepts: in objects with fields, or in a plain tree."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source
from nsc.taxonomy.json_yaml import Path, spelt_path
from nsc.taxonomy.records.headings import KNOWN, listing, squeezed, translation

# As `squeezed` gives them. In a table these would rather be tiers or other things.
_CHILDREN = (
    *KNOWN["children"],
    *("subcategorie", "subcategory", "subclasse", "subtopic", "childnode"),
)
_WRAPPERS = (
    "taxonomy",
    "hierarchy",
    "tree",
    "term",
    "concept",
    "categorie",
    "label",
    "data",
    "item",
)
_FIELD_DEPTH = 3


class Item(NamedTuple):
    """A concept's place: an object or a label, under `key` if it is a mapping's entry."""

    path: Path
    value: Any
    key: str | None
    above: int | None


@dataclass
class Found:
    """Items, of which the last top lies in the list or mapping at `container`.

    Attributes:
        children: the field that items are nested in. In a plain tree that is their whole value.
        unread: other fields that hold lists of objects.
    """

    items: list[Item] = field(default_factory=list)
    container: Path | None = None
    is_tree: bool = False
    children: str | None = None
    unread: list[str] = field(default_factory=list)


def find_items(source: Source, data: Any) -> Found:
    return _Objects(source, data).best() or _plain_tree(source, data)


def entries(container: Any) -> Iterator[tuple[Any, Any]]:
    return iter(container.items()) if isinstance(container, dict) else enumerate(container)


def flattened(value: dict[str, Any], skipped: str | None = None) -> dict[Path, Any]:
    """An object's fields, with those of the mappings in it, by their paths."""
    fields: dict[Path, Any] = {}
    waiting: list[tuple[Path, dict[str, Any]]] = [((), value)]
    for start, mapping in waiting:
        for key, own in mapping.items():
            if own and type(own) is dict and len(start) < _FIELD_DEPTH - 1 and key != skipped:
                waiting.append(((*start, key), own))
            else:
                fields[(*start, key)] = own
    return fields


class _Objects:
    """Groups a document's objects by the fields that lead to them."""

    def __init__(self, source: Source, data: Any) -> None:
        self._source, self._data = source, data
        given = source.columns.given
        self._given = {squeezed(name): role for role, own in given.items() for name in own}
        self._role = cache(self._role_of)
        self._groups: dict[Path, Found] = defaultdict(Found)
        self._children = self._children_field()

    def best(self) -> Found | None:
        """The largest of the groups that have a hierarchy, or else of all."""
        self._search(self._data, (), ())
        if not self._groups:
            return None
        route = max(self._groups, key=lambda own: self._merit(self._groups[own]))
        found = self._groups[route]
        found.children = self._children
        found.unread = [
            str(own[-1])
            for own, group in self._groups.items()
            if own != route[: len(own)]
            and (group.container is not None or own[: len(route)] != route)
        ]
        for item in found.items:
            if not isinstance(item.value, str | dict):
                where = f"{self._source.name}, at {spelt_path(item.path)}"
                raise NSCError(f"{where}: this is no concept, unlike those beside it; correct it.")
        return found

    def _role_of(self, name: str) -> str | None:
        word = squeezed(name)
        if word in self._given:
            return self._given[word]
        if word in _CHILDREN:
            return "children"
        if (parts := translation(name)) and parts[0] in KNOWN["term"]:
            return "term"
        return next((role for role, words in KNOWN.items() if word in words), None)

    def _children_field(self) -> str | None:
        """The one that the user names, or a known one, or else one that is nested in itself."""
        ranks: dict[str, int] = {}
        waiting: list[tuple[Any, str | None]] = [(self._data, None)]
        while waiting:
            value, under = waiting.pop()
            for key, own in entries(value) if type(value) in (dict, list) else ():
                if type(own) not in (dict, list):
                    continue
                waiting.append((own, key if type(key) is str else under))
                if type(key) is not str or key in ranks:
                    continue
                if self._role(key) == "children":
                    word = squeezed(key)
                    ranks[key] = -1 if word in self._given else _CHILDREN.index(word)
                elif key == under and own and type(own) is list and not self._role(key):
                    ranks[key] = len(_CHILDREN)
        return min(ranks, key=ranks.__getitem__, default=None)

    def _is_object(self, value: Any) -> bool:
        """Whether it has a field that names it. In a plain tree, no key's value is text."""
        if type(value) is not dict:
            return False
        naming = ("term", "id", "code", "tiers", "path", "child", "child_id")
        for key, own in value.items():
            if own and isinstance(own, str) and self._role(key) in naming:
                return True
            if type(own) is list and own and self._given.get(squeezed(key)) == "tiers":
                return True
        inner = (
            (path, own)
            for path, own in flattened(value).items()
            if path[1:] and isinstance(own, str)
        )
        return any(self._role(".".join(map(str, path))) in naming for path, own in inner if own)

    def _is_keyed(self, value: Any) -> bool:
        """Whether it maps ids or labels to their objects."""
        if type(value) is not dict or not all(
            type(own) is dict or not own for own in value.values()
        ):
            return False
        filled = [own for own in value.values() if own]
        return bool(filled) and all(map(self._describes, filled))

    def _describes(self, value: dict[str, Any]) -> bool:
        """`children` may be a concept of a plain tree too, but then has other labels beside it."""
        roles = {key: self._role(key) for key in value}
        if any(role and isinstance(value[key], str) for key, role in roles.items()):
            return True
        links = ("children", "parent", "parent_id", "synonyms")
        is_linked = all(role in links and key.islower() for key, role in roles.items())
        return is_linked or self._is_object(value)

    def _holds_objects(self, value: Any) -> bool:
        return any(map(self._is_object, value)) if type(value) is list else self._is_keyed(value)

    def _search(self, value: Any, path: Path, route: Path) -> None:
        if self._is_object(value):
            self._take(self._groups[route], Item(path, value, None, None), route)
        elif self._holds_objects(value):
            self._groups[route].container = path
            for item in self._items(value, path, None):
                self._take(self._groups[route], item, route)
        elif type(value) in (dict, list):
            for step, own in entries(value):
                self._search(own, (*path, step), (*route, step) if type(step) is str else route)

    def _items(self, container: Any, path: Path, above: int | None) -> Iterator[Item]:
        is_keyed = type(container) is dict
        for step, own in entries(container):
            if is_keyed or own:
                yield Item((*path, step), own or {}, step if is_keyed else None, above)

    def _take(self, group: Found, item: Item, route: Path) -> None:
        at = len(group.items)
        group.items.append(item)
        for key, own in item.value.items() if type(item.value) is dict else ():
            if type(own) not in (dict, list):
                continue
            path = (*item.path, key)
            if key != self._children:
                if type(own) is list or not (self._role(key) or self._is_object(own)):
                    self._search(own, path, (*route, key))
            elif self._is_object(own):
                self._take(group, Item(path, own, None, at), route)
            elif type(own) is dict or not all(isinstance(child, str) for child in own):
                for child in self._items(own, path, at):
                    self._take(group, child, route)

    def _merit(self, group: Found) -> tuple[bool, int]:
        links = ("parent", "parent_id", "children", "path", "tiers")
        objects = (item.value for item in group.items if type(item.value) is dict)
        has_links = any(self._role(k) in links and v for own in objects for k, v in own.items())
        is_nested = any(item.above is not None for item in group.items)
        return (has_links or is_nested) and len(group.items) > 1, len(group.items)


def _plain_tree(source: Source, data: Any) -> Found:
    """Labels in lists, and mappings from a label to what lies under it."""
    path: Path = ()
    while isinstance(data, dict):
        inner = [key for key, value in data.items() if not isinstance(value, str)]
        if len(inner) != 1 or squeezed(inner[0]) not in _WRAPPERS or not data[inner[0]]:
            break
        path, data = (*path, inner[0]), data[inner[0]]
    found = Found(container=path, is_tree=True)

    def take(value: Any, path: Path, above: int | None) -> None:
        if not isinstance(value, dict | list):
            raise NSCError(f"{source.name} holds no list or mapping; see docs/taxonomies.md.")
        for step, own in entries(value):
            if isinstance(step, str):
                if own and not isinstance(own, dict | list):
                    known = listing(list(value), source.columns, "fields")
                    raise NSCError(
                        f"{source.name}, at {spelt_path(path)}: no field is known as the terms': "
                        f"{known}. Give columns.term=NAME; "
                        f"or, if {step[:40]!r} is a concept, put its children in a list."
                    )
                found.items.append(Item((*path, step), own, step, above))
                take(own or [], (*path, step), len(found.items) - 1)
            elif isinstance(own, list):
                where = f"{source.name}, at {spelt_path((*path, step))}"
                raise NSCError(f"{where}: a list in a list has no name; write `name: [...]`.")
            elif isinstance(own, dict):
                take(own, (*path, step), above)
            elif own:
                found.items.append(Item((*path, step), own, None, above))

    take(data or [], path, None)
    return found
