"""Files without a header: lists of paths, of arcs or of terms, and indented outlines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.files import guarded
from nsc.taxonomy.contents import Contents, Source, identified
from nsc.taxonomy.formats.trails import (
    Trail,
    from_paths,
    path_text,
    refuse_too_many,
    refuse_total,
    rerouted,
    split_path,
)
from nsc.text.tables import HEADER_DEPTH, MAX_LINE, Row, Table, heading, tidy
from nsc.text.terms import term_key

# These first lines leave nothing to guess in a file that NSC wrote.
_PATHS = "# root > ... > concept"
_PATHS_WITH_IDS = "# id - root > ... > concept"
_NUMBERED = re.compile(r"[^\s>]*\d[^\s>]* [-–] ")
_BULLET = re.compile(r"(?:[-*+•◦▪]|\d+[.)]) ")
_NOT_ARCS = "write `parent>child`, or give the table the header `parent`, `child`."


def is_declared(table: Table) -> bool:
    """Whether the first line says that this is a list of paths."""
    return table.first_line in (_PATHS, _PATHS_WITH_IDS)


def read(table: Table, source: Source) -> Contents:
    rows = table.lines()
    if (paths := _read_paths(table, rows, source.for_terms)) is not None:
        return paths
    if rows and all(_is_numbered_arc(row.cells) for row in rows) and not source.for_terms:
        ends = [Concept(cell) for row in rows for cell in row.cells[:0:-1]]
        concepts, ids = identified(ends, table.name)
        return Contents(concepts, list(zip(ids[::2], ids[1::2], strict=True)))
    for row in rows[HEADER_DEPTH:] if table.suffix != ".txt" else ():
        if {"term", "terms"} & set(map(heading, row.cells)):
            raise table.error(
                row.line,
                f"a header must be within the first {HEADER_DEPTH} rows; delete the notes above "
                "it, or, if this is a term, put the header `term` on top.",
            )
    for row in rows:
        if len(row.cells) > 1:
            unnamed = "several columns, but no header; name the column of terms `term`."
            raise table.error(row.line, unnamed if source.for_terms else _NOT_ARCS)
    return _read_outline(table, rows, source.for_terms)


def write(contents: Contents, suffix: str) -> bytes:
    """One line an arc, and one a root. A line follows its parent's, as siblings may be alike."""
    children: dict[str, list[str]] = {}
    for child, parents in contents.parents.items():
        for parent in parents or [""]:
            children.setdefault(parent, []).append(child)
    with_ids = contents.needs_ids or any(len(parents) > 1 for parents in contents.parents.values())
    lines = [_PATHS_WITH_IDS if with_ids else _PATHS]
    waiting: list[Trail] = [(root,) for root in reversed(children.get("", []))]
    while waiting:
        trail = waiting.pop()
        lines.append(guarded(_path_line(contents, trail, " - " if with_ids else "")))
        if len(lines[-1]) > MAX_LINE:
            raise NSCError(f"A path is above the limit of {MAX_LINE:,} characters; write .tsv.")
        if trail == contents.path(trail[-1]):
            waiting += [(*trail, child) for child in reversed(children.get(trail[-1], []))]
    return "\n".join([*lines, ""]).encode()


def _path_line(contents: Contents, trail: Trail, joint: str, arrow: str = " > ") -> str:
    path = arrow.join(path_text([tidy(contents.concepts[step].label)]) for step in trail)
    return (
        re.sub(r"(?<![^ ])-(?![^ ])", r"\\-", path_text(trail[-1:])) + joint + path
        if joint
        else path
    )


def _is_numbered_arc(cells: Sequence[str]) -> bool:
    """A row's number, the child and the parent, as in SemEval's taxonomies."""
    return len(cells) == 3 and cells[0].isdecimal() and not cells[2].isdecimal()


@dataclass(frozen=True)
class _Paths:
    """`joint` stands between an id and its path, and is empty where there are no ids."""

    table: Table
    rows: Sequence[Row]
    trails: Sequence[Trail]
    joint: str
    rooted: bool

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.table.suffix:
            return None
        example = next((row.cells[-1] for row in self.rows if ">" in row.cells[-1]), " > ")
        arrow = " > " if " > " in example else ">"

        def cells(contents: Contents, trail: Trail) -> list[str]:
            line = _path_line(contents, trail, self.joint, arrow)
            return (guarded(line) if suffix == ".txt" else line).split("\t")

        kept, further = rerouted(self.trails, old, new, rooted=self.rooted)
        changes = {
            row: [cells(new, now)] if now else []
            for row, was, now in zip(self.rows, self.trails, kept, strict=True)
            if now is None or cells(new, now) != cells(old, was)
        }
        return self.table.edited(None, changes, [cells(new, trail) for trail in further])


def _read_paths(table: Table, rows: Sequence[Row], for_terms: bool) -> Contents | None:
    declared = is_declared(table)
    texts = [" ".join(row.cells) for row in rows]
    if not declared and not any(">" in text or "→" in text for text in texts):
        return None
    joint = _joint(table, rows, texts)
    ids: list[str | None] = [None] * len(rows)
    for at, row in enumerate(rows if joint else ()):
        dash = joint if declared else " [-–] "
        parts = row.cells if joint == "\t" else re.split(dash, texts[at], maxsplit=1)
        if len(parts) != 2:
            raise table.error(row.line, "no id; write `id - root > concept`, as on other lines.")
        ids[at], texts[at] = ">".join(split_path(parts[0])), parts[1]
    paths = list(map(split_path, texts))
    spelt = {tuple(map(term_key, path)) for path in paths}
    is_path_list = all(path[:-1] in spelt for path in spelt if len(path) > 1)
    arrowed = sum(len(path) > 1 and all(path) for path in paths)
    if for_terms and not (declared or 2 * arrowed > len(paths) or (arrowed and is_path_list)):
        return None
    joined = {step for path in spelt if len(path) > 1 for step in path}
    may_be_alone = for_terms or declared or is_path_list or joint
    for row, path in zip(rows, paths, strict=True):
        if not all(path) or not (may_be_alone or term_key(path[0]) in joined):
            raise table.error(row.line, _NOT_ARCS)
    entries = [
        (row, path[:-1], Concept(path[-1], id=id_))
        for row, path, id_ in zip(rows, paths, ids, strict=True)
    ]
    concepts, arcs, trails = from_paths(table, entries, by_path=is_path_list or bool(joint))
    children = {child for _, child in arcs}
    rooted = is_path_list or bool(joint) or any(len(trail) > 2 for trail in trails)
    rooted = rooted and not any(trail[0] in children for trail in trails)
    return Contents(concepts, arcs, _Paths(table, rows, trails, joint, rooted))


def _joint(table: Table, rows: Sequence[Row], texts: Sequence[str]) -> str:
    if is_declared(table):
        return " - " if table.first_line == _PATHS_WITH_IDS else ""
    if all(len(row.cells) == 2 and re.fullmatch(r"[\w:.-]*\d\w*", row.cells[0]) for row in rows):
        return "\t"
    # In "A1 - Crops > A11 - Wheat", the numbers are a part of each label.
    numbered = sum(bool(_NUMBERED.match(text)) for text in texts)
    inner = [_NUMBERED.match(path[-1]) for path in map(split_path, texts) if len(path) > 1]
    return " - " if 2 * numbered > len(texts) and not all(inner) else ""


@dataclass(frozen=True)
class _Outline:
    table: Table
    rows: Sequence[Row]
    trails: Sequence[Trail]
    bullets: Sequence[str]

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.table.suffix or not self.rows:
            return None
        starts = [row.indent + bullet for row, bullet in zip(self.rows, self.bullets, strict=True)]
        by_depth = dict(zip(map(len, self.trails), starts, strict=True))
        steps = (b.indent[len(a.indent) :] for a, b in pairwise(self.rows))
        step = next(filter(None, steps), "  " if suffix in (".txt", ".md") else "\t")

        def cells(trail: Trail, start: str | None = None) -> list[str]:
            depth = min(len(trail), max(by_depth))
            start = step * (len(trail) - depth) + by_depth[depth] if start is None else start
            label = tidy(new.concepts[trail[-1]].label)
            return (start + (label if start.strip() or suffix != ".txt" else guarded(label))).split(
                "\t"
            )

        kept, further = rerouted(self.trails, old, new, rooted=True)
        stayed = {was: at for at, was in enumerate(self.trails) if kept[at] == was}
        moved = [trail for trail in [*kept, *further] if trail and trail not in stayed]
        rank = stayed | {trail: at for at, trail in enumerate(moved, len(self.rows))}
        changes: dict[Row, list[list[str] | None]] = {
            row: [] for row, was in zip(self.rows, self.trails, strict=True) if was not in stayed
        }
        last = self.rows[0]
        for trail in sorted(rank, key=lambda t: [rank.get(t[: n + 1], -1) for n in range(len(t))]):
            if trail not in stayed:
                changes.setdefault(last, [None]).append(cells(trail))
                continue
            last = self.rows[stayed[trail]]
            if new.concepts[trail[-1]].label != old.concepts[trail[-1]].label:
                changes[last] = [cells(trail, starts[stayed[trail]])]
        return self.table.edited(None, changes, [])


def _read_outline(table: Table, rows: Sequence[Row], for_terms: bool) -> Contents:
    """A plain list is an outline of one level."""
    indents = [len(row.indent.expandtabs(4)) for row in rows]
    if for_terms and not any(indents):
        refuse_too_many(table, rows)
    top = min(indents, default=0)
    nested = [row.cells[0] for row, indent in zip(rows, indents, strict=True) if indent > top]
    has_bullets = any(map(_BULLET.match, nested)) or table.suffix == ".md"
    bullets = [m[0] if has_bullets and (m := _BULLET.match(r.cells[0])) else "" for r in rows]
    entries = []
    above: list[tuple[int, str]] = []
    for row, indent, bullet in zip(rows, indents, bullets, strict=True):
        closed = [depth for depth, _ in above if depth >= indent]
        if closed and indent not in closed and not for_terms:
            raise table.error(row.line, "its indent matches no line above it; align it with one.")
        del above[len(above) - len(closed) :]
        label = row.cells[0].removeprefix(bullet)
        entries.append((row, [name for _, name in above], Concept(label)))
        above.append((indent, label))
    if rows:
        refuse_total(table, rows, rows[-1].cells[0], known=[0])
    concepts, arcs, trails = from_paths(table, entries, by_path=False)
    repeats = [concept.label for _, _, concept in entries] if not arcs else ()
    return Contents(concepts, arcs, _Outline(table, rows, trails, bullets), listed=repeats)
