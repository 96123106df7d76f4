"""From records to concepts and arcs, wherever the records keep the hierarchy."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from nsc.concept import Concept
from nsc.taxonomy.contents import Contents, Layout, identified, live_arcs
from nsc.taxonomy.keys import SENSE, Names
from nsc.taxonomy.records.chains import Chain, PathStyle, from_paths, path_style, split_list
from nsc.taxonomy.records.codes import MAX_LENGTH, Codes, are_codes
from nsc.taxonomy.records.headings import gives_arcs, squeezed, tiers_in
from nsc.taxonomy.records.misreading import (
    refuse_ids_as_terms,
    refuse_other_ids,
    refuse_tier_as_term,
)
from nsc.taxonomy.records.records import Record, Records
from nsc.text.terms import name_some, term_key

_NO_PARENT = {"0", "-1", "-", "null", "none", "na", "n/a", "nan", "\\n"}
_COMMA = re.compile("[,;] ?")
_INTEGER = re.compile(r"0*(\d+)(?:\.0+)?")
_IRI = re.compile(r"\w+://\S+|[A-Za-z]\w*:[\w.:-]+")
_AS_TEXT = "export the file again, with its codes as text."

logger = logging.getLogger(__name__)


@dataclass
class Linked:
    """What records say, and how each says it.

    Attributes:
        kind: `arcs`, `paths`, `codes`, `nested`, or `links` for parent and children fields.
        chains: for each record, a chain for each parent or path that it names.
        children: by record, the ids that its children field names.
        outside: by record and role, the ids that it names and the file lacks.
        by_id: whether parents and children are named by id.
        joint: what parts several in one cell, if any cell has several.
        ends_above: whether paths end at the parent, as the term has a field of its own.
        leaning: the records whose first tiers are blank, and repeat the record before.
        codes: for each record, its codes.
    """

    records: Records
    kind: str
    concepts: dict[str, Concept]
    chains: list[list[Chain]]
    children: dict[int, list[str]] = field(default_factory=dict)
    outside: dict[tuple[int, str], list[str]] = field(default_factory=dict)
    by_id: bool = False
    joint: str = ""
    style: PathStyle = field(default_factory=PathStyle)
    ends_above: bool = False
    leaning: set[int] = field(default_factory=set)
    codes: list[list[str]] = field(default_factory=list)

    def id_at(self, at: int) -> str:
        return self.chains[at][0][-1]

    def contents(self, layout: Layout) -> Contents:
        records, fields = self.records, self.records.fields
        arcs = [arc for own in self.chains for chain in own for arc in pairwise(chain)]
        arcs += [(self.id_at(at), child) for at, own in self.children.items() for child in own]
        for (at, role), absent in self.outside.items():
            step = -1 if role == "children" else 1
            arcs += [(other, self.id_at(at))[::step] for other in absent]  # type: ignore[misc]
        arcs = live_arcs(records.source, self.concepts, arcs)
        is_plain = self.kind == "links" and not gives_arcs(fields)
        ids = fields.get("id", "")
        has_codes = ids == fields.get("code") or ("code" in squeezed(ids) and are_codes(arcs))
        return Contents(
            self.concepts,
            arcs,
            layout,
            listed=[r.get("term", "") for r in records.values] if is_plain else (),
            fields=fields,
            names=records.names,
            is_inferred=True,
            may_be_flat=self.kind != "codes" and records.has_parent and not self.outside,
            ids_are_codes=has_codes,
        )


def linked(records: Records) -> Linked:
    records = _with_roles_settled(records)
    fields = records.fields
    if "child" in fields or "child_id" in fields:
        return _by_arcs(records)
    has_paths = bool(tiers_in(fields)) or "path" in fields or "paths" in fields
    has_links = records.has_parent or "children" in fields or "code" in fields or records.above
    only_terms = records.source.for_terms and "term" in fields and "id" not in fields
    if has_paths and not has_links and not only_terms:
        refuse_tier_as_term(records)
        return _by_paths(records)
    refuse_ids_as_terms(records)
    entries = _entries(records)
    if "code" in fields:
        return _by_codes(records, entries)
    return _by_links(records, entries)


def _with_roles_settled(records: Records) -> Records:
    """Roles that depend on the cells: beside `term`, a `code` or a `path` may mean anything."""
    fields, values, source = dict(records.fields), records.values, records.source
    if source.hierarchy and "id" in fields:
        fields.setdefault("code", fields["id"])
    if "code" in fields:
        fields.setdefault("id", fields["code"])
        if fields["id"] == fields["code"]:
            values = [
                r | dict.fromkeys(("id", "code"), r.get("id") or r.get("code", "")) for r in values
            ]
    if (
        "path" in fields
        and "term" in fields
        and not source.columns.tiers
        and not _leads_to_terms(values)
    ):
        del fields["path"]
    may_be_a_group = squeezed(fields.get("id", "id")) in ("code", "uri", "iri", "identifier")
    if may_be_a_group and squeezed(fields.get("term", "")) == "term" and "code" not in fields:
        named = {p for r in values for p in split_list(r.get("parent_id") or r.get("parent", ""))}
        is_named = squeezed(source.columns.id or "") == squeezed(fields["id"])
        if not is_named and "children" not in fields and named.isdisjoint(r["id"] for r in values):
            del fields["id"]
    if len(fields) < len(records.fields):
        values = [{role: record[role] for role in fields} for record in values]
    return replace(records, fields=fields, values=values)


def _leads_to_terms(values: Sequence[Record]) -> bool:
    """Whether paths are made of labels, and not of ids or the parts of an address."""
    paths = [record["path"] for record in values if record["path"]]
    if (style := path_style(paths)) is None or style.mark == ">":
        return style is not None
    labels = {term_key(record["term"]) for record in values}
    return all(term_key(style.split(path)[-1]) in labels for path in paths)


def _concept(label: str, id_: str | None, record: Mapping[str, str]) -> Concept:
    synonyms = split_list(record.get("synonyms", ""))
    return Concept(label, id=id_, definition=record.get("definition"), synonyms=synonyms)


def _entries(records: Records) -> list[Concept]:
    """Each record's concept. One with only an id has the label that another record gives it."""
    labels = {r["id"]: r["term"] for r in records.values if r.get("id") and r.get("term")}
    entries, unnamed = [], []
    for at, record in enumerate(records.values):
        id_, label = record.get("id"), record.get("term")
        if records.above and not id_ and label in labels:
            id_, label = label, None
        if not (label := label or labels.get(id_ or "")):
            if not id_:
                raise records.error(at, "it has no term; add one or drop it.")
            unnamed.append(label := id_)
        entries.append(_concept(label, id_, record))
    if unnamed and "term" in records.fields:
        note = "%s: concepts with no %s go by their id: %s."
        logger.warning(note, records.name, records.fields["term"], name_some(unnamed))
    return entries


def _by_arcs(records: Records) -> Linked:
    spans = []
    entries: list[Concept] = []
    for at, record in enumerate(records.values):
        ends = []
        for end, facts in (("parent", {}), ("child", record)):
            id_ = record.get(f"{end}_id")
            if label := record.get(end) or id_:
                # A run's table names a concept by its key, and a sense of it as "plant#2".
                if id_ and "score" in records.names:
                    label = SENSE.sub("", label)
                ends.append(_concept(label.removesuffix(f" [{id_}]"), id_, facts))
            elif end == "child":
                parent = ends[0].label if ends else "this row"
                raise records.error(at, f"{parent!r} has no child; add one or drop the row.")
        spans.append(slice(len(entries), len(entries) + len(ends)))
        entries += ends
    concepts, ids = identified(entries, records.name)
    return Linked(records, "arcs", concepts, [[tuple(ids[span])] for span in spans])


def _by_paths(records: Records) -> Linked:
    tiers, entries, leaning = tiers_in(records.fields), [], set()
    texts = [
        re.split(r"(?<!\\),", r["paths"]) if "paths" in r else [r.get("path", "")]
        for r in records.values
    ]
    style = path_style([text.strip() for own in texts for text in own]) or PathStyle()
    path: list[str] = []
    ends_above = "term" in records.fields
    for at, record in enumerate(records.values):
        for own in [[record[tier] for tier in tiers]] if tiers else map(style.split, texts[at]):
            while own and not own[-1]:
                own.pop()
            # A tier that is left blank, or merged with the cell above, is that of the row before.
            if blank := next((depth for depth, label in enumerate(own) if label), 0):
                leaning.add(at)
            path = (path + [""] * blank)[:blank] + own[blank:]
            label = record.get("term") or (path[-1] if path else "")
            if not label or not all(path):
                raise records.error(at, "a tier is empty; fill it in.")
            ancestors = path[:-1] if path and term_key(path[-1]) == term_key(label) else path
            ends_above = ends_above and (ancestors is path or not record.get("term"))
            entries.append((at, ancestors, _concept(label, record.get("id"), record)))
    concepts, chains = from_paths(records.name, records.error, entries, by_path=True)
    found = Linked(records, "paths", concepts, [[] for _ in texts], style=style, leaning=leaning)
    found.ends_above = ends_above
    for (at, _, _), chain in zip(entries, chains, strict=True):
        found.chains[at].append(chain)
    return found


def _by_codes(records: Records, entries: Sequence[Concept]) -> Linked:
    is_id = records.fields["code"] == records.fields["id"]
    cells = [record["code"] for record in records.values]
    codes = [[cell] if is_id and cell else split_list(cell.replace(";", "|")) for cell in cells]
    owners: dict[str, int] = {}
    for at, code in ((at, code) for at, own in enumerate(codes) for code in own):
        if len(code) > MAX_LENGTH:
            raise records.error(at, f"its code is above the limit of {MAX_LENGTH:,} characters.")
        first = entries[owners.setdefault(code, at)]
        if (first.id, term_key(first.label)) != (entries[at].id, term_key(entries[at].label)):
            raise records.error(
                at,
                f"{entries[at].label!r} has the code {code!r}, as {first.label!r} has; give each "
                f"its own, or, if a spreadsheet dropped zeros, {_AS_TEXT}",
            )
    concepts, ids = identified(entries, records.name)
    if records.source.for_terms:
        return Linked(records, "codes", concepts, [[(id_,)] for id_ in ids])
    scheme = Codes(owners)
    if code := scheme.mangled() or "":
        problem = f"the code {code!r} seems to have been made a number or a date; {_AS_TEXT}"
        raise records.error(owners[code], problem)
    if strays := scheme.strays():
        note = "%s: %s codes are tops, as the file has no code above them: %s."
        logger.warning(note, records.name, f"{len(strays):,}", name_some(strays))
    chains: list[list[Chain]] = []
    for id_, own in zip(ids, codes, strict=True):
        above = (ids[owners[parent]] for code in own if (parent := scheme.parents[code]))
        chains.append([(parent, id_) for parent in above if parent != id_] or [(id_,)])
    by_id = any(record.get("parent") in concepts for record in records.values)
    return Linked(records, "codes", concepts, chains, by_id=by_id, codes=codes)


def _by_links(records: Records, entries: list[Concept]) -> Linked:
    """From nesting, and from the fields that name parents or children."""
    if records.above:
        _part_from_ancestors(records, entries)
    concepts, ids = identified(entries, records.name)
    found = Linked(records, "nested" if records.above else "links", concepts, [])
    if "path" in records.fields:
        found.style = path_style([record["path"] for record in records.values]) or found.style
    references, own_parents = _References(found), []
    for at, id_ in enumerate(ids):
        parents = [] if records.source.for_terms else references.of(at, "parent")
        own_parents += [id_] * (id_ in parents)
        if records.above and (above := records.above[at]) is not None:
            parents.insert(0, ids[above])
        found.chains.append([(p, id_) for p in dict.fromkeys(parents) if p != id_] or [(id_,)])
        if children := references.of(at, "children"):
            found.children[at] = children
    absent = [*references.unlisted, *(id_ for own in found.outside.values() for id_ in own)]
    refuse_other_ids(records, dict.fromkeys(absent))
    if own_parents:
        _take_as_tops(found, own_parents)
    if references.roots and references.lists_roots:
        note = "%s: parents that have no row are taken as roots: %s."
        logger.warning(note, records.name, name_some(references.roots))
    if records.above and not records.source.for_terms:
        _warn_of_joined(found)
    return found


def _take_as_tops(found: Linked, own_parents: Sequence[str]) -> None:
    """Some files mark a top as its own parent. If none of these has a child, it is a cycle."""
    labels = name_some(found.concepts[id_].label for id_ in own_parents)
    inner = {chain[0] for own in found.chains for chain in own if chain[1:]}
    if inner.isdisjoint(own_parents):
        at = next(at for at in range(len(found.chains)) if found.id_at(at) == own_parents[0])
        found.chains[at].append((own_parents[0], own_parents[0]))
    else:
        note = "%s: a concept that is its own parent is a top: %s."
        logger.warning(note, found.records.name, labels)


def _part_from_ancestors(records: Records, entries: list[Concept]) -> None:
    """A label that is nested in itself, as in `rock: [rock, punk]`, is a second concept."""
    keys = [term_key(entry.label) for entry in entries]
    bare = [at for at, entry in enumerate(entries) if not entry.id]
    pairs = [
        (up, at) for at in bare for up in _ancestors(records.above, at) if keys[up] == keys[at]
    ]
    for at in {at for pair in pairs for at in pair if not entries[at].id}:
        line = [at, *_ancestors(records.above, at)]
        entries[at] = replace(entries[at], id="/".join(entries[up].label for up in line[::-1]))


def _ancestors(above: Sequence[int | None], at: int) -> Iterator[int]:
    while (parent := above[at]) is not None:
        yield (at := parent)


def _warn_of_joined(found: Linked) -> None:
    below: dict[int, set[str]] = defaultdict(set)
    for at, above in enumerate(found.records.above):
        if above is not None and not found.concepts[found.id_at(above)].id:
            below[above].add(found.id_at(at))
    first: dict[str, set[str]] = {}
    joined = [
        found.concepts[found.id_at(at)].label
        for at, own in below.items()
        if first.setdefault(found.id_at(at), own) != own
    ]
    if joined:
        logger.warning(
            "%s: a label is one concept wherever it stands, with all its parents and children. "
            "These have other children in each place, so rename any that mean two things: %s.",
            found.records.name,
            name_some(joined),
        )


class _References:
    """Looks up the parents and children that records name. A label with no record is a concept."""

    def __init__(self, found: Linked) -> None:
        self._found, self._records, concepts = found, found.records, found.concepts
        self._ids = {c.id: c.id for c in concepts.values() if c.id and "id" in found.records.fields}
        # A spreadsheet saves 007 as 7, and a column of numbers with a gap in it as decimals.
        numbers = [(n[1], id_) for id_ in self._ids if (n := _INTEGER.fullmatch(id_))]
        self._numbers = dict(numbers) if len(dict(numbers)) == len(numbers) else {}
        self._shapes = {re.sub(r"\d+", "0", id_) for id_ in self._ids if re.search(r"\d", id_)}
        self._labels = {concept.label for concept in concepts.values()}
        self._names: Names | None = None
        self._unlisted: dict[str, str] = {}
        self._labels_are_iris = 2 * sum(map(bool, map(_IRI.fullmatch, self._labels))) > len(
            concepts
        )
        values = found.records.values
        cells = {r.get("parent") or r.get("parent_id", "") for r in values}
        self.lists_roots = "" in cells
        cells |= {record.get("children", "") for record in values}
        parts = (part for cell in cells - self._labels for part in re.split("[,;|] ?", cell))
        found.by_id = bool(self._ids) and (
            any(cell in self._ids for cell in cells)
            or any(map(self._id, parts))
            or (self.lists_roots and cells.isdisjoint(self._labels))
        )
        self.roots: list[str] = []
        self.unlisted: list[str] = []

    def of(self, at: int, role: str) -> list[str]:
        record = self._records.values[at]
        own_id, name = record.get(f"{role}_id", ""), record.get(role, "")
        if not (cell := own_id or name):
            return []
        by_id = bool(own_id) or self._found.by_id
        if found := self._find(at, cell, by_id):
            return [found]
        parts, joint = split_list(cell), "|"
        if (comma := _COMMA.search(cell)) and any(map(self._id, _COMMA.split(cell))):
            parts, joint = list(filter(None, _COMMA.split(cell))), comma[0]
        if len(parts) > 1:
            self._found.joint = joint
        ids = []
        for part in parts:
            if found := self._find(at, part, by_id):
                ids.append(found)
            elif self._ids and part.casefold() in _NO_PARENT:
                continue
            elif not name or (self._ids and by_id) or (not own_id and self._is_an_id(part)):
                self._found.outside.setdefault((at, role), []).append(part)
            else:
                ids.append(self._added(name if own_id else part, own_id, role))
        return ids

    def _added(self, label: str, id_: str, role: str) -> str:
        if (key := term_key(label)) not in self._unlisted:
            self._unlisted[key] = id_ or label
            self._found.concepts[id_ or label] = Concept(label, id=id_)
            self.unlisted.append(label)
            self.roots += [label] * (role == "parent")
        return self._unlisted[key]

    def _is_an_id(self, text: str) -> bool:
        is_iri = bool(_IRI.fullmatch(text)) and not self._labels_are_iris
        return is_iri or re.sub(r"\d+", "0", text) in self._shapes

    def _id(self, cell: str) -> str | None:
        if cell in self._ids or cell == "0":
            return self._ids.get(cell)
        return self._numbers.get(number[1]) if (number := _INTEGER.fullmatch(cell)) else None

    def _find(self, at: int, cell: str, by_id: bool) -> str | None:
        if by_id and (found := self._id(cell)):
            return found
        if self._names is None:
            concepts = self._found.concepts
            self._names = Names({id_: Concept(c.label) for id_, c in concepts.items()})
        return self._names.find(cell, f"{self._records.name}, {self._records.place(at)},")
