"""The tables of published benchmarks: trees, one large taxonomy, and pairs of words."""

import logging
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.evaluation.benchmark import Pair, PairBenchmark
from nsc.evaluation.graph_metrics import Arc
from nsc.taxonomy.contents import Contents
from nsc.taxonomy.reading import (
    announced,
    check_columns,
    check_sheet,
    open_source,
    read_contents,
    require_arcs,
)
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.tables import Row, Table
from nsc.text.terms import MAX_TERM_LENGTH, term_key

logger = logging.getLogger(__name__)

# BiBLESS marks a pair that runs the other way with -1.
_LABELS = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0, "-1": 0.0}

# WordNet joins words with an underscore, and some copies of Bansal's trees with `_$_`.
_JOINT = re.compile(r"_\$_|_")


def read_trees(table: Table) -> dict[str, list[Arc]]:
    """Each tree's arcs, from a table with `tree`, `child` and `parent` columns."""
    rows = table.columns("tree", "child", "parent")
    if rows is None:
        raise table.error(1, "no header with `tree`, `child` and `parent`; add one.")
    arcs = _arcs(table, [Row(row.line, row.cells[1:]) for row in rows])
    trees: dict[str, dict[Arc, int]] = {}
    for row, arc in zip(rows, arcs, strict=True):
        if not row.cells[0]:
            raise table.error(row.line, "the `tree` cell is empty; fill it in.")
        trees.setdefault(row.cells[0], {}).setdefault(arc, row.line)
    for lines in trees.values():
        graph = nx.DiGraph()
        graph.add_edges_from(lines)
        if not nx.is_directed_acyclic_graph(graph):
            line = max(lines[arc] for arc in nx.find_cycle(graph))
            raise table.error(line, "this arc closes a cycle; reverse or drop it.")
        _warn_of_parts(table, graph, lines)
    return {name: list(lines) for name, lines in trees.items()}


def read_definitions(table: Table, trees: Mapping[str, list[Arc]]) -> dict[str, dict[str, Concept]]:
    """Each tree's defined terms. With no `tree` column, a definition holds in every tree."""
    rows = table.columns("term", "definition", "tree") or table.columns("term", "definition")
    if rows is None:
        raise table.error(1, "no header with `term` and `definition`; add one.")
    rows = [row for row in rows if row.cells[1]]
    terms = respell(table, [Row(row.line, row.cells[:1]) for row in rows])
    given: dict[tuple[str, ...], str] = {}
    for row, (term,) in zip(rows, terms, strict=True):
        if given.setdefault((term_key(term), *row.cells[2:]), row.cells[1]) != row.cells[1]:
            raise table.error(row.line, f"{term!r} has a second definition; keep one.")
    defined = {
        name: {
            term: Concept(term, definition=definition)
            for term in dict.fromkeys(term for arc in arcs for term in arc)
            if (definition := given.get((term_key(term), name)) or given.get((term_key(term),)))
        }
        for name, arcs in trees.items()
    }
    if not any(defined.values()):
        raise NSCError(f"{table.name} defines none of the benchmark's terms; check the file.")
    return defined


def read_one_tree(path: str | Path, key: str, **reading: Any) -> Contents:
    """A taxonomy in any format. The published benchmarks' own layouts have their terms respelt."""
    from nsc.taxonomy.formats import FORMATS, TEXT

    check_sheet(reading.get("sheet"), [path])
    source = open_source(path, key, **reading)
    is_keyed = source.columns.given or source.hierarchy
    if FORMATS.get(source.suffix, TEXT).read is TEXT.read and not is_keyed:
        table = Table(path, key, source.encoding, source.data, source.sheet)
        if (rows := _published_rows(table)) is not None:
            arcs = _arcs(table, rows)
            terms = {term: Concept(term) for arc in arcs for term in arc}
            return announced(source, Contents(terms, arcs))
    contents = read_contents(source)
    check_columns({key: contents}, **reading)
    if contents.concepts:
        require_arcs(source, contents)
    Taxonomy.of(contents).without_cycles(source.name)
    return announced(source, contents)


def _published_rows(table: Table) -> list[Row] | None:
    """From lines of a number, a child and a parent, or from bare `child` and `parent` columns."""
    if (rows := table.columns("child", "parent")) is not None:
        says_more = any(table.columns("child", more) for more in ("child_id", "definition"))
        return None if says_more or not all(row.cells[1] for row in rows) else rows
    try:
        lines = table.lines()
    except NSCError:  # such a file may yet have another header
        return None
    if not lines or len(lines[0].cells) != 3 or not lines[0].cells[0].isdecimal():
        return None
    rows = []
    for row in lines:
        if len(row.cells) != 3 or not row.cells[0].isdecimal():
            raise table.error(
                row.line,
                "write a number, the child and the parent with tabs between, "
                "or give the table the header `child`, `parent`.",
            )
        rows.append(Row(row.line, row.cells[1:]))
    return rows


def _warn_of_parts(table: Table, graph: nx.DiGraph, lines: dict[Arc, int]) -> None:
    """A misspelt parent cuts a tree in two, and would silently change every figure."""
    largest = max(nx.weakly_connected_components(graph), key=len)
    if apart := [line for (parent, _), line in lines.items() if parent not in largest]:
        logger.warning(
            "%s, line %d: this arc is not joined to the rest of its tree; check its spelling.",
            table.name,
            min(apart),
        )


def _arcs(table: Table, rows: Sequence[Row]) -> list[Arc]:
    arcs = []
    for row, (child, parent) in zip(rows, respell(table, rows), strict=True):
        if child == parent:
            raise table.error(row.line, f"{child!r} is its own parent; drop the row.")
        arcs.append((parent, child))
    return arcs


def read_pairs(table: Table, fold: str, pos: str, tuning: bool) -> PairBenchmark:
    """With `auto`, the published protocol: the test fold for detection, all nouns for HyperLex."""
    graded = table.columns("word1", "word2", "score") is not None
    names = ("word1", "word2", "score" if graded else "label")
    rows = table.columns(*names)
    if rows is None:
        raise table.error(1, "no header with `word1`, `word2`, and `label` or `score`; add one.")
    terms = respell(table, [Row(row.line, row.cells[:2]) for row in rows])
    grade = _score if graded else _label
    pairs = {
        row.line: Pair(parent, child, grade(table, row))
        for row, (child, parent) in zip(rows, terms, strict=True)
    }
    usual_fold = "val" if tuning else "all" if graded else "test"
    fold, in_fold = _select(table, names, "fold", fold, usual_fold)
    _, in_pos = _select(table, names, "pos", pos, "n")
    kept = tuple(pair for line, pair in pairs.items() if line in in_fold and line in in_pos)
    return PairBenchmark(kept, graded, fold)


def _select(
    table: Table, names: tuple[str, ...], column: str, asked: str, usual: str
) -> tuple[str, set[int]]:
    """The value that `benchmark.<column>` comes to, and the lines that have it."""
    rows = table.columns(*names, column)
    if rows is None and asked not in ("auto", "all"):
        raise NSCError(f"{table.name} has no `{column}` column; leave benchmark.{column} out.")
    wanted = (usual if asked == "auto" else asked).casefold()
    if rows is None or wanted == "all":
        return "all", {row.line for row in table.columns(*names) or ()}
    for row in rows:
        if not row.cells[-1]:
            raise table.error(row.line, f"the `{column}` cell is empty; fill it in.")
    lines = {row.line for row in rows if row.cells[-1].casefold() == wanted}
    if rows and not lines:
        found = ", ".join(sorted({row.cells[-1] for row in rows})[:10])
        raise NSCError(
            f"{table.name} has no {column} named {wanted}; "
            f"set benchmark.{column} to all, or one of: {found}."
        )
    return wanted, lines


def _label(table: Table, row: Row) -> float:
    text = row.cells[2]
    label = _LABELS.get(text.casefold().replace("−", "-").removesuffix(".0"))
    if label is None:
        raise table.error(row.line, f"the label is {text!r}; write True, False, 1, 0 or -1.")
    return label


def _score(table: Table, row: Row) -> float:
    text = row.cells[2]
    try:
        # Ratings are small numbers, so a comma can only be the decimal mark.
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise table.error(row.line, f"the score is {text!r}; write a number.")
    return score


def respell(table: Table, rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """Each row's cells as terms. Spellings that differ only in case become the lower-case one."""
    plain = [tuple(_plain(table, row.line, cell) for cell in row.cells) for row in rows]
    spellings = {term_key(term): term for term in sorted({t for terms in plain for t in terms})}
    return [tuple(spellings[term_key(term)] for term in terms) for terms in plain]


def _plain(table: Table, line: int, cell: str) -> str:
    term = unicodedata.normalize("NFC", " ".join(_JOINT.sub(" ", cell).split()))
    if not term:
        raise table.error(line, "a term is missing; fill it in or drop the row.")
    if len(term) > MAX_TERM_LENGTH:
        raise table.error(line, f"a term is above the limit of {MAX_TERM_LENGTH} characters.")
    return term
