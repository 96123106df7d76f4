"""What a benchmark asks: scores for pairs, a graph for each list, or parents for new terms.

A benchmark's *units* are what intervals resample and what sweeps hold out: its trees, or else
its children, since the pairs or arcs that share a child rise and fall together.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from nsc.concept import Concept
from nsc.evaluation.graph_metrics import Arc
from nsc.taxonomy.gold import Gold
from nsc.taxonomy.taxonomy import Taxonomy

T = TypeVar("T")


@dataclass(frozen=True)
class Pair:
    """`grade` is 1 for a true pair and 0 for a false one, or a graded rating."""

    parent: str
    child: str
    grade: float


@dataclass(frozen=True)
class PairBenchmark:
    pairs: tuple[Pair, ...]
    graded: bool
    fold: str = "all"

    @cached_property
    def terms(self) -> list[str]:
        return sorted({term for pair in self.pairs for term in (pair.parent, pair.child)})

    @cached_property
    def pair_units(self) -> np.ndarray:
        """[m]: each pair's unit."""
        return np.unique_inverse([pair.child for pair in self.pairs]).inverse_indices

    @property
    def units(self) -> int:
        return int(self.pair_units.max()) + 1

    @property
    def headline(self) -> str:
        return "spearman" if self.graded else "average_precision"

    @property
    def arcs(self) -> set[Arc]:
        """The pairs that are known to be true."""
        return set() if self.graded else {(p.parent, p.child) for p in self.pairs if p.grade}


@dataclass(frozen=True)
class Tree:
    """A list of terms and the known relations among them. A term may have several parents."""

    name: str
    terms: tuple[str, ...]
    gold: Gold

    @classmethod
    def of(cls, name: str, arcs: Iterable[Arc], seed: int) -> "Tree":
        """Files list parents first, which would settle a solver's ties, so terms are shuffled."""
        distinct = tuple(sorted(set(arcs)))
        terms = sorted({term for arc in distinct for term in arc}, key=str.casefold)
        return cls(name, tuple(shuffled(terms, seed)), Gold(distinct, True))

    @property
    def roots(self) -> list[str]:
        children = {child for _, child in self.gold.arcs}
        return [term for term in self.terms if term not in children]

    @cached_property
    def root(self) -> str:
        """In a forest, the root with most children."""
        fan_out = Counter(parent for parent, _ in self.gold.arcs)
        return max(self.roots or self.terms, key=fan_out.__getitem__)


@dataclass(frozen=True)
class TreeBenchmark:
    """`described` holds, by key, the concepts of which more than a label is known."""

    trees: tuple[Tree, ...]
    fold: str = "all"
    described: Mapping[str, Concept] = field(default_factory=dict, metadata={"config": False})

    @classmethod
    def of(cls, terms: Iterable[str], gold: Gold) -> "TreeBenchmark":
        """A run's terms and gold, as a benchmark of one tree."""
        known = (term for arc in gold.arcs for term in arc)
        return cls((Tree("", tuple(dict.fromkeys([*terms, *known])), gold),))

    @cached_property
    def terms(self) -> list[str]:
        return sorted({term for tree in self.trees for term in tree.terms})

    @property
    def units(self) -> int:
        return len(self.trees) if len(self.trees) > 1 else len(self.trees[0].terms)

    @property
    def headline(self) -> str:
        return "edge_f1"

    @property
    def arcs(self) -> set[Arc]:
        return {arc for tree in self.trees for arc in tree.gold.arcs}


@dataclass(frozen=True)
class RootedBenchmark(TreeBenchmark):
    """The system is told each tree's root."""

    rooted: bool = True


@dataclass(frozen=True)
class PlacingBenchmark:
    """New terms for a taxonomy, and the ids of their true parents; both by the terms' keys."""

    taxonomy: Taxonomy
    new: Mapping[str, Concept]
    answers: Mapping[str, list[str]]

    @property
    def units(self) -> int:
        return len(self.answers)


Benchmark = PairBenchmark | TreeBenchmark
"""Those that a heuristic answers."""


def concepts_in(benchmark: Benchmark) -> dict[str, Concept]:
    described = benchmark.described if isinstance(benchmark, TreeBenchmark) else {}
    return {term: described.get(term) or Concept(term) for term in benchmark.terms}


def shuffled(items: list[T], seed: int) -> list[T]:
    """A seeded order. Any prefix is a fair sample, and a smaller sample lies inside a larger."""
    return [items[place] for place in np.random.default_rng(seed).permutation(len(items))]
