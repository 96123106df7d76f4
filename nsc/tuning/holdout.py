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
    """Known relations, split by child. Every term stays in the graph; only answers are hidden.

    A child whose parent is `given` is on neither side, as it cannot be got wrong.
    """

    gold: Gold
    held: frozenset[str]
    given: tuple[Arc, ...] = ()

    @classmethod
    def draw(
        cls, terms: Sequence[str], gold: Gold, share: float, seed: int, given: tuple[Arc, ...] = ()
    ) -> "GoldSplit":
        settled = {child for _, child in given}
        children = {child for _, child in gold.arcs} - settled
        held = held_out(children, share, seed)
        if held and gold.complete:
            # "This term has no parent" is an answer too.
            held |= held_out(set(terms) - children - settled, share, seed)
        return cls(gold, frozenset(held), given)

    def children(self, *, held: bool) -> set[str]:
        return self._side((child for _, child in self.gold.arcs), held)

    def edge_f1(self, arcs: Iterable[Arc], *, held: bool) -> float:
        if not self.gold.complete:
            # The other side's relations must not even mark a reversed arc as wrong.
            own = tuple(arc for arc in self.gold.arcs if (arc[1] in self.held) == held)
            return graph_metrics(arcs, Gold(own, complete=False), self.given)["edge_f1"]
        tallies = child_tallies(arcs, self.gold)
        side = [tallies[term] for term in self._side(tallies, held)]
        return tally_metrics({kind: sum(t[kind] for t in side) for kind in TALLIES})["edge_f1"]

    def _side(self, terms: Iterable[str], held: bool) -> set[str]:
        return {t for t in terms if (t in self.held) == held} - {child for _, child in self.given}
