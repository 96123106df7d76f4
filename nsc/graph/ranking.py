"""The likeliest parents of chosen terms, such as the newcomers to an existing taxonomy."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nsc.graph.choice import Choice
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
    table: ArcTable, choice: Choice, terms: Sequence[str], children: Iterable[str], k: int
) -> list[RankedParent]:
    """The best `k` parents of each child that the constraints allow, in the order that decides."""
    gains, values = choice.gains, table.values
    order = np.lexsort((table.parents, -values, -gains, table.children))
    order = order[((choice.open | choice.given) & np.isfinite(values))[order]]
    bounds = np.searchsorted(table.children[order], np.arange(table.size + 1))
    index = {term: i for i, term in enumerate(terms)}
    return [
        RankedParent(child, rank, terms[table.parents[arc]], float(values[arc]), float(gains[arc]))
        for child in children
        for rank, arc in enumerate(order[bounds[index[child]] : bounds[index[child] + 1]][:k], 1)
    ]
