"""Terms and gold relations, from whatever form the user gave them in."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nsc.options.run import Options
from nsc.taxonomy.gold import Gold, gold_from_pairs, read_gold
from nsc.text.terms import check_terms, term_key

Relations = str | Path | Iterable[str | Sequence[str]]
"""A file of relations, (parent, child) pairs, or strings such as "fruit>apple"."""


def all_terms(terms: Iterable[str], options: Options) -> list[str]:
    """The user's terms, then those of an existing taxonomy."""
    old = [term for arc in options.constraints.arcs("taxonomy") for term in arc]
    if not old:
        return check_terms(terms)
    given = list(terms)
    listed = {term_key(term) for term in given}
    return check_terms(
        given + list({k: t for t in old if (k := term_key(t)) not in listed}.values())
    )


def as_gold(gold: Gold | Relations, terms: Sequence[str], complete: bool = False) -> Gold:
    if isinstance(gold, Gold):
        return gold_from_pairs(gold.arcs, terms, gold.complete)
    if isinstance(gold, str | Path):
        return read_gold(gold, terms, complete)
    return gold_from_pairs(gold, terms, complete)
