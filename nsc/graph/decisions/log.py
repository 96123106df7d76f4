"""The log of decisions, and its file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from nsc.errors import NSCError, require_version
from nsc.files import atomic, write_table
from nsc.options.search import Constraints
from nsc.text.tables import Table

VERSION = 1
FILE = "decisions.tsv"

ARC_ACTIONS = ("accept", "move", "top", "reject", "keep")
CONCEPT_ACTIONS = ("add", "new", "rename", "merge", "dissolve", "omit")
_NEED_OTHER = ("accept", "move", "reject", "keep", "rename", "merge")


class Decision(NamedTuple):
    """One row. `other` is a parent, a new name, or the concept merged into.

    The rows of one `step` are undone together.
    """

    action: str
    term: str
    other: str = ""
    term_id: str = ""
    other_id: str = ""
    step: int = 0


COLUMNS = (*Decision._fields, "version", "check")


def read_decisions(path: str | Path, key: str, *, whole: bool = False) -> list[Decision]:
    """With `whole`, refuse a file that would lose columns by being written back."""
    table = Table(path, key)
    grid = table.grid(lambda names: names if {"action", "term"} <= set(names) else None)
    if grid is None:
        raise NSCError(f"{table.name} has no columns action and term; give a review's {FILE}.")
    if whole and (others := set(grid.header.names) - set(COLUMNS)):
        raise NSCError(f"{table.name} has a column {min(others)!r}, which would be lost; move it.")
    decisions = []
    for row in grid.rows:
        texts = (table.cell(row.line, cell) for cell in row.cells)
        cells = dict(zip(grid.header.names, texts, strict=True))
        version, step = cells.get("version") or str(VERSION), cells.get("step") or "0"
        if not all(text.isdecimal() and len(text) < 10 for text in (version, step)):
            raise table.error(row.line, "step and version must be whole numbers.")
        require_version(table.name, int(version), VERSION)
        if check := cells.get("check"):
            # The id beside a name that was retyped by hand is that of the former name.
            for side in ("term", "other"):
                if _check(cells.get(side, ""), cells.get(f"{side}_id", "")) not in check.split():
                    cells[f"{side}_id"] = ""
        named: Any = (cells.get(name, "") for name in Decision._fields[1:-1])
        decision = Decision(cells["action"].lower(), *named)._replace(step=int(step))
        if problem := _problem(decision):
            raise table.error(row.line, problem)
        decisions.append(decision)
    return decisions


def write_decisions(path: Path, decisions: Iterable[Decision]) -> None:
    """The file is whole, and on the disk, when this returns."""
    rows = []
    for row in decisions:
        sides = ((row.term, row.term_id), (row.other, row.other_id))
        rows.append((*row, VERSION, " ".join(_check(name, id_) for name, id_ in sides if id_)))
    with atomic(path) as scratch:
        write_table(scratch, COLUMNS, rows)
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())


def decisions_of(constraints: Constraints) -> list[Decision]:
    """From the file that `constraints.decisions` names, or from the rows that a result keeps."""
    given = constraints.decisions
    if isinstance(given, str | Path):
        return read_decisions(given, "constraints.decisions")
    try:
        rows = [Decision._make((*map(str, row[:5]), int(row[5]))) for row in given or ()]
    except (TypeError, ValueError, LookupError):
        raise NSCError(f"constraints.decisions is not a file; give a review's {FILE}.") from None
    if problem := next(filter(None, map(_problem, rows)), None):
        raise NSCError(f"constraints.decisions: {problem}")
    return rows


def _check(name: str, id_: str) -> str:
    """A checksum of a name with its id. The letter keeps it text in a spreadsheet."""
    return f"x{crc32(' '.join(f'{name} {id_}'.split()).encode()):x}"


def _problem(decision: Decision) -> str | None:
    if decision.action not in (actions := (*ARC_ACTIONS, *CONCEPT_ACTIONS)):
        return f"{decision.action!r} is no action; write one of {', '.join(actions)}."
    if not decision.term or (decision.action in _NEED_OTHER and not decision.other):
        return f"{decision.action} needs {'other' if decision.term else 'term'}; fill it in."
    return None
