"""Known relations, which judge a graph."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from nsc.errors import NSCError
from nsc.text.tables import Table
from nsc.text.terms import builtin_path, name_some, term_key

_HEADERS = (("parent", "child"), ("parent", "term"), ("hypernym", "hyponym"))
_ARROW = re.compile(r"\s*(?:-?>|→)\s*")
_SENSE = re.compile(r"#\d+$")

Pairs = Iterable[str | Sequence[str]]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gold:
    """Known (parent, child) arcs. When `complete`, every other arc is known to be wrong."""

    arcs: tuple[tuple[str, str], ...]
    complete: bool = False


def read_gold(path: str | Path, terms: Sequence[str], complete: bool = False) -> Gold:
    """Read a table with `parent` and `child` columns, or lines such as `fruit>apple`."""
    table = Table(path, "gold.file")
    return _gold(_table_pairs(table), terms, complete, table.name)


def gold_from_pairs(pairs: Pairs, terms: Sequence[str], complete: bool = False) -> Gold:
    """Take (parent, child) pairs, or strings such as "fruit>apple"."""
    return _gold(_given_pairs(pairs, "gold"), terms, complete, "gold")


def relations(given: str | Path | Pairs, key: str) -> tuple[tuple[str, str], ...]:
    """The (parent, child) pairs of a file or a list, whatever terms they name."""
    is_file = isinstance(given, str) and (">" not in given or Path(given).exists())
    if isinstance(given, Path) or is_file:
        pairs = _table_pairs(Table(str(given), key))
    else:
        pairs = _given_pairs(given, key)
    return _gold(pairs, _first_spellings(pairs), False, key).arcs


def builtin_gold(name: str) -> Gold:
    """The model-labelled relations of a built-in list."""
    rows = Table(builtin_path(name), "terms").columns("parent", "term") or []
    return Gold(tuple((row.cells[0], row.cells[1]) for row in rows if row.cells[0]), complete=True)


def _table_pairs(table: Table) -> list[tuple[str, str]]:
    rows = next((rows for names in _HEADERS if (rows := table.columns(*names)) is not None), None)
    if rows is None:
        return _arrow_lines(table)
    for row in rows:
        if not row.cells[1]:
            raise table.error(row.line, f"{row.cells[0]!r} has no child; add one or drop the row.")
    pairs = [(row.cells[0], row.cells[1]) for row in rows if row.cells[0]]
    parents = {term_key(parent) for parent, _ in pairs}
    # A root has an empty parent cell. So has a cell that a spreadsheet merged with the one above.
    bare = [row.cells[1] for row in rows if not row.cells[0]]
    if bare := [child for child in bare if term_key(child) not in parents]:
        logger.warning("%s: rows with no parent are skipped: %s.", table.name, name_some(bare))
    return pairs


def _given_pairs(pairs: Pairs, key: str) -> list[tuple[str, str]]:
    arcs: list[tuple[str, str]] = []
    for pair in [pairs] if isinstance(pairs, str) else pairs:
        chain = _ARROW.split(pair.strip()) if isinstance(pair, str) else pair
        named = isinstance(chain, Collection) and all(isinstance(n, str) and n for n in chain)
        if not named or len(chain) < 2 or (len(chain) > 2 and chain is pair):
            raise NSCError(f"{key} holds {pair!r}; give (parent, child) pairs or 'parent>child'.")
        arcs += pairwise(chain)
    return arcs


def _first_spellings(pairs: list[tuple[str, str]]) -> list[str]:
    return list({term_key(term): term for pair in pairs[::-1] for term in pair}.values())


def _arrow_lines(table: Table) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for row in table.lines():
        chain = _ARROW.split(" ".join(row.cells))
        if len(chain) < 2 or not all(chain):
            raise table.error(
                row.line, "write `parent>child`, or give the table the header `parent`, `child`."
            )
        pairs += pairwise(chain)
    return pairs


def _gold(pairs: list[tuple[str, str]], terms: Sequence[str], complete: bool, name: str) -> Gold:
    exact = set(terms)
    spellings = {term_key(term): term for term in reversed(terms)}

    def respell(given: str) -> str | None:
        if given in exact:
            return given
        # graph.tsv names a sense as "plant#2".
        return spellings.get(term_key(given)) or spellings.get(term_key(_SENSE.sub("", given)))

    listed = {given: respell(given) for pair in pairs for given in pair}
    known = {given: term for given, term in listed.items() if term is not None}
    if unknown := [given for given in listed if given not in known]:
        raise NSCError(
            f"{name} names terms that are not in the list: {name_some(unknown)}; "
            "add them to the terms or drop their relations."
        )
    arcs = dict.fromkeys((known[parent], known[child]) for parent, child in pairs)
    if loops := [parent for parent, child in arcs if parent == child]:
        raise NSCError(f"{name} makes {name_some(loops)} its own parent; drop that relation.")
    if not arcs:
        raise NSCError(f"{name} holds no relations; add some, such as fruit>apple.")
    if both := [f"{parent}>{child}" for parent, child in arcs if (child, parent) in arcs]:
        logger.warning("%s lists relations in both directions: %s.", name, name_some(both))
    return Gold(tuple(arcs), complete)
