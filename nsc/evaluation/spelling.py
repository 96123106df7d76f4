"""The terms of a benchmark file, as a user would have typed them."""

import re
import unicodedata
from collections.abc import Sequence

from nsc.text.tables import Row, Table
from nsc.text.terms import MAX_TERM_LENGTH, term_key

# WordNet joins words with an underscore, and some copies of Bansal's trees with `_$_`.
_JOINT = re.compile(r"_\$_|_")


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
