"""Keeping some children out of the search, to see whether the tuning carries over."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nsc.files import digest
from nsc.graph.metrics import TALLIES, Arc, child_tallies, graph_metrics, tally_metrics
from nsc.taxonomy.gold import Gold

# With fewer, too little would be left to tune on.
_LEAST_TO_SPLIT = 4


def held_out(names: Iterable[str], share: float, seed: int) -> set[str]:
    """A seeded share of the names, whatever their order: at least one, and never all."""
    shuffled = sorted(set(names), key=lambda name: digest("holdout", seed, name))
    if share == 0 or len(shuffled) < _LEAST_TO_SPLIT:
        return set()
    return set(shuffled[: min(max(round(share * len(shuffled)), 1), len(shuffled) - 1)])


@dataclass(frozen=True)
class GoldSplit:
    """Known relations, split by child. Every term stays in the graph; only answers are hidden."""

    gold: Gold
    held: frozenset[str]

    @classmethod
    def draw(cls, terms: Sequence[str], gold: Gold, share: float, seed: int) -> "GoldSplit":
        children = {child for _, child in gold.arcs}
        held = held_out(children, share, seed)
        if held and gold.complete:
            # "This term has no parent" is an answer too.
            held |= held_out(set(terms) - children, share, seed)
        return cls(gold, frozenset(held))

    def children(self, *, held: bool) -> set[str]:
        return {child for _, child in self.gold.arcs if (child in self.held) == held}

    def edge_f1(self, arcs: Iterable[Arc], *, held: bool) -> float:
        if not self.gold.complete:
            # The other side's relations must not even mark a reversed arc as wrong.
            own = tuple(arc for arc in self.gold.arcs if (arc[1] in self.held) == held)
            return graph_metrics(arcs, Gold(own, complete=False))["edge_f1"]
        tallies = child_tallies(arcs, self.gold)
        side = [tally for term, tally in tallies.items() if (term in self.held) == held]
        return tally_metrics({kind: sum(t[kind] for t in side) for kind in TALLIES})["edge_f1"]
