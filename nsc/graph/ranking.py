"""The likeliest parents of chosen terms, such as the newcomers to an existing taxonomy."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nsc.graph.choice import arc_gains
from nsc.graph.constraints import pin
from nsc.options.search import Constraints
from nsc.scoring.arc_table import ArcTable


class RankedParent(NamedTuple):
    """`rank` counts from 1 and follows `gain`, which is above 0 for an arc worth drawing."""

    child: str
    rank: int
    parent: str
    score: float
    gain: float


def new_terms(constraints: Constraints, terms: Sequence[str]) -> list[str]:
    """The terms that the existing taxonomy lacks, other than a pinned root."""
    closed = pin(constraints, terms).closed
    return [term for i, term in enumerate(terms) if i not in closed]


def rank_parents(
    scores: ArcTable,
    terms: Sequence[str],
    children: Iterable[str],
    k: int,
    constraints: Constraints | None = None,
) -> list[RankedParent]:
    """The best `k` shortlisted parents of each child, leaving out forbidden arcs."""
    gains, values = arc_gains(scores), scores.values
    forbidden = set(pin(constraints, terms).forbidden) if constraints else set()
    order = np.lexsort((scores.parents, -values, -gains, scores.children))
    bounds = np.searchsorted(scores.children[order], np.arange(scores.size + 1))
    index = {term: i for i, term in enumerate(terms)}
    rows = []
    for child in children:
        i = index[child]
        arcs = order[bounds[i] : bounds[i + 1]]
        allowed = [arc for arc in arcs if (scores.parents[arc], i) not in forbidden]
        for rank, arc in enumerate(allowed[:k], start=1):
            parent = terms[scores.parents[arc]]
            rows.append(RankedParent(child, rank, parent, float(values[arc]), float(gains[arc])))
    return rows
