"""The types that every format uses: a file's bytes, and the concepts and arcs read from it."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.options.columns import Columns
from nsc.taxonomy.keys import keys_of, merged
from nsc.text.decoding import decode, encode_like
from nsc.text.tables import format_suffix
from nsc.text.terms import name_some, term_key

DEFAULT_PREFIX = "NSC:"
MAX_DEPTH = 200
"""Of a path, in the formats that spell each one out."""

Arc = tuple[str, str]

_OUTSIDE = (
    ("parent", "parents", "a concept with no other parent is a top"),
    ("child", "children", "such links are skipped"),
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A file's bytes, unpacked if it is gzipped, and the options for reading it.

    With `for_terms`, its arcs are ignored.
    """

    path: str | Path
    key: str
    data: bytes
    language: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: Columns = field(default_factory=Columns)
    hierarchy: str | None = None
    for_terms: bool = False

    @property
    def name(self) -> str:
        return f"{self.key}={self.path}"

    @property
    def suffix(self) -> str:
        """That of the format, without `.gz`."""
        return format_suffix(self.path)

    def text(self) -> str:
        return decode(self.data, self.encoding, self.name)

    def encoded(self, text: str) -> bytes:
        """Edited text in the encoding that the file has."""
        return encode_like(text, self.data, self.encoding)


class LossyWriteError(NSCError):
    """A file cannot take a change without losing something else that it holds."""


class Layout(Protocol):
    """The arrangement of a file that was read, which can write changes back into it."""

    @property
    def is_bare(self) -> bool:
        """Whether the file holds nothing but its concepts and arcs, so that it may be replaced."""

    def rewrite(self, old: "Contents", new: "Contents", suffix: str) -> bytes | None:
        """The file with `new` in place of `old` and all else kept; None for another format.

        Raises:
            LossyWriteError: with the reason, if the file cannot take the change.
        """


@dataclass(frozen=True)
class Contents:
    """Concepts by id, and (parent, child) arcs. A concept without an id stands under its key.

    Attributes:
        reserved: ids that the file uses for other things, such as obsolete concepts.
        listed: the labels of a plain list, repeats included.
        sheet: the title of the sheet that was read, for a workbook.
        fields: by role, such as `definition`, the column, field or property that was read.
        names: all of a table's columns, or of a document's fields.
        is_inferred: whether the layout was inferred, so that an edited file must be read back.
        may_be_flat: whether a lack of arcs is what the file says, and not a sign of misreading.
        ids_are_codes: whether an id begins with its parent's, so that a new one should too.
    """

    concepts: Mapping[str, Concept]
    arcs: Sequence[Arc]
    layout: Layout | None = None
    reserved: Collection[str] = ()
    listed: Sequence[str] = ()
    sheet: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    names: Sequence[str] = ()
    is_inferred: bool = False
    may_be_flat: bool = True
    ids_are_codes: bool = False

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {id_: [] for id_ in self.concepts}
        for parent, child in dict.fromkeys(self.arcs):
            parents[child].append(parent)
        return parents

    @cached_property
    def namesakes(self) -> int:
        """How many concepts repeat another's label."""
        return len(self.concepts) - len({term_key(c.label) for c in self.concepts.values()})

    @cached_property
    def needs_ids(self) -> bool:
        """Whether labels alone would lose something."""
        return bool(self.namesakes) or any(concept.id for concept in self.concepts.values())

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
    """The concepts without ids that only repeat their label, as some formats must write."""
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
    obsolete: Collection[str] = (),
) -> list[Arc]:
    """The arcs among `concepts`. Any other end is obsolete, or lies outside the file."""
    listed = list(dict.fromkeys(arcs))
    live = [arc for arc in listed if arc[0] in concepts and arc[1] in concepts]
    if obsolete:
        lost = sum(parent in obsolete and child in concepts for parent, child in listed)
        note = f", and with them {lost} arcs to concepts that are still in use" if lost else ""
        logger.warning("%s: %d obsolete concepts are skipped%s.", source.name, len(obsolete), note)
    for end, (one, several, outcome) in enumerate(_OUTSIDE):
        inside = (arc for arc in listed if arc[1 - end] in concepts)
        absent = dict.fromkeys(a[end] for a in inside if a[end] not in concepts)
        named = [id_ for id_ in absent if id_ not in obsolete]
        if named and not source.for_terms:
            counted = f"1 {one} is" if len(named) == 1 else f"{len(named):,} {several} are"
            note = "%s: %s not in the file, so %s: %s."
            logger.warning(note, source.name, counted, outcome, name_some(named))
    return live
