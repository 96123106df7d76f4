"""The library: one call for a graph, and one for the scores of chosen pairs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from nsc import pipeline
from nsc.clouds.kernel import Kernel
from nsc.encoding.options import Model, Trainer
from nsc.engines.options import Engine
from nsc.errors import NSCError
from nsc.evaluation.gold import Gold
from nsc.graph.options import Constraints, Objective, Solver
from nsc.inputs import Relations, all_terms, as_gold
from nsc.order.options import Heuristic
from nsc.order.spectral import UserHeuristic
from nsc.result import Result
from nsc.settings import Settings
from nsc.text.options import Contexts, Corpus
from nsc.text.terms import MAX_TERM_LENGTH


class Options(TypedDict, total=False):
    """The config's keys, with its defaults. docs/configuration.md explains each."""

    corpus: str | Path | Corpus | None
    states: str | Path | Mapping[str, Any] | None
    modality: str
    contexts: str | Contexts
    relation: str
    examples: Relations
    model: str | Path | Model
    trainer: Trainer
    engine: str | Engine
    layer: int | str
    senses: str | None
    kernel: str | Kernel
    aperture: float
    correlation: str
    heuristic: str | Heuristic | UserHeuristic
    relatedness: bool
    objective: str | Objective
    solver: str | Solver
    constraints: Constraints
    resamples: int
    seed: int
    cache_dir: str | Path | None


def discover(
    terms: Iterable[str] | Mapping[str, Any],
    *,
    gold: Gold | Relations | None = None,
    **options: Unpack[Options],
) -> Result:
    """Find the concept graph of some terms.

    Args:
        terms: the terms, or a mapping from each term to its own [N, d] states.
        gold: known relations, which only judge the graph.
    """
    if isinstance(terms, Mapping):
        options["states"] = terms
    settings = _settings(options)
    listed = all_terms(terms, settings)
    return pipeline.run(listed, None if gold is None else as_gold(gold, listed), settings)


def score_pairs(pairs: Iterable[Sequence[str]], **options: Unpack[Options]) -> np.ndarray:
    """One score for each (parent, child), high when the parent is the broader term."""
    settings = _settings(options)
    listed = [_pair(pair) for pair in pairs]
    if settings.senses or settings.contexts.missing == "drop":
        raise NSCError("score_pairs scores each term as given; leave out senses and missing=drop.")
    if not listed:
        return np.empty(0)
    terms = list(dict.fromkeys(term for pair in listed for term in pair))
    index = {term: position for position, term in enumerate(terms)}
    parents, children = np.array([[index[term] for term in pair] for pair in listed]).T
    return pipeline.score_pairs(pipeline.gather(terms, settings), parents, children, settings)


def _settings(options: Mapping[str, Any]) -> Settings:
    if unknown := [key for key in options if key not in Options.__annotations__]:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"{unknown[0]} is not an option; the options are: {known}.")
    return Settings(**options)


def _pair(pair: Sequence[str]) -> list[str]:
    named = not isinstance(pair, str) and all(isinstance(t, str) and t.strip() for t in pair)
    if not named or len(pair) != 2:
        raise NSCError(f"{pair!r} is not a pair of terms; give (parent, child).")
    if max(map(len, pair)) > MAX_TERM_LENGTH:
        raise NSCError(f"A term is above the limit of {MAX_TERM_LENGTH} characters; shorten it.")
    return [term.strip() for term in pair]
