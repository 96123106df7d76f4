"""How runs differ: their arcs, and the agreement of their scores, on the terms that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nsc.pages.report.arcs import term_of
from nsc.result import Result
from nsc.text.terms import term_key

Pair = tuple[int, int]


@dataclass(frozen=True)
class Aligned:
    """A run over the terms of all runs, as indices, with each term's senses merged.

    Attributes:
        arcs: each drawn arc's confidence, or NaN.
        keys: the scored pairs in rising order, each as parent × size + child.
    """

    size: int
    terms: frozenset[int]
    arcs: dict[Pair, float]
    keys: np.ndarray  # [m]
    values: np.ndarray  # [m]

    def scores(self, keys: np.ndarray) -> np.ndarray:
        """NaN for a pair that this run did not score."""
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], np.nan)


@dataclass(frozen=True)
class Agreement:
    """A second run against a first. A measure is NaN where it is undefined.

    Attributes:
        kept, gained, lost: arcs between shared terms that both, the second or the first draws.
        arc_f1: either graph's F1 with the other as its gold.
        pairs: the ordered pairs that both runs scored.
        spearman: the rank correlation of their scores.
        direction: the share of those pairs that both order alike, of those that neither ties.
    """

    shared_terms: int
    kept: int
    gained: int
    lost: int
    arc_f1: float
    pairs: int
    spearman: float
    direction: float


def align(runs: Sequence[Result]) -> tuple[list[str], list[Aligned]]:
    """All terms, spelt as in the first run that has them, and each run over that list."""
    spellings: dict[str, str] = {}
    for run in runs:
        for node in run.terms:
            term = term_of(run.graph, node)
            spellings.setdefault(term_key(term), term)
    index = {key: place for place, key in enumerate(spellings)}
    return list(spellings.values()), [_aligned(run, index) for run in runs]


def agree(first: Aligned, second: Aligned) -> Agreement:
    shared = first.terms & second.terms
    before, after = ({arc for arc in run.arcs if shared.issuperset(arc)} for run in (first, second))
    kept = len(before & after)

    both = ~np.isnan(second.scores(first.keys))
    keys = first.keys[both]
    reverse = keys % first.size * first.size + keys // first.size
    scores = [run.scores(keys) for run in (first, second)]
    leads = [np.sign(scores[i] - run.scores(reverse)) for i, run in enumerate((first, second))]
    alike = leads[0] * leads[1]
    return Agreement(
        shared_terms=len(shared),
        kept=kept,
        gained=len(after) - kept,
        lost=len(before) - kept,
        arc_f1=_share(2 * kept, len(before) + len(after)),
        pairs=len(keys),
        spearman=_spearman(*scores),
        direction=_share(int((alike > 0).sum()), int(np.count_nonzero(alike))),
    )


def _aligned(run: Result, index: dict[str, int]) -> Aligned:
    place = {node: index[term_key(term_of(run.graph, node))] for node in run.terms}
    arcs: dict[Pair, float] = {}
    for parent, child, confidence in run.graph.edges(data="confidence", default=np.nan):
        if (arc := (place[parent], place[child]))[0] != arc[1]:
            arcs[arc] = float(np.fmax(arcs.get(arc, np.nan), confidence))
    terms = np.array(list(place.values()), dtype=np.int64)
    parents, children = terms[run.pairs.parents], terms[run.pairs.children]
    distinct = parents != children
    keys, values = (parents * len(index) + children)[distinct], run.pairs.values[distinct]
    # Of a pair's senses, the best-scoring stand for it.
    best_first = np.argsort(-values, kind="stable")
    keys, firsts = np.unique(keys[best_first], return_index=True)
    return Aligned(len(index), frozenset(place.values()), arcs, keys, values[best_first][firsts])


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    from scipy.stats import spearmanr

    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return np.nan
    return float(spearmanr(first, second).statistic)


def _share(part: int, whole: int) -> float:
    return float(part / whole) if whole else np.nan
