"""Tables with a header, as records: which sheet and which row to start from, and writing back."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nsc.errors import NSCError
from nsc.files import guarded
from nsc.taxonomy.contents import Contents, LossyWriteError, Source
from nsc.taxonomy.editing.table import edited_table, holds_only
from nsc.taxonomy.formats import lines
from nsc.taxonomy.formats.totals import refuse_too_many, refuse_total
from nsc.taxonomy.records.chains import Chain, path_style
from nsc.taxonomy.records.changes import Changes, changes, plain_record
from nsc.taxonomy.records.headings import (
    gives_arcs,
    roles_of,
    squeezed,
    tier,
    tiers_in,
    translation,
    unmatched,
)
from nsc.taxonomy.records.linking import Linked, linked
from nsc.taxonomy.records.records import Record, Records
from nsc.text.tables import MAX_LINE, TABLES, WORKBOOKS, Grid, Naming, Row, Table, delimited, tidy
from nsc.text.terms import name_some
from nsc.text.workbooks import new_workbook

logger = logging.getLogger(__name__)


def read(source: Source) -> Contents:
    table = _sheet_to_read(source)
    grids = () if lines.is_declared(table) else map(table.grid, _namings(source, table))
    grid = next(filter(None, grids), None)
    contents = _read_rows(table, grid, source) if grid else lines.read(table, source)
    return replace(contents, sheet=table.sheet or None)


def write(contents: Contents, suffix: str) -> bytes:
    """A new table, with a row for each arc and for each root."""
    names = ["id"] * contents.needs_ids + ["term", "parent", "definition", "synonyms"]
    rows = [names]
    for child, parents in contents.parents.items():
        chains: list[Chain] = [(parent, child) for parent in parents]
        for chain in chains or [(child,)]:
            record = plain_record(contents, chain, by_id=contents.needs_ids)
            rows.append([record[name] for name in names])
            if max(map(len, rows[-1])) > MAX_LINE:
                raise NSCError(
                    f"A cell of {record['term'][:30]!r} is above a table's limit of "
                    f"{MAX_LINE:,} characters; write another format, such as .ttl."
                )
    if suffix in WORKBOOKS:
        return new_workbook(rows)
    safe = ([guarded(cell) for cell in row] for row in rows)
    return delimited(safe, "," if suffix == ".csv" else "\t").encode()


def _namings(source: Source, table: Table | None = None) -> list[Naming]:
    """The ways to recognise a header: by several known columns, or else by one.

    The first comes first, since a title such as "Terms" would pass for the second.
    """
    # In a list of terms, `path` may be the first term.
    top = table.saved_text()[:MAX_LINE].splitlines() if table and source.for_terms else []
    has_paths = not source.for_terms or bool(path_style(top[1:]))
    return [
        partial(_roles, source=source, wide=wide, has_paths=has_paths) for wide in (True, False)
    ]


def _roles(
    names: tuple[str, ...], *, source: Source, wide: bool, has_paths: bool
) -> tuple[str, ...] | None:
    """The role of each column, or None if the row is no header."""
    roles = roles_of(names, source.columns, source.language, for_terms=source.for_terms)
    if wide:
        named = not roles.keys().isdisjoint(("term", "child", "child_id", tier(0)))
        fits = len(roles) > 1 and (named or (gives_arcs(roles) and bool({"id", "code"} & {*roles})))
        fits = fits or (len(roles) > 1 and "path" in roles and has_paths)
    else:
        given = {squeezed(name) for own in source.columns.given.values() for name in own}
        word = squeezed(roles.get("term") or roles.get("path") or roles.get("paths") or " ")
        # In a file with no header, a line of an outline or a numbered arc may hold such a word.
        is_row = source.suffix in TABLES and names[0][:1].isalpha()
        is_header = is_row if any(names[1:]) else word != "breadcrumb"
        is_path = "term" not in roles and is_header
        fits = word in ("term", *given) or bool(word and is_path and has_paths)
    by_name = {name: role for role, name in roles.items()}
    return tuple(by_name.get(name, "") for name in names) if fits else None


def _sheet_to_read(source: Source) -> Table:
    """The sheet that the user named, or else the one with the arcs, or the first with a header."""
    sheets = Table(source.path, source.key, source.encoding, source.data, source.sheet).sheets()
    if len(sheets) == 1:
        return sheets[0]
    namings = _namings(source)
    headers = [(sheet, found) for n in namings for sheet in sheets if (found := sheet.header(n))]
    if source.columns.given:
        # The sheets that the keys fit best.
        misses = [len(unmatched(source.columns, header.cells)) for _, header in headers]
        headers = [pair for pair, own in zip(headers, misses, strict=True) if own == min(misses)]
    headed = list(dict.fromkeys(sheet for sheet, _ in headers))
    candidates = headed if source.columns.given and headed else sheets
    with_arcs = [
        s for s in candidates if not (source.for_terms and headed) and _has_arcs(s, source)
    ]
    if len(with_arcs) > 1 or not (with_arcs or headed):
        problem = "arcs on several sheets" if with_arcs else "several sheets, and none has a header"
        titles = name_some(sheet.sheet for sheet in with_arcs or sheets)
        raise NSCError(f"{source.name} has {problem}: {titles}; choose one with sheet=.")
    chosen = (with_arcs or headed)[0]
    logger.warning("%s: the sheet %r is read; for another, give sheet=.", source.name, chosen.sheet)
    return chosen


def _has_arcs(sheet: Table, source: Source) -> bool:
    """Whether a column that gives arcs is filled, or most lines are paths."""
    rows = [line.split("\t") for line in sheet.saved_text().splitlines() if line.strip('\t"')]
    if (header := next(filter(None, map(sheet.header, _namings(source))), None)) is None:
        return 2 * sum(">" in "".join(cells) for cells in rows) > len(rows)
    links = ("parent", "parent_id", "children", "code", tier(1), *["id"] * bool(source.hierarchy))
    for place, role in enumerate(header.names):
        cells = ["".join(cells[place : place + 1]).strip() for cells in rows[header.above + 1 :]]
        if any(cells) if role in links else role in ("path", "paths") and path_style(cells):
            return True
    return False


def _read_rows(table: Table, grid: Grid, source: Source) -> Contents:
    places = {role: table.place(grid, role) for role in grid.header.names if role}
    names = [tidy(cell) for cell in grid.header.cells]
    fields = {role: names[place] for role, place in places.items()}
    rows: list[Row] = []
    values: list[Record] = []
    needs_term = "term" in fields and not translation(fields["term"]) and not _has_paths(fields)
    for row in grid.rows:
        record = {role: table.cell(row.line, row.cells[place]) for role, place in places.items()}
        if record["term"] if needs_term else any(record.values()):
            rows.append(row)
            values.append(record)
        elif other := not source.for_terms and (record.get("parent") or record.get("id")):
            raise table.error(row.line, f"the row of {other!r} has no term; add one or drop it.")
    if source.for_terms and not gives_arcs(fields) and not source.hierarchy:
        refuse_too_many(table, rows)
    if rows and "child" not in fields:
        last = [values[-1].get(role) for role in ("id", "path", *tiers_in(fields), "term")]
        refuse_total(table, rows, next(filter(None, reversed(last)), ""), places.values())

    def columns() -> Iterator[tuple[str, list[str]]]:
        return ((name, [row.cells[at].strip() for row in rows]) for at, name in enumerate(names))

    found = linked(
        Records(
            source, table.name, lambda at: f"line {rows[at].line}", names, fields, values, columns
        )
    )
    places = {role: names.index(name) for role, name in found.records.fields.items()}
    return found.contents(_Rows(table, grid, rows, places, found))


def _has_paths(fields: Mapping[str, str]) -> bool:
    has_parent = "parent" in fields or "parent_id" in fields
    return not has_parent and (tier(0) in fields or "path" in fields)


@dataclass(frozen=True)
class _Rows:
    """The layout of a table with a header. `rows` are the records', and `places` the roles'."""

    table: Table
    grid: Grid
    rows: Sequence[Row]
    places: Mapping[str, int]
    found: Linked

    @property
    def is_bare(self) -> bool:
        reads_all = len(set(self.places.values())) == len(self.grid.header.cells)
        return reads_all and not self._is_keyed and holds_only(self.table, len(self.grid.rows) + 1)

    @property
    def _is_keyed(self) -> bool:
        """Whether the user's keys say how to read it, so that it must keep its columns."""
        columns = self.found.records.source.columns
        count = sum(map(len, columns.given.values()))
        return self.found.kind == "codes" or len(unmatched(columns, self.grid.header.cells)) < count

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.table.suffix:
            return None
        made, width = changes(self.found, old, new), len(self.grid.header.cells)
        more = self._further_roles(made)
        places = {**self.places, **{role: at for at, role in enumerate(more, width)}}

        def cells(record: Record, row: Sequence[str] = ("",) * width) -> list[str]:
            filled = [*row, *[""] * len(more)]
            for role in places:
                if role in record:
                    filled[places[role]] = record[role]
            return filled

        changed = {self.rows[at]: [cells(r, self.rows[at].cells)] for at, r in made.updated.items()}
        return edited_table(
            self.table,
            changed | {self.rows[at]: [] for at in made.removed},
            [cells(addition.record) for addition in made.added[None]],
            grid=self.grid,
            read_columns=places.values(),
            headings=[f"Tier {int(r[4:]) + 1}" if tiers_in([r]) else r for r in more],
        )

    def _further_roles(self, made: Changes) -> list[str]:
        """The columns that the changes need and the table lacks."""
        added = [addition.record for addition in made.added[None]]
        records = [*made.updated.values(), *added]
        texts = [role for role in ("definition", "synonyms") if role not in self.places]
        if self._is_keyed or "paths" in self.places:
            unwanted = [t for t in texts if not any(r.get(t) for r in made.updated.values())]
            texts = [role for role in texts if role not in unwanted]
            if left := [record["term"] for record in added if any(map(record.get, unwanted))]:
                note = "%s has no column for the definitions or synonyms of %s; they are left out."
                logger.warning(note, self.table.name, name_some(left))
        wanted = [*texts, *tiers_in({role for record in records for role in record})]
        if self.found.kind == "links" and not gives_arcs(self.places.keys() - {"path", tier(0)}):
            wanted.append("parent")
        if self.found.kind == "links" and "term" in self.places:
            wanted.append("id")
        more = [
            role for role in wanted if role not in self.places and any(r.get(role) for r in records)
        ]
        if tiers_in(more) and self.found.records.source.columns.tiers and self._is_keyed:
            last = self.found.records.fields[tiers_in(self.places)[-1]]
            raise LossyWriteError(f"it has no tier below {last!r}")
        return more
