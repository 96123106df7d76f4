"""Last rows that are no terms: those past the limit, and rows of totals."""

import logging
import re
from collections.abc import Collection, Sequence

from nsc.text.tables import Row, Table
from nsc.text.terms import MAX_TERMS
from nsc.text.workbooks import UNUSABLE

_TOTAL = re.compile(r"(?:(?:grand|sub)\W?)?(?:totals?|sum|count)(: ?\d+)?:?", re.IGNORECASE)

logger = logging.getLogger(__name__)


def refuse_too_many(table: Table, rows: Sequence[Row]) -> None:
    if len(rows) > MAX_TERMS:
        raise table.error(
            rows[MAX_TERMS].line, f"above the limit of {MAX_TERMS:,} terms; split it."
        )


def refuse_total(table: Table, rows: Sequence[Row], label: str, known: Collection[int]) -> None:
    """Refuse a last row such as "Total" if its numbers show it to be a row of totals.

    `known` are the places of the columns that NSC reads, whose numbers are ids.
    """
    if not (total := _TOTAL.fullmatch(label)) or len(rows) < 2:
        return
    cells = enumerate(zip(*(row.cells for row in reversed(rows)), strict=False))
    columns = [column for place, column in cells if place not in known]
    numbers = [list(map(_number, column)) for column in columns]
    adds_up = any(own and abs(own - sum(filter(None, rest))) <= own / 100 for own, *rest in numbers)
    has_formula = any(own.startswith(UNUSABLE) and "formula" in own for own, *_ in columns)
    has_gap = any(not own.strip() and all(rest) for own, *rest in columns)
    if total[1] or adds_up or has_formula or (has_gap and any(own for own, *_ in numbers)):
        raise table.error(rows[-1].line, f"{label!r} is a row of totals, not a term; delete it.")
    if "total" in label.lower():
        logger.warning("%s, line %d: %r is read as a term.", table.name, rows[-1].line, label)


def _number(cell: str) -> float | None:
    found = re.fullmatch(r"\W?(\d[\d,. ]*)\W?", cell.strip())
    digits = re.sub(r"[,. ](?=\d{3}\b)", "", found[1] if found else "").replace(",", ".").strip()
    return float(digits) if re.fullmatch(r"\d+(\.\d*)?", digits) else None
