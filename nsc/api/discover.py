"""The library: one call for a graph, and one for the scores of chosen pairs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from nsc.api import pipeline
from nsc.api.inputs import Relations, all_terms, as_gold
from nsc.clouds.gather import gather
from nsc.errors import NSCError
from nsc.options.run import Options
from nsc.result import Result
from nsc.scoring import score
from nsc.taxonomy.gold import Gold
from nsc.text.terms import MAX_TERM_LENGTH


def discover(
    terms: Iterable[str] | Mapping[str, Any],
    *,
    gold: Gold | Relations | None = None,
    **keywords: Any,
) -> Result:
    """Find the concept graph of some terms.

    Args:
        terms: the terms, or a mapping from each term to its own [N, d] states.
        gold: known relations, which only judge the graph.
    """
    if isinstance(terms, Mapping):
        keywords["states"] = terms
    options = _options(keywords)
    listed = all_terms(terms, options)
    return pipeline.run(listed, None if gold is None else as_gold(gold, listed), options)


def score_pairs(pairs: Iterable[Sequence[str]], **keywords: Any) -> np.ndarray:
    """One score for each (parent, child), high when the parent is the broader term."""
    options = _options(keywords)
    listed = [_pair(pair) for pair in pairs]
    if options.senses or options.contexts.missing == "drop":
        raise NSCError("score_pairs scores each term as given; leave out senses and missing=drop.")
    if not listed:
        return np.empty(0)
    terms = list(dict.fromkeys(term for pair in listed for term in pair))
    index = {term: position for position, term in enumerate(terms)}
    parents, children = np.array([[index[term] for term in pair] for pair in listed]).T
    return score.score_pairs(gather(terms, options), parents, children, options)


def _options(keywords: Mapping[str, Any]) -> Options:
    if unknown := [key for key in keywords if key not in Options.__annotations__]:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"{unknown[0]} is not an option; the options are: {known}.")
    return Options(**keywords)


def _pair(pair: Sequence[str]) -> list[str]:
    named = not isinstance(pair, str) and all(isinstance(t, str) and t.strip() for t in pair)
    if not named or len(pair) != 2:
        raise NSCError(f"{pair!r} is not a pair of terms; give (parent, child).")
    if max(map(len, pair)) > MAX_TERM_LENGTH:
        raise NSCError(f"A term is above the limit of {MAX_TERM_LENGTH} characters; shorten it.")
    return [term.strip() for term in pair]
