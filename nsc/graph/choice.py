"""The choice among parents: what each arc is worth, given the constraints and the other arcs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import networkx as nx
import numpy as np

from nsc.graph.constraints import Pair, Pins
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.reranker import LinearReranker


@dataclass(frozen=True)
class Choice:
    """One entry for each row of an `ArcTable`.

    Attributes:
        open, given: whether the constraints allow the arc, and whether they require it.
        gains: above 0 for an arc worth drawing, and above 1 if worth drawing as a further parent.
        odds: the log-odds that decided, which are the sum of `parts`. This and the rest are None
            for a heuristic that gives only a direction.
        chances: the arc's share among its child's candidates.
        probabilities: that the arc is right; None unless the heuristic is calibrated.
    """

    open: np.ndarray
    given: np.ndarray
    gains: np.ndarray
    odds: np.ndarray | None = None
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    chances: np.ndarray | None = None
    probabilities: np.ndarray | None = None


def choose(table: ArcTable, pins: Pins) -> Choice:
    """The constraints come first, so that a child whose best arc is ruled out gets its next."""
    allowed, given = _allowed(table, pins), _mask(table, pins.required)
    reranker = table.reranker or LinearReranker()
    if table.log_odds is None:
        return Choice(allowed, given, reranker.gains(table, None, None))
    candidates = _candidates(table, pins, allowed, given)
    parts = (table.odds_parts or {"pair": table.log_odds}) | reranker.revise(table, candidates)
    return _rated(table, pins, allowed, candidates, parts)


def revise(table: ArcTable, choice: Choice, pins: Pins) -> Choice:
    """The choice under other pins. What the list said of each arc is kept, which makes it quick."""
    allowed, given = _allowed(table, pins), _mask(table, pins.required)
    if choice.odds is None:
        return replace(choice, open=allowed, given=given)
    parts = {name: part for name, part in choice.parts.items() if name != "known"}
    return _rated(table, pins, allowed, _candidates(table, pins, allowed, given), parts)


def _allowed(table: ArcTable, pins: Pins) -> np.ndarray:
    allowed = np.isfinite(table.order) & (True if table.candidate is None else table.candidate)
    allowed |= False if pins.root is None else table.parents == pins.root
    allowed &= ~_mask(table, pins.forbidden) & ~np.isin(table.children, list(pins.closed))
    return allowed & (table.parents != table.children)


def _candidates(table: ArcTable, pins: Pins, allowed: np.ndarray, given: np.ndarray) -> Candidates:
    open_ = allowed & ~_closes_cycle(table, pins) if pins.required else allowed
    pairs = table.parents, table.children, table.size, table.reverse
    return Candidates(*pairs, open_, given, pins.root, _mask(table, pins.corrected))


def _rated(
    table: ArcTable,
    pins: Pins,
    allowed: np.ndarray,
    candidates: Candidates,
    parts: dict[str, np.ndarray],
) -> Choice:
    """From the parts of the odds to chances, gains and probabilities."""
    assert candidates.given is not None
    reranker, given = table.reranker or LinearReranker(), candidates.given
    decided = sum(parts.values(), np.zeros(len(allowed)))
    if pins.required:
        parts = parts | {"known": reranker.follow(table, candidates, decided)}
        decided = decided + parts["known"]
    odds = decided - parts.get("crowding", 0)
    chances = candidates.chances(decided)
    gains = reranker.gains(table, odds, chances)
    if (probabilities := reranker.probabilities(table, odds, chances)) is not None:
        probabilities = np.where(given, 1.0, allowed * probabilities)
    return Choice(allowed, given, gains, decided, parts, chances, probabilities)


def _closes_cycle(table: ArcTable, pins: Pins) -> np.ndarray:
    """[m]: the arcs from a term to one that the required arcs already put above it."""
    required = nx.DiGraph(pins.required)
    tops = (top for top in required if top not in pins.closed)
    return _mask(table, [(under, top) for top in tops for under in nx.descendants(required, top)])


def _mask(table: ArcTable, pairs: Sequence[Pair]) -> np.ndarray:
    mask = np.zeros(len(table.parents), dtype=bool)
    if pairs:
        found = table.find(*np.array(pairs).T)
        mask[found[found >= 0]] = True
    return mask
