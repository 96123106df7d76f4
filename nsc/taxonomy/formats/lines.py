"""Files without a header: lists of paths, of arcs or of terms, and indented outlines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.files import guarded
from nsc.taxonomy.contents import Arc, Contents, LossyWriteError, Source, identified
from nsc.taxonomy.editing.table import edited_table, holds_only
from nsc.taxonomy.formats.totals import refuse_too_many, refuse_total
from nsc.taxonomy.records.chains import Chain, PathStyle, from_paths, path_style, rerouted
from nsc.taxonomy.records.codes import are_codes
from nsc.taxonomy.records.headings import listing
from nsc.text.tables import HEADER_DEPTH, MAX_LINE, Row, Table, heading, tidy
from nsc.text.terms import term_key

# These first lines leave nothing to guess in a file that NSC wrote.
_PATHS = "# root > ... > concept"
_PATHS_WITH_IDS = "# id - root > ... > concept"
_ARROWS = PathStyle()
# As Google and Shopify write them: "443 - Furniture" and "gid://shopify/Category/fr : Furniture".
_NUMBERED = re.compile(r"(?=[^\s>]*(?:\d|://))[^\s>]+( [-–:] )")
_BULLET = re.compile(r"(?:[-*+•◦▪]|\d+[.)]) ")
_NOT_ARCS = "write `parent>child`, or give the table the header `parent`, `child`."


def is_declared(table: Table) -> bool:
    """Whether the first line says that this is a list of paths."""
    return table.first_line in (_PATHS, _PATHS_WITH_IDS)


def read(table: Table, source: Source) -> Contents:
    contents = _read(table, source)
    return replace(contents, is_inferred=True, may_be_flat=is_declared(table))


def _read(table: Table, source: Source) -> Contents:
    rows = table.lines()
    if rows and all(_is_numbered_arc(row.cells) for row in rows) and not source.for_terms:
        ends = [Concept(cell) for row in rows for cell in row.cells[:0:-1]]
        concepts, ids = identified(ends, table.name)
        arcs = list(zip(ids[::2], ids[1::2], strict=True))
        return Contents(concepts, arcs, _NumberedArcs(table, holds_only(table, len(rows))))
    if (paths := _read_paths(table, rows, source.for_terms)) is not None:
        return paths
    for row in rows[HEADER_DEPTH:] if table.suffix != ".txt" else ():
        if {"term", "terms"} & set(map(heading, row.cells)):
            raise table.error(
                row.line,
                f"a header must be within the first {HEADER_DEPTH} rows; delete the notes above "
                "it, or, if this is a term, put the header `term` on top.",
            )
    if any(row.cells[1:] for row in rows):
        raise _no_header(table, source, [row for row in rows if row.cells[1:]])
    return _read_outline(table, rows, source.for_terms)


def _no_header(table: Table, source: Source, rows: Sequence[Row]) -> NSCError:
    """The first of the widest rows near the top is most likely the header."""
    header = max(rows[:HEADER_DEPTH], key=lambda row: len(row.cells))
    known = listing(header.cells, source.columns)
    if source.for_terms:
        problem = f"several columns, but no `term`: {known}. Name it with columns.term=NAME."
    else:
        lead = (
            "" if source.key == "taxonomy" else "write `parent>child` lines, or name the columns; "
        )
        problem = (
            f"{lead}no heading is known as that of the terms: {known}. Give columns.term=NAME, "
            "with columns.id, columns.parent, columns.tiers or hierarchy=codes as needed; or, if "
            "the table has no header, add one, such as `parent`, `child`."
        )
    return table.error(header.line, problem)


def write(contents: Contents, suffix: str) -> bytes:
    """A new list of paths. Each follows its parent's, since siblings may share a label."""
    children: dict[str, list[str]] = {}
    for child, parents in contents.parents.items():
        for parent in parents or [""]:
            children.setdefault(parent, []).append(child)
    with_ids = contents.needs_ids or any(len(parents) > 1 for parents in contents.parents.values())
    lines = [_PATHS_WITH_IDS if with_ids else _PATHS]
    waiting: list[Chain] = [(root,) for root in reversed(children.get("", []))]
    while waiting:
        chain = waiting.pop()
        lines.append(guarded(_path_line(contents, chain, " - " if with_ids else "")))
        if len(lines[-1]) > MAX_LINE:
            raise NSCError(f"A path is above the limit of {MAX_LINE:,} characters; write .tsv.")
        if chain == contents.path(chain[-1]):
            waiting += [(*chain, child) for child in reversed(children.get(chain[-1], []))]
    return "\n".join([*lines, ""]).encode()


def _path_line(
    contents: Contents, chain: Chain, joint: str, style: PathStyle = _ARROWS, width: int = 0
) -> str:
    path = style.text(tidy(contents.concepts[step].label) for step in chain)
    id_ = re.sub(r"(?<![^ ])-(?![^ ])", r"\\-", _ARROWS.text(chain[-1:]))
    return id_.ljust(width) + joint + path if joint else path


def _arcs(chains: Sequence[Chain]) -> list[Arc]:
    return list(dict.fromkeys(arc for chain in chains for arc in pairwise(chain)))


def _is_numbered_arc(cells: Sequence[str]) -> bool:
    """A row's number, the child and the parent, as in SemEval's taxonomies."""
    return len(cells) == 3 and cells[0].isdecimal() and not cells[2].isdecimal()


@dataclass(frozen=True)
class _NumberedArcs:
    """The layout of a list of numbered arcs, which is only read."""

    table: Table
    is_bare: bool

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.table.suffix:
            return None
        raise LossyWriteError("NSC does not write numbered arcs")


@dataclass(frozen=True)
class _Paths:
    """The layout of a list of paths. `joint` parts an id from its path, if there are ids."""

    table: Table
    rows: Sequence[Row]
    chains: Sequence[Chain]
    joint: str
    style: PathStyle
    rooted: bool

    @property
    def is_bare(self) -> bool:
        return holds_only(self.table, len(self.rows) + is_declared(self.table))

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.table.suffix:
            return None
        # Shopify pads its ids to one width.
        padded = re.search(r"^\S+ +(?= [-–:] )", self.table.saved_text(), re.MULTILINE)
        width = len(padded[0]) if padded else 0

        def cells(contents: Contents, chain: Chain) -> list[str]:
            line = _path_line(contents, chain, self.joint, self.style, width)
            return (guarded(line) if suffix == ".txt" else line).split("\t")

        kept, further = rerouted(self.chains, old, new, rooted=self.rooted)
        changes = {
            row: [cells(new, now)] if now else []
            for row, was, now in zip(self.rows, self.chains, kept, strict=True)
            if now is None or cells(new, now) != cells(old, was)
        }
        return edited_table(self.table, changes, [cells(new, chain) for chain in further])


def _read_paths(table: Table, rows: Sequence[Row], for_terms: bool) -> Contents | None:
    declared = is_declared(table)
    # A comma in a label parts the cells of a CSV file that does not quote it.
    comma = table.bare_delimiter().strip()
    texts = [f"{comma} ".join(row.cells) for row in rows]
    joint = _joint(table, rows, texts)
    is_table = joint != "\t" and 2 * sum(len(row.cells) > 1 for row in rows) > len(rows)
    if is_table and not any(">" in text or "→" in text for text in texts[:1]):
        return None
    ids: list[str | None] = [None] * len(rows)
    for at, row in enumerate(rows if joint else ()):
        dash = joint if declared or joint == " : " else " [-–] "
        parts = row.cells if joint == "\t" else re.split(dash, texts[at], maxsplit=1)
        if len(parts) == 2:
            ids[at], texts[at] = ">".join(_ARROWS.split(parts[0])), parts[1]
    if (style := _ARROWS if declared else path_style(texts)) is None:
        return None
    paths = list(map(style.split, texts))
    spelt = {tuple(map(term_key, path)) for path in paths}
    is_path_list = all(path[:-1] in spelt for path in spelt if len(path) > 1)
    arrowed = sum(len(path) > 1 and all(path) for path in paths)
    is_most = 2 * arrowed > len(paths)
    if style.mark != ">":
        # Labels hold other marks too, as AC/DC does.
        is_outline = any(row.indent for row in rows)
        if is_outline or not (is_most and (is_path_list or not for_terms)):
            return None
    elif for_terms and not (declared or is_most or (arrowed and is_path_list)):
        return None
    joined = {step for path in spelt if len(path) > 1 for step in path}
    may_be_alone = for_terms or declared or is_path_list or joint
    for row, path, id_ in zip(rows, paths, ids, strict=True):
        if joint and id_ is None:
            raise table.error(row.line, f"no id; write `id{joint}path`, as on other lines.")
        if not all(path) or not (may_be_alone or term_key(path[0]) in joined):
            raise table.error(row.line, _NOT_ARCS)
    entries = [
        (row.line, path[:-1], Concept(path[-1], id=id_))
        for row, path, id_ in zip(rows, paths, ids, strict=True)
    ]
    by_path = is_path_list or bool(joint)
    concepts, chains = from_paths(table.name, table.error, entries, by_path=by_path)
    arcs = _arcs(chains)
    children = {child for _, child in arcs}
    rooted = by_path or any(len(chain) > 2 for chain in chains)
    rooted = rooted and not any(chain[0] in children for chain in chains)
    return Contents(
        concepts,
        arcs,
        _Paths(table, rows, chains, joint, style, rooted),
        ids_are_codes=joint == " : " and are_codes(arcs),
    )


def _joint(table: Table, rows: Sequence[Row], texts: Sequence[str]) -> str:
    if is_declared(table):
        return " - " if table.first_line == _PATHS_WITH_IDS else ""
    if all(len(row.cells) == 2 and re.fullmatch(r"[\w:.-]*\d\w*", row.cells[0]) for row in rows):
        return "\t"
    # In "A1 - Crops > A11 - Wheat", the numbers are a part of each label.
    numbered = [found[1] for text in texts if (found := _NUMBERED.match(text))]
    inner = [_NUMBERED.match(path[-1]) for path in map(_ARROWS.split, texts) if len(path) > 1]
    return numbered[0] if 2 * len(numbered) > len(texts) and not (inner and all(inner)) else ""


@dataclass(frozen=True)
class _Outline:
    """The layout of an indented outline."""

    table: Table
    rows: Sequence[Row]
    chains: Sequence[Chain]
    bullets: Sequence[str]

    @property
    def is_bare(self) -> bool:
        return holds_only(self.table, len(self.rows))

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.table.suffix or not self.rows:
            return None
        starts = [row.indent + bullet for row, bullet in zip(self.rows, self.bullets, strict=True)]
        by_depth = dict(zip(map(len, self.chains), starts, strict=True))
        steps = (b.indent[len(a.indent) :] for a, b in pairwise(self.rows))
        step = next(filter(None, steps), "  " if suffix in (".txt", ".md") else "\t")

        def cells(chain: Chain, start: str | None = None) -> list[str]:
            depth = min(len(chain), max(by_depth))
            start = step * (len(chain) - depth) + by_depth[depth] if start is None else start
            label = tidy(new.concepts[chain[-1]].label)
            return (start + (label if start.strip() or suffix != ".txt" else guarded(label))).split(
                "\t"
            )

        kept, further = rerouted(self.chains, old, new, rooted=True)
        stayed = {was: at for at, was in enumerate(self.chains) if kept[at] == was}
        moved = [chain for chain in [*kept, *further] if chain and chain not in stayed]
        rank = stayed | {chain: at for at, chain in enumerate(moved, len(self.rows))}
        changes: dict[Row, list[list[str] | None]] = {
            row: [] for row, was in zip(self.rows, self.chains, strict=True) if was not in stayed
        }
        last = self.rows[0]
        for chain in sorted(rank, key=lambda t: [rank.get(t[: n + 1], -1) for n in range(len(t))]):
            if chain not in stayed:
                changes.setdefault(last, [None]).append(cells(chain))
                continue
            last = self.rows[stayed[chain]]
            if new.concepts[chain[-1]].label != old.concepts[chain[-1]].label:
                changes[last] = [cells(chain, starts[stayed[chain]])]
        return edited_table(self.table, changes)


def _read_outline(table: Table, rows: Sequence[Row], for_terms: bool) -> Contents:
    """Read an indented outline, or a plain list as an outline of one level."""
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
        entries.append((row.line, [name for _, name in above], Concept(label)))
        above.append((indent, label))
    if rows:
        refuse_total(table, rows, rows[-1].cells[0], known=[0])
    concepts, chains = from_paths(table.name, table.error, entries, by_path=False)
    arcs = _arcs(chains)
    repeats = [concept.label for _, _, concept in entries] if not arcs else ()
    return Contents(concepts, arcs, _Outline(table, rows, chains, bullets), listed=repeats)
