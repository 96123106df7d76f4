"""What the other likely arcs of a list say about each one, and whether the list is flat."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import NEVER, Candidates, entries
from nsc.scoring.readings import weighted

_NEGLIGIBLE = 0.01
# Past this many terms, a longer list is no likelier to be flat.
_MANY_TERMS = 30


def family_parts(
    odds: np.ndarray, table: ArcTable, candidates: Candidates, weights: Mapping[str, float]
) -> dict[str, np.ndarray]:
    """What the list adds to each arc's odds. A weight named `flat.x` weighs the list's sign x."""

    def total(found: Mapping[str, np.ndarray | float]) -> np.ndarray:
        return weighted(found, weights) + 0 * odds

    revised = total(family_evidence(odds, table, candidates))
    parts = {"list": revised - odds}
    # The signs are those of every pair, and a root says that there is a hierarchy.
    whole = len(odds) == table.size * (table.size - 1) and table.candidate is None
    if (
        "flat.level" in weights
        and whole
        and candidates.to_root is None
        and table.relatedness is not None
    ):
        parts["flat"] = -np.logaddexp(0, total(flatness_signs(revised, table, candidates)))
    return parts


def family_evidence(
    odds: np.ndarray, table: ArcTable, candidates: Candidates
) -> dict[str, np.ndarray]:
    """By name, one value an arc.

    siblings: the parent has other children.
    depth: the child has children itself, and so belongs near the top.
    inherited: the parent contains those too.
    reversed: the child is a likely parent of the parent.
    skipped: the parent is a likely grandparent.
    """
    parents, children, size = candidates.parents, candidates.children, candidates.size
    chances = candidates.chances(odds)
    families = np.bincount(parents, chances, size)

    arcs = candidates.matrix(chances, _NEGLIGIBLE)
    contains = candidates.matrix(expit(table.readings.get("contains", odds)), _NEGLIGIBLE)
    under = families[children] - chances[candidates.reverse]
    return {
        "odds": odds,
        "level": np.ones(len(odds)),
        "siblings": np.log1p((families[parents] - chances).clip(min=0)),
        "depth": np.log1p(families[children]),
        "inherited": (entries(contains @ arcs.T, parents, children) - under / 2) / (under + 1),
        "reversed": chances[candidates.reverse],
        "skipped": entries(arcs @ arcs, parents, children),
    }


def flatness_signs(odds: np.ndarray, table: ArcTable, candidates: Candidates) -> dict[str, float]:
    """In a list of leaves, every term still has a least bad parent, but none of them is good."""
    assert table.relatedness is not None

    def mean_best(values: np.ndarray) -> float:
        best = np.full(table.size, NEVER / 3)
        np.maximum.at(best, table.children, values)
        return float(best.mean())

    families = np.bincount(table.parents, candidates.chances(odds), table.size)
    return {
        "flat.level": 1.0,
        "flat.terms": np.log(min(table.size, _MANY_TERMS)),
        "flat.contains": mean_best(table.readings.get("contains", odds)),
        "flat.odds": mean_best(odds),
        "flat.family": np.log(families.max() + 0.1),
        "flat.related": float(table.relatedness.mean()),
    }
