"""The choice among parents: what each arc is worth, given the constraints and the other arcs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import networkx as nx
import numpy as np
from scipy.special import expit, logit

from nsc.graph.chances import Contest, Kinship, kinship
from nsc.graph.constraints import Pair, Pins
from nsc.graph.family import family_parts
from nsc.graph.list_rounds import revised_odds, weighs_families
from nsc.scoring.arc_table import LEAST_RELATEDNESS, ArcTable
from nsc.scoring.readings import weighted

# The constants of this file were chosen by hand.
LEAST_CHANCE = 0.1
"""An arc is worth drawing from this chance on."""

UNRELATED_CHANCE = 0.5
"""Between unrelated terms, or above a term of very many children, it takes this much."""

FURTHER_CHANCE = 0.4
"""From this chance on it is worth drawing beside another parent, if it is sure in itself too."""

# A list is flat up to the first share of terms with a parent, and not at all from the second.
_PLACED_SHARES = 0.2, 0.5
# It joins several domains up to the first share of related pairs, and is of one from the second.
_RELATED_SHARES = 0.7, 0.9
_FULL_FAMILY = 10
_CROWDING = 2.0
_SETTLING_ROUNDS = 8
_FULL_RELATEDNESS = 0.999
_DIRECTION_POWER = 0.2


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
    if table.log_odds is None:
        return Choice(
            allowed, given, _directed_gains(table) if table.gains is None else table.gains
        )
    contest = _contest(table, pins, allowed, given)
    weights, odds = table.list_weights, revised_odds(table, contest)
    parts = (table.odds_parts or {"pair": table.log_odds}) | {"list": odds - table.log_odds}
    if weights.family:
        found = family_parts(odds, table, contest, weights.family)
        parts |= found | {"list": parts["list"] + found["list"]}
        odds = sum(found.values(), odds)
    priced = weights.crowding and not weighs_families(table)
    parts["crowding"] = -_crowding(odds, contest) if priced else 0 * odds
    kin = kinship(table, odds + parts["crowding"]) if pins.corrected else None
    return _rated(table, pins, allowed, contest, parts, kin)


def revise(table: ArcTable, choice: Choice, pins: Pins, kin: Kinship | None) -> Choice:
    """The choice under other pins. What the list said of each arc is kept, which makes it quick."""
    allowed, given = _allowed(table, pins), _mask(table, pins.required)
    if choice.odds is None:
        return replace(choice, open=allowed, given=given)
    parts = {name: part for name, part in choice.parts.items() if name != "siblings"}
    return _rated(table, pins, allowed, _contest(table, pins, allowed, given), parts, kin)


def _allowed(table: ArcTable, pins: Pins) -> np.ndarray:
    allowed = np.isfinite(table.order) & (True if table.candidate is None else table.candidate)
    allowed |= False if pins.root is None else table.parents == pins.root
    allowed &= ~_mask(table, pins.forbidden) & ~np.isin(table.children, list(pins.closed))
    return allowed & (table.parents != table.children)


def _contest(table: ArcTable, pins: Pins, allowed: np.ndarray, given: np.ndarray) -> Contest:
    to_root = None if pins.root is None else table.parents == pins.root
    open_ = allowed & ~_closes_cycle(table, pins) if pins.required else allowed
    return Contest(table.parents, table.children, table.size, table.reverse, open_, given, to_root)


def _rated(
    table: ArcTable,
    pins: Pins,
    allowed: np.ndarray,
    contest: Contest,
    parts: dict[str, np.ndarray],
    kin: Kinship | None,
) -> Choice:
    """From the parts of the odds to chances, gains and probabilities."""
    assert contest.given is not None
    weights, given = table.list_weights, contest.given
    if kin and pins.corrected:
        parts = parts | {"siblings": kin.pull(table, np.array(pins.corrected).T)}
    decided = sum(parts.values(), np.zeros(len(allowed)))
    odds = decided - parts["crowding"]
    chances = contest.chances(decided)
    least = _least_chances(table, chances)
    # A shortfall is not scaled, or the least likely arcs would cost least to draw under a root.
    gains = np.where(chances > least, expit(odds), 1) * (chances - least)
    probabilities = None
    if weights.calibration:
        inputs = calibration_inputs(table, odds, chances)
        sure = weighted(inputs, weights.calibration) + 0 * odds
        probabilities = np.where(given, 1.0, allowed * expit(sure))
    gains /= FURTHER_CHANCE - LEAST_CHANCE
    return Choice(allowed, given, gains, decided, parts, chances, probabilities)


def calibration_inputs(
    table: ArcTable, odds: np.ndarray, chances: np.ndarray
) -> Mapping[str, np.ndarray]:
    """What an arc's probability is a logistic function of."""
    return table.readings | {
        "level": np.ones(len(odds)),
        "chance": logit(chances.clip(1e-6, 0.999)),
        "odds": odds,
        "terms": np.full(len(odds), np.log(min(table.size, 100))),
    }


def _least_chances(table: ArcTable, chances: np.ndarray) -> np.ndarray:
    """[m]: the chance from which an arc is drawn.

    It rises with the child's own sure children, as a wrong parent gives them all wrong ancestors.
    After list rounds, it also rises in a flat list, and stays low in a list of one domain.
    """
    sure = np.bincount(table.parents, chances > 0.5, table.size)[table.children]
    related = True if table.relatedness is None else table.relatedness >= LEAST_RELATEDNESS
    floor, caution = LEAST_CHANCE, sure / (sure + 1)
    if weighs_families(table) and (others := table.size - 1):
        floor = np.interp(chances.sum() / others, _PLACED_SHARES, (UNRELATED_CHANCE, floor))
        caution *= np.interp(np.sum(related) / (table.size * others), _RELATED_SHARES, (1, 0))
    least = floor + (UNRELATED_CHANCE - floor) * caution
    return np.where(related, least, UNRELATED_CHANCE)


def _crowding(odds: np.ndarray, contest: Contest) -> np.ndarray:
    """[m]: the price of a parent with very many children, at the family size that it leads to.

    In a long list the broadest term is a fair parent of everything, and would flatten the graph.
    """
    prices = np.zeros(contest.size)
    # A large family that the user gave is no mistake to be priced.
    counted = 1.0 if contest.given is None else ~contest.given
    for _ in range(_SETTLING_ROUNDS):
        chances = contest.chances(odds - prices[contest.parents]) * counted
        families = np.bincount(contest.parents, chances, contest.size)
        prices = (prices + _CROWDING * np.log(np.maximum(families / _FULL_FAMILY, 1))) / 2
    return prices[contest.parents]


def _directed_gains(table: ArcTable) -> np.ndarray:
    """A heuristic without log-odds gives a direction, and relatedness picks among the broader
    terms. The size of the gap counts for little, or the broadest term would take every child.
    """
    forward = np.where(table.order == -np.inf, 0.0, table.order)
    backward = forward[table.reverse]
    gaps, shared = forward - backward, forward + backward
    gains = np.ones(len(gaps))
    # A symmetric heuristic knows no direction, and leaves it to the objective.
    if gaps.any():
        gains *= np.tanh(np.abs(gaps) / (2 * np.sqrt(np.mean(gaps**2)))) ** _DIRECTION_POWER
    if shared.std() > 1e-9 * np.abs(forward).max():
        gains *= expit((shared - shared.mean()) / shared.std())
    if table.relatedness is not None:
        # In log-odds, since all the terms of one family have a factor near 1.
        odds = logit(table.relatedness.clip(1 - _FULL_RELATEDNESS, _FULL_RELATEDNESS))
        gains *= (odds - logit(LEAST_RELATEDNESS)) / np.ptp(
            logit([LEAST_RELATEDNESS, _FULL_RELATEDNESS])
        )
    return np.where(gaps > 0 if gaps.any() else forward != 0, gains, -1.0)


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
