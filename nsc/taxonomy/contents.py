"""What passes between a taxonomy and its formats: a file's bytes, and its concepts and arcs."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.keys import keys_of, merged
from nsc.text.decoding import decode
from nsc.text.terms import name_some, term_key

MAX_DEPTH = 200
"""Of a path, in the formats that spell each one out."""

Arc = tuple[str, str]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A file as it was when read. `for_terms` says that its arcs will be ignored."""

    path: str | Path
    key: str
    data: bytes
    language: str | None = None
    encoding: str | None = None
    for_terms: bool = False

    @property
    def name(self) -> str:
        return f"{self.key}={self.path}"

    @property
    def suffix(self) -> str:
        return Path(self.path).suffix.lower()

    def text(self) -> str:
        return decode(self.data, self.encoding, self.name)


class Layout(Protocol):
    """How a file holds its contents."""

    def rewrite(self, old: "Contents", new: "Contents", suffix: str) -> bytes | None:
        """The file with `new` in place of `old` and all else kept; None for another format."""


@dataclass(frozen=True)
class Contents:
    """Concepts by id, and (parent, child) arcs. A concept without an id stands under its key.

    Attributes:
        reserved: ids that the file uses for other things, such as obsolete concepts.
        listed: the labels of a plain list, repeats included.
    """

    concepts: Mapping[str, Concept]
    arcs: Sequence[Arc]
    layout: Layout | None = None
    reserved: Collection[str] = ()
    listed: Sequence[str] = ()

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {id_: [] for id_ in self.concepts}
        for parent, child in dict.fromkeys(self.arcs):
            parents[child].append(parent)
        return parents

    @cached_property
    def needs_ids(self) -> bool:
        """Whether labels alone would lose something."""
        labels = {term_key(concept.label) for concept in self.concepts.values()}
        return len(labels) < len(self.concepts) or any(c.id for c in self.concepts.values())

    def path(self, id_: str) -> tuple[str, ...]:
        """The ids from a root down to this one, by each first parent."""
        path = [id_]
        while parents := self.parents[path[-1]]:
            path.append(parents[0])
            if len(path) > MAX_DEPTH:
                raise NSCError(
                    f"{self.concepts[id_].label!r} lies deeper than the limit of {MAX_DEPTH} "
                    "levels for paths; write another format, such as .tsv."
                )
        return tuple(reversed(path))


def identified(entries: Sequence[Concept], name: str) -> tuple[dict[str, Concept], list[str]]:
    """The distinct concepts by id, and the id of each entry."""
    try:
        distinct, places = merged(entries)
    except NSCError as error:
        raise NSCError(f"{name}: {error}") from None
    ids = ids_of(dict(zip(keys_of(distinct), distinct, strict=True)))
    return dict(zip(ids, distinct, strict=True)), [ids[place] for place in places]


def ids_of(concepts: Mapping[str, Concept]) -> list[str]:
    """Each concept's own id, or else its key."""
    taken = {concept.id for concept in concepts.values()}
    ids = []
    for key, concept in concepts.items():
        while not concept.id and key in taken:
            key += "'"
        ids.append(concept.id or key)
        taken.add(ids[-1])
    return ids


def without_stand_ins(concepts: Mapping[str, Concept]) -> dict[str, Concept]:
    """Formats that need an id take a bare concept's label for it, which is undone here."""
    if not any(concept.id == concept.label for concept in concepts.values()):
        return dict(concepts)
    uses = Counter(term_key(concept.label) for concept in concepts.values())
    return {
        id_: replace(c, id=None) if c.id == c.label and uses[term_key(c.label)] == 1 else c
        for id_, c in concepts.items()
    }


def live_arcs(
    source: Source,
    concepts: Mapping[str, Concept],
    arcs: Iterable[Arc],
    obsolete: Collection[str],
    outside: Collection[str] = (),
) -> list[Arc]:
    """The arcs among `concepts`. Any other end is obsolete, lies in another file, or dangles."""
    listed = list(dict.fromkeys(arcs))
    live = [arc for arc in listed if arc[0] in concepts and arc[1] in concepts]
    if obsolete:
        lost = sum(parent in obsolete and child in concepts for parent, child in listed)
        note = f", and with them {lost} arcs to concepts that are still in use" if lost else ""
        logger.warning("%s: %d obsolete concepts are skipped%s.", source.name, len(obsolete), note)
    absent = {
        end: (role, other)
        for parent, child in listed
        for end, role, other in ((parent, "parent", child), (child, "child", parent))
        if end not in concepts and end not in obsolete and other in concepts
    }
    for end, (role, other) in absent.items():
        if end not in outside and not source.for_terms:
            raise NSCError(
                f"{source.name}: {concepts[other].label!r} has the {role} {end!r}, which is not "
                "in the file; add it, or drop the link."
            )
    if absent and not source.for_terms:
        logger.warning(
            "%s: links to concepts of other files are skipped, as nothing is fetched: %s.",
            source.name,
            name_some(absent),
        )
    return live
