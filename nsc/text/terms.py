"""Lists of terms: the user's, and the built-in ones."""

import logging
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from nsc.errors import NSCError, require_choice
from nsc.text.tables import Table, tidy

MAX_TERMS = 100_000
MAX_TERM_LENGTH = 200
BUILT_IN = ("seed", "everyday")

T = TypeVar("T")

logger = logging.getLogger(__name__)


def term_key(term: str) -> str:
    """A term normalised for comparison: in lower case, tidied, and with composed accents."""
    return unicodedata.normalize("NFC", tidy(term).lower()).replace("’", "'")


def check_terms(terms: Iterable[str]) -> list[str]:
    """The terms in the order given, stripped, and each once."""
    kept: dict[str, str] = {}
    repeated = []
    for term in listed(terms):
        check_term(term)
        key = term_key(term)
        if key in kept:
            repeated.append(term)
        elif key:
            kept[key] = str(term).strip()
    warn_of_repeats(repeated)
    check_labels(list(kept.values()))
    return list(kept.values())


def listed(terms: Iterable[T]) -> list[T]:
    if isinstance(terms, str | bytes | Path) or not isinstance(terms, Iterable):
        raise NSCError(f"terms={terms!r} is a single value; give a list of terms.")
    given = list(islice(terms, MAX_TERMS + 1))
    if len(given) > MAX_TERMS:
        raise NSCError(f"The list is above the limit of {MAX_TERMS:,} terms; split it.")
    return given


def check_labels(labels: Sequence[str], least: int = 2) -> None:
    """Refuse too few or too many distinct terms for a run, or too long a one."""
    for label in listed(labels):
        check_term(label)
    if len(labels) < least:
        found = f"only {name_some(labels)}" if labels else "no terms"
        raise NSCError(f"The list has {found}; give at least two terms, one a line in a file.")


def warn_of_repeats(repeated: Sequence[str]) -> None:
    if repeated:
        logger.warning("Terms listed more than once count once: %s.", name_some(repeated))


def builtin_path(name: str) -> Path:
    """A built-in list: a table of each `term` and its model-labelled `parent`."""
    require_choice("terms", name, BUILT_IN)
    return Path(__file__).parent / "data" / "terms" / f"{name}.tsv"


def builtin_terms(name: str) -> list[str]:
    return [row.cells[0] for row in Table(builtin_path(name), "terms").columns("term") or ()]


def name_some(terms: Iterable[str], count: int = 5) -> str:
    """A few of the terms, for a one-line message."""
    names = list(dict.fromkeys(terms))
    rest = f" and {len(names) - count} more" if len(names) > count else ""
    return ", ".join(repr(term[:MAX_TERM_LENGTH]) for term in names[:count]) + rest


def check_term(term: object) -> None:
    if not isinstance(term, str):
        raise NSCError(f"The term {term!r} is not text; give every term as a string.")
    if len(term) > MAX_TERM_LENGTH:
        raise NSCError(
            f"The term {term[:30]!r}... is above the limit of {MAX_TERM_LENGTH} characters; "
            "give one short term a line."
        )
