"""Tables with a header: of terms and their parents, of arcs, or of tiers."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.files import guarded
from nsc.taxonomy.contents import Contents, Source, identified
from nsc.taxonomy.formats import lines
from nsc.taxonomy.formats.trails import (
    Trail,
    from_paths,
    list_text,
    path_text,
    refuse_too_many,
    refuse_total,
    rerouted,
    split_list,
    split_path,
)
from nsc.taxonomy.keys import SENSE, Names
from nsc.text.tables import MAX_LINE, WORKBOOKS, Grid, Row, Table, delimited, heading, tidy
from nsc.text.terms import name_some, term_key
from nsc.text.workbooks import new_workbook

# Each column's headings, best first, without spaces and underscores.
_HEADINGS = {
    "child": "child hyponym childlabel childname",
    "term": "term label preflabel preferredlabel preferredterm name concept category "
    "categoryname title",
    "child_id": "childid",
    "id": "id uniqueid termid conceptid categoryid classid identifier uri iri code",
    "parent": "parent hypernym broader parentname parentlabel parentterm parentcategory "
    "broaderterm",
    "parent_id": "parentid parentuniqueid parentcategoryid parentcode parenturi broaderid",
    "definition": "definition description",
    "synonyms": "synonym altlabel alternativelabel",
    "path": "path fullpath categorypath breadcrumb",
}
_TIER = re.compile(r"(?:tier|level|l|category)(\d{1,2})")
_NO_PARENT = {"0", "-1", "-", "null", "none", "na", "n/a", "nan", "\\n"}

Record = dict[str, str]

logger = logging.getLogger(__name__)


def read(source: Source) -> Contents:
    table = Table(source.path, source.key, source.encoding, source.data)
    if lines.is_declared(table):
        return lines.read(table, source)
    namings = (partial(_names, wide=wide, for_terms=source.for_terms) for wide in (True, False))
    if (grid := next(filter(None, map(table.grid, namings)), None)) is None:
        return lines.read(table, source)
    places = {name: table.place(grid, name) for name in grid.header.names if name}
    records = {
        row: {name: table.cell(row.line, row.cells[place]) for name, place in places.items()}
        for row in grid.rows
    }
    for name in _lookalikes(grid, places, list(records.values())):
        del places[name]
        for record in records.values():
            del record[name]
    records = {row: record for row, record in records.items() if any(record.values())}
    layout = _Columns(table, grid, places)
    if "child" in places or "child_id" in places:
        return _read_arcs(layout, records)
    if layout.has_paths and not (source.for_terms and "term" in places and "id" not in places):
        return _read_tiers(layout, records)
    return _read_terms(layout, records, source.for_terms)


def write(contents: Contents, suffix: str) -> bytes:
    """One row an arc, and one a root."""
    names = ["id"] * contents.needs_ids + ["term", "parent", "definition", "synonyms"]
    rows = [names]
    for child, parents in contents.parents.items():
        trails: list[Trail] = [(parent, child) for parent in parents]
        for trail in trails or [(child,)]:
            record = _record(contents, trail, by_id=contents.needs_ids)
            rows.append([record[name] for name in names])
            if sum(map(len, rows[-1])) > MAX_LINE:
                raise NSCError(
                    f"The row of {record['term'][:30]!r} is above a table's limit of "
                    f"{MAX_LINE:,} characters; write another format, such as .ttl."
                )
    if suffix in WORKBOOKS:
        return new_workbook(rows)
    safe = ([guarded(cell) for cell in row] for row in rows)
    return delimited(safe, "," if suffix == ".csv" else "\t").encode()


def _names(headings: tuple[str, ...], *, wide: bool, for_terms: bool) -> tuple[str, ...] | None:
    """A `wide` header names more than a column of terms, which a title might do as well."""
    plain = [re.sub(r"[\s_-]|s$", "", name) for name in headings]
    chosen = {
        name: found
        for name, known in _HEADINGS.items()
        if (found := next((word for word in known.split() if word in plain), None))
    }
    has_parent = "parent" in chosen or "parent_id" in chosen
    lists_terms = chosen.get("term") == "term"
    is_stray = chosen.get("child") == "hyponym" and chosen.get("parent") == "parent"
    if not has_parent or (lists_terms and (for_terms or is_stray)):
        chosen.pop("child", None)
        chosen.pop("child_id", None)
    if "child" in chosen or "child_id" in chosen:
        # Beside `parent` and `child`, an id is the row's.
        chosen = {name: word for name, word in chosen.items() if name not in ("id", "term")}
    tiers = {word: int(tier[1]) for word in plain if (tier := _TIER.fullmatch(word))}
    if len(tiers) > 1:
        chosen |= {
            f"tier{n:02}": word for n, word in enumerate(sorted(tiers, key=tiers.__getitem__))
        }
    names = {word: name for name, word in chosen.items()}
    is_wide = len(chosen) > 1 and not chosen.keys().isdisjoint(
        ("term", "child", "child_id", "tier00", *(["id"] if has_parent or "path" in chosen else []))
    )
    fits = is_wide if wide else lists_terms or (plain == ["path"] and not for_terms)
    return tuple(names.get(word, "") for word in plain) if fits else None


def _lookalikes(grid: Grid, places: Mapping[str, int], records: Sequence[Record]) -> Iterator[str]:
    """Beside `term` or `child`, a heading such as `code` or `path` may mean anything."""
    spelt = {name: heading(grid.header.cells[place]) for name, place in places.items()}
    if "path" in places and "term" in places and not any(">" in r["path"] for r in records):
        yield "path"
    if not spelt.get("term", spelt.get("child", "")).startswith(("term", "child", "hyponym")):
        return
    if spelt.get("definition", "").startswith("description"):
        yield "definition"
    if not spelt.get("id", "id").removesuffix("s").endswith("id"):
        parents = {record.get("parent_id") or record.get("parent") for record in records}
        if not any(record["id"] and record["id"] in parents for record in records):
            yield "id"


def _concept(label: str, id_: str | None, record: Mapping[str, str]) -> Concept:
    synonyms = split_list(record.get("synonyms", ""))
    return Concept(label, id=id_, definition=record.get("definition"), synonyms=synonyms)


def _record(contents: Contents, trail: Trail, *, by_id: bool) -> Record:
    concept = contents.concepts[trail[-1]]
    parent = trail[-2] if len(trail) > 1 else ""
    label = tidy(concept.label)
    return {
        **dict.fromkeys(("term", "child"), label),
        **dict.fromkeys(("id", "child_id"), trail[-1] if by_id or concept.id else ""),
        "parent": parent and (parent if by_id else tidy(contents.concepts[parent].label)),
        "parent_id": parent,
        "definition": tidy(concept.definition or ""),
        "synonyms": list_text(map(tidy, concept.synonyms)),
    }


@dataclass(frozen=True)
class _Columns:
    """`by_id` says that the `parent` column holds ids. A row has a trail for each parent."""

    table: Table
    grid: Grid
    places: Mapping[str, int]
    trails: Sequence[tuple[Row, Trail]] = ()
    by_id: bool = False

    @property
    def tiers(self) -> list[str]:
        return sorted(name for name in self.places if name.startswith("tier"))

    @property
    def has_parent(self) -> bool:
        return "parent" in self.places or "parent_id" in self.places

    @property
    def has_paths(self) -> bool:
        return not self.has_parent and bool(self.tiers or "path" in self.places)

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.table.suffix:
            return None
        kept, further = rerouted([t for _, t in self.trails], old, new, rooted=self.has_paths)
        before: dict[Row, list[Record]] = defaultdict(list)
        after: dict[Row, list[Record]] = defaultdict(list)
        for (row, trail), now in zip(self.trails, kept, strict=True):
            before[row].append(self._spelt(old, trail))
            after[row] += [self._spelt(new, now)] if now else []
        changed: dict[Row, Record | None] = {}
        previous = None
        for row, was in before.items():
            # A blank tier repeats the row above, so it is filled in where that row changes.
            leans = self.has_paths and self.tiers and not row.cells[self.places["tier00"]].strip()
            if was != after[row] or (leans and previous in changed):
                changed[row] = None if leans or was[1:] else was[0]
            previous = row
        added = [self._spelt(new, trail) for trail in further]
        places = self._widened([*added, *(r for row in changed for r in after[row])])
        header, width = self.grid.header, max(len(self.grid.header.cells), max(places.values()) + 1)

        def cells(record: Record, row: Sequence[str] = (), was: Record | None = None) -> list[str]:
            filled = [*row, *[""] * (width - len(row))]
            for name, place in places.items():
                if was is None or name not in self.places or was.get(name) != record.get(name):
                    filled[place] = record.get(name, "")
            return filled

        changes = {
            row: [cells(record, row.cells, was) for record in after[row]]
            for row, was in changed.items()
        }
        if more := [name for name in places if name not in self.places]:
            headings = [re.sub(r"tier(\d+)", lambda m: f"Tier {int(m[1]) + 1}", n) for n in more]
            changes[Row(header.line, header.cells)] = [[*header.cells, *headings]]
        return self.table.edited(self.grid, changes, list(map(cells, added)))

    def _spelt(self, contents: Contents, trail: Trail) -> Record:
        record = _record(contents, trail, by_id=self.by_id)
        if self.tiers or "path" in self.places:
            path = (
                trail if self.has_paths or not trail[1:] else (*contents.path(trail[-2]), trail[-1])
            )
            labels = [tidy(contents.concepts[step].label) for step in path]
            record["path"] = path_text(labels)
            record |= {f"tier{n:02}": label for n, label in enumerate(labels) if self.tiers}
        return record

    def _widened(self, records: Sequence[Record]) -> dict[str, int]:
        """The columns' places, with those that these records need and the table lacks."""
        wanted = ["definition", "synonyms", *sorted({n for r in records for n in r if "tier" in n})]
        if not self.has_paths and not self.has_parent:
            wanted.append("parent")
        if "term" in self.places and not self.has_paths:
            wanted.append("id")
        more = [n for n in wanted if n not in self.places and any(r.get(n) for r in records)]
        return {**self.places, **{n: at for at, n in enumerate(more, len(self.grid.header.cells))}}


def _read_arcs(layout: _Columns, records: Mapping[Row, Record]) -> Contents:
    table, spans = layout.table, []
    entries: list[Concept] = []
    for row, record in records.items():
        ends = []
        for end, facts in (("parent", {}), ("child", record)):
            id_ = record.get(f"{end}_id")
            if label := record.get(end) or id_:
                # A run's table names a concept by its key, and a sense of it as "plant#2".
                if id_ and "score" in layout.grid.header.cells:
                    label = SENSE.sub("", label)
                ends.append(_concept(label.removesuffix(f" [{id_}]"), id_, facts))
            elif end == "child":
                parent = ends[0].label if ends else "this row"
                raise table.error(row.line, f"{parent!r} has no child; add one or drop the row.")
        spans.append((row, slice(len(entries), len(entries) + len(ends))))
        entries += ends
    concepts, ids = identified(entries, table.name)
    return _contents(layout, concepts, [(row, tuple(ids[span])) for row, span in spans])


def _read_tiers(layout: _Columns, records: Mapping[Row, Record]) -> Contents:
    paths = []
    path: list[str] = []
    for row, record in records.items():
        own = [record[tier] for tier in layout.tiers] or split_path(record["path"])
        while own and not own[-1]:
            own.pop()
        # A tier that is left blank, or merged with the cell above, is that of the row before.
        blank = next((at for at, label in enumerate(own) if label), 0)
        path = (path + [""] * blank)[:blank] + own[blank:]
        label = record.get("term") or (path[-1] if path else "")
        if not label or not all(path):
            raise layout.table.error(row.line, "a tier is empty; fill it in.")
        ancestors = path[:-1] if path and term_key(path[-1]) == term_key(label) else path
        paths.append((row, ancestors, _concept(label, record.get("id"), record)))
    if paths:
        refuse_total(layout.table, list(records), paths[-1][2].label, layout.places.values())
    concepts, arcs, trails = from_paths(layout.table, paths, by_path=True)
    layout = replace(layout, trails=list(zip(records, trails, strict=True)))
    return Contents(concepts, arcs, layout)


def _read_terms(layout: _Columns, records: Mapping[Row, Record], for_terms: bool) -> Contents:
    table, column = layout.table, "term" if "term" in layout.places else "id"
    for row in [row for row, record in records.items() if not record[column]]:
        if parent := not for_terms and (records[row].get("parent") or records[row].get("id")):
            raise table.error(row.line, f"the row of {parent!r} has no term; add one or drop it.")
    records = {row: record for row, record in records.items() if record[column]}
    rows = list(records)
    if for_terms and not layout.has_parent:
        refuse_too_many(table, rows)
    if rows:
        refuse_total(table, rows, records[rows[-1]][column], layout.places.values())
    entries = [_concept(r[column], r.get("id"), r) for r in records.values()]
    concepts, ids = identified(entries, table.name)
    if for_terms:
        return Contents(
            concepts, [], listed=() if layout.has_parent else [c.label for c in entries]
        )
    parents = _Parents(table, concepts, records)
    trails = [
        (row, (parent, id_) if parent else (id_,))
        for (row, record), id_ in zip(records.items(), ids, strict=True)
        for parent in parents.of(row, record) or [""]
    ]
    if parents.unlisted and parents.lists_roots:
        logger.warning(
            "%s: parents that have no row are taken as roots: %s.",
            table.name,
            name_some(concepts[id_].label for id_ in parents.unlisted.values()),
        )
    return _contents(replace(layout, by_id=parents.by_id), concepts, trails)


class _Parents:
    """Looks up the parent cells of a table of terms. A root with no row joins the concepts."""

    def __init__(
        self, table: Table, concepts: dict[str, Concept], records: Mapping[Row, Record]
    ) -> None:
        self._table, self._concepts = table, concepts
        self._ids = {concept.id for concept in concepts.values() if concept.id}
        self._names = Names({id_: Concept(c.label) for id_, c in concepts.items()})
        cells = {r.get("parent") or r.get("parent_id", "") for r in records.values()}
        labels = {concept.label for concept in concepts.values()}
        self.lists_roots = "" in cells
        self.by_id = bool(self._ids) and (
            any(map(self._id, cells)) or (self.lists_roots and cells.isdisjoint(labels))
        )
        self.unlisted: dict[str, str] = {}

    def of(self, row: Row, record: Record) -> list[str]:
        id_, name = record.get("parent_id", ""), record.get("parent", "")
        if not (cell := id_ or name):
            return []
        for parts in ([cell], split_list(cell), re.split("[,;] ?", cell) if self._ids else []):
            if parts and all(found := [self._find(row, part, bool(id_)) for part in parts]):
                return list(map(str, found))
        if self._ids and cell.casefold() in _NO_PARENT:
            return []
        if (self._ids and id_) or self.by_id or not name:
            raise self._table.error(
                row.line, f"the parent {cell!r} is not in the file; add it, or correct the cell."
            )
        if term_key(name) not in self.unlisted:
            self.unlisted[term_key(name)] = id_ or name
            self._concepts[id_ or name] = Concept(name, id=id_)
        return [self.unlisted[term_key(name)]]

    def _id(self, cell: str) -> str | None:
        # A column of numbers with a gap in it is often saved as decimals.
        return next((id_ for id_ in (cell, cell.removesuffix(".0")) if id_ in self._ids), None)

    def _find(self, row: Row, cell: str, is_id: bool) -> str | None:
        found = self._id(cell) if is_id or self.by_id else None
        return found or self._names.find(cell, f"{self._table.name}, line {row.line},")


def _contents(
    layout: _Columns, concepts: Mapping[str, Concept], trails: Sequence[tuple[Row, Trail]]
) -> Contents:
    arcs = list(dict.fromkeys((trail[0], trail[1]) for _, trail in trails if len(trail) > 1))
    return Contents(concepts, arcs, replace(layout, trails=trails))
