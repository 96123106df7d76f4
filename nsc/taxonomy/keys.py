"""Merging repeated concepts, giving each a key, and looking concepts up by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.text.terms import name_some, term_key

SENSE = re.compile(r"#\d+$")


def keyed(concepts: Iterable[str | Concept]) -> dict[str, Concept]:
    """The distinct concepts in order, each under its label, or `label [id]` if that is shared."""
    distinct, _ = merged([as_concept(concept) for concept in concepts])
    return dict(zip(keys_of(distinct), distinct, strict=True))


def as_concept(given: str | Concept) -> Concept:
    return given if isinstance(given, Concept) else Concept(given)


def merged(entries: Sequence[Concept]) -> tuple[list[Concept], list[int]]:
    """The distinct concepts, and each entry's place among them.

    Entries of one label are one concept unless their ids or definitions differ.
    """
    labels = [term_key(entry.label) for entry in entries]
    owners = list(range(len(entries)))
    by_id: dict[str, int] = {}
    by_definition: dict[tuple[str, str], int] = {}
    by_spelling: dict[str, int] = {}
    by_label: dict[str, list[int]] = defaultdict(list)
    undefined: dict[int, None] = {}
    # The best-described entries go first, so that the order of rows decides nothing.
    for at in sorted(owners, key=lambda at: (not entries[at].id, not entries[at].definition)):
        entry, namesakes = entries[at], by_label[labels[at]]
        meaning = (labels[at], term_key(entry.definition or ""))
        if entry.id:
            owner = by_id.setdefault(entry.id, at)
            first = entries[owner]
            if labels[owner] != labels[at]:
                raise repeated_id(entry.id, first.label, entry.label)
            if entry.definition and by_definition.get(meaning) is None and owner != at:
                raise repeated_id(entry.id, first.definition or "", entry.definition)
        elif meaning in by_definition:
            owner = by_definition[meaning]
        elif entry.definition:
            owner = namesakes[0] if len(namesakes) == 1 and namesakes[0] in undefined else at
        else:
            owner = by_spelling.get(entry.label, namesakes[0] if namesakes else at)
        owners[at] = owner
        if owner == at:
            namesakes.append(at)
            by_spelling.setdefault(entry.label, at)
            undefined[at] = None
        if entry.definition:
            by_definition.setdefault(meaning, owner)
            undefined.pop(owner, None)
    groups: dict[int, list[Concept]] = {}
    for owner, entry in zip(owners, entries, strict=True):
        groups.setdefault(owner, []).append(entry)
    places = {owner: place for place, owner in enumerate(groups)}
    return list(map(_joined, groups.values())), [places[owner] for owner in owners]


def repeated_id(id_: str, first: str, second: str) -> NSCError:
    return NSCError(
        f"The id {id_!r} is repeated, for {name_some([first])} and {name_some([second])}; "
        "give each concept its own."
    )


def keys_of(concepts: Sequence[Concept]) -> list[str]:
    """The keys of distinct concepts. Those that share a label and have no id are numbered."""
    labels = [term_key(concept.label) for concept in concepts]
    uses = Counter(labels)
    keys = [concept.label for concept in concepts]
    taken = {label for label in uses if uses[label] == 1}
    numbers: dict[str, count[int]] = defaultdict(lambda: count(1))
    shared = [at for at, label in enumerate(labels) if uses[label] > 1]
    for at in sorted(shared, key=lambda at: (not concepts[at].id, concepts[at].definition or "")):
        mark: object = concepts[at].id or next(numbers[labels[at]])
        while term_key(key := f"{concepts[at].label} [{mark}]") in taken:
            mark = next(numbers[labels[at]])
        taken.add(term_key(key))
        keys[at] = key
    return keys


class Names:
    """Finds a concept by its key, label, id or synonym, as spelt or else in any case."""

    def __init__(self, concepts: Mapping[str, Concept]) -> None:
        self._concepts = concepts

    def find(self, name: str | Concept, where: str = "The input") -> str | None:
        """The concept's key. `where` opens the message for a name that fits several."""
        if isinstance(name, Concept):
            found = self._described(name)
            name = name.label
        else:
            found = self._named(name)
        if len(found) > 1:
            raise NSCError(
                f"{where} names {name!r}, which may be {name_some(found)}; write one of these."
            )
        return found[0] if found else None

    def _named(self, name: str) -> list[str]:
        if name in self._concepts:
            return [name]
        exact, folded = self._indexes
        return exact.get(name) or folded.get(term_key(name), [])

    def _described(self, concept: Concept) -> list[str]:
        """The keys that fit a concept. An id counts only with its label, as files reuse ids."""
        if concept.id and (found := self._named(f"{concept.label} [{concept.id}]")):
            return found
        found = self._named(concept.label)
        if len(found) > 1 and concept.definition:
            return [k for k in found if self._concepts[k].definition == concept.definition] or found
        return found

    @cached_property
    def _indexes(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """Keys by exact and by folded name. In each, a label comes before other names."""
        items = self._concepts.items()
        labels = [(concept.label, key) for key, concept in items]
        ids = [(concept.id, key) for key, concept in items if concept.id]
        long = [(f"{concept.label} [{concept.id}]", key) for key, concept in items if concept.id]
        keys = [(key, key) for key in self._concepts]
        synonyms = [(name, key) for key, concept in items for name in concept.synonyms]
        exact: dict[str, list[str]] = {}
        folded: dict[str, list[str]] = {}
        for kind in (long, ids, labels):
            exact |= _grouped(kind)
        for kind in (synonyms, keys, labels):
            folded |= _grouped((term_key(name), key) for name, key in kind)
        return exact, folded


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, key in dict.fromkeys(pairs):
        groups.setdefault(name, []).append(key)
    return groups


def _joined(entries: list[Concept]) -> Concept:
    if len(entries) == 1:
        return entries[0]
    return Concept(
        entries[0].label,
        id=next((entry.id for entry in entries if entry.id), None),
        definition=next((entry.definition for entry in entries if entry.definition), None),
        synonyms=[synonym for entry in entries for synonym in entry.synonyms],
    )
