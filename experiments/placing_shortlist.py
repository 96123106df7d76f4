"""What the shortlist of `nsc.place` costs in accuracy, on 1,100 leaves of WordNet's nouns.

    python -m experiments.placing_shortlist [TERMS]

Scoring every concept takes seconds a term, so it is done for only TERMS of them. It could mend a
term only if a true parent that was off the shortlist outscored all those on it, and that is
checked for every term. Some evidence compares a candidate with its rivals, so outsiders are scored
in batches, each together with the shortlist.
"""

import sys
from functools import cache

import numpy as np

from experiments.benchmarks.wordnet import nouns
from nsc.clouds.cache import Cache
from nsc.options.run import Options
from nsc.placing.adapting import adapted
from nsc.placing.descriptions import describe
from nsc.placing.evidence import SHORTLIST, Evidence, Neighbours, features_of
from nsc.placing.index import Index, Query
from nsc.placing.marks import held_out, mark
from nsc.placing.placements import place_new
from nsc.placing.ranker import Ranker

LEAVES = 1100
BATCH = 192


def best_of(index: Index, ranker: Ranker, query: Query, others: np.ndarray) -> int:
    """The first parent, were these concepts scored beside the shortlist."""
    near = Neighbours(index, query)
    ordered, votes = near.shortlist(index.size)
    listed = np.arange(SHORTLIST)
    outside = SHORTLIST + np.flatnonzero(np.isin(ordered[SHORTLIST:], others))

    def winner(places: np.ndarray) -> int:
        places = np.r_[listed, places]
        features = features_of(index, query, near, ordered[places], votes[places]).T
        evidence = Evidence(ordered[places][None], features[None], np.ones(1, bool), np.empty(0))
        return int(places[ranker.logits(evidence)[0, :-1].argmax()])

    winners = [winner(outside[start : start + BATCH]) for start in range(0, len(outside), BATCH)]
    return int(ordered[winner(np.setdiff1d(np.array(winners, int), listed))])


def main(count: str = "20") -> None:
    concepts, taxonomy, answers = held_out(nouns(), LEAVES, seed=0)
    placed = place_new(concepts, taxonomy, Options(), existing={})
    print(mark(placed, answers, Cache(), seed=0))
    index, ranker = placed.index, adapted(Ranker.load(), placed.index, Cache())
    index.wording = cache(index.wording)
    places = {id_: place for place, id_ in enumerate(placed.nodes)}
    truths = [np.array([places[id_] for id_ in answers[key]]) for key in concepts]
    new, ranked = describe(list(concepts.values()), Cache()), placed.ranking.parents

    missed = np.flatnonzero([not np.isin(*pair).all() for pair in zip(truths, ranked, strict=True)])
    mended = sum(
        ranked[row, 0] not in truths[row]
        and best_of(index, ranker, query, truths[row]) in truths[row]
        for row, query in zip(missed, index.queries(new.take(missed)), strict=True)
    )
    print(f"A true parent is off the shortlist for {len(missed)}, and would win for {mended}.")

    rows = np.random.default_rng(0).permutation(LEAVES)[: int(count)]
    for row, query in zip(rows, index.queries(new.take(rows)), strict=True):
        firsts = ranked[row, 0], best_of(index, ranker, query, np.arange(index.size))
        print(new.concepts[row].label, "| the same first parent:", firsts[0] == firsts[1], end=" ")
        print("| right:", *(first in truths[row] for first in firsts), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
