"""Lists and pairs with known answers, and their readings, for fitting `containment`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np
import torch
from torch import Tensor

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark import PairBenchmark
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.graph_metrics import Arc
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.containment import relatedness_logs, sources
from nsc.scoring.relatedness import relatedness
from nsc.training.lists import parents_in


@dataclass(frozen=True, eq=False)
class TermList:
    """`ancestors` maps each term of the list to all those above it, in the list or not."""

    ancestors: Mapping[int, frozenset[int]]

    def __len__(self) -> int:
        return len(self.ancestors)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.array(list(self.ancestors), dtype=int)

    @cached_property
    def above(self) -> np.ndarray:
        """[n, n]: whether the one is an ancestor of the other."""
        place = {row: at for at, row in enumerate(self.ancestors)}
        above = np.zeros((len(self), len(self)), bool)
        for at, higher in enumerate(self.ancestors.values()):
            above[[place[row] for row in higher if row in place], at] = True
        return above

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        parents, children = np.nonzero(~np.eye(len(self), dtype=bool))
        return parents, children

    def take(self, kept: np.ndarray) -> "TermList":
        return TermList({row: self.ancestors[row] for row in self.rows[kept].tolist()})

    def some(self, count: int, rng: np.random.Generator) -> "TermList":
        return self.take(rng.permutation(len(self))[:count])


def term_list(arcs: Sequence[tuple[int, int]]) -> TermList:
    graph = nx.DiGraph(arcs)
    return TermList({node: frozenset(nx.ancestors(graph, node)) for node in sorted(graph)})


def joined(lists: Sequence[TermList]) -> TermList:
    """One list of all the lists' terms. Terms of different trees count as unrelated."""
    ancestors: dict[int, frozenset[int]] = {}
    for row, higher in (item for one in lists for item in one.ancestors.items()):
        ancestors[row] = higher.union(ancestors.get(row, ()))
    return TermList({row: ancestors[row] for row in sorted(ancestors)})


def with_strangers(
    one: TermList, others: Sequence[TermList], count: int, rng: np.random.Generator
) -> TermList:
    strangers = [others[i].some(1, rng) for i in rng.integers(len(others), size=count)]
    return joined([one, *strangers])


@dataclass(frozen=True)
class Sample:
    readings: dict[str, Tensor]
    related: np.ndarray  # [m]
    true: Tensor

    @classmethod
    def of(
        cls, clouds: CloudSet, ends: np.ndarray, true: np.ndarray, names: Collection[str]
    ) -> "Sample":
        readings = {
            name: torch.tensor(values).float()
            for source in sources(clouds, Options(), "combined", names).values()
            for name, values in source(*ends).items()
        }
        related = relatedness(clouds, ends[0], ends[1], Options())
        return cls(readings, related, torch.tensor(true, dtype=torch.bool))

    @cached_property
    def related_logs(self) -> Tensor:
        return torch.tensor(np.array(relatedness_logs(self.related))).float()


@dataclass(frozen=True)
class Lists:
    """Many term lists, side by side as one sparse list.

    Attributes:
        share: what they count for in a loss.
        ends: [2, m], each pair's rows of the clouds.
        children: [m], each pair's child, numbered over all the lists.
    """

    share: float
    term_lists: Sequence[TermList]
    ends: np.ndarray
    children: Tensor
    sample: Sample

    @classmethod
    def of(
        cls, share: float, clouds: CloudSet, term_lists: Sequence[TermList], names: Collection[str]
    ) -> "Lists":
        term_lists = [listed for listed in term_lists if len(listed.rows) > 1]
        starts = np.cumsum([0, *(len(listed.rows) for listed in term_lists)])
        ends = np.hstack([listed.rows[np.array(listed.pairs)] for listed in term_lists])
        children = np.hstack(
            [one.pairs[1] + at for one, at in zip(term_lists, starts, strict=False)]
        )
        true = np.concatenate([parents_in(listed.above)[listed.pairs] for listed in term_lists])
        return cls(
            share, term_lists, ends, torch.tensor(children), Sample.of(clouds, ends, true, names)
        )

    @property
    def size(self) -> int:
        return sum(len(listed.rows) for listed in self.term_lists)

    def tables(self, odds: Tensor, readings: Mapping[str, Tensor]) -> Iterator[ArcTable]:
        """Each list as the choice would get it."""
        stop = 0
        for listed in self.term_lists:
            parents, children = listed.pairs
            rows = slice(stop, stop := stop + len(parents))
            own, related = odds[rows].numpy(), self.sample.related[rows]
            found = {name: values[rows].numpy() for name, values in readings.items()}
            yield ArcTable(
                len(listed.rows), parents, children, "", own, related, log_odds=own, readings=found
            )


def whole_trees(clouds: CloudSet, trees: Sequence[Sequence[Arc]]) -> list[TermList]:
    return [term_list([(clouds.rows[a], clouds.rows[b]) for a, b in arcs]) for arcs in trees]


def as_users_bring(trees: Sequence[TermList], domains: int) -> list[TermList]:
    """The trees, then short lists with strangers, then lists of up to that many domains."""
    rng = np.random.default_rng(0)
    short = (one.some(int(rng.integers(3, 12)), rng) for one in trees)
    return [
        *trees,
        *(with_strangers(one, trees, int(rng.integers(3)), rng) for one in short),
        *(_several(trees, domains, rng) for _ in range(10)),
    ]


def mostly_leaves(trees: Sequence[TermList], count: int) -> list[TermList]:
    """Lists of leaves from a few trees. A third of them keep some parents too."""
    rng, lists = np.random.default_rng(0), []
    for number in range(count):
        whole = _several(trees, 7, rng)
        inner = whole.above.any(axis=1)
        leaves = rng.permutation(np.flatnonzero(~inner))[: rng.integers(12, 36)]
        parents = rng.permutation(np.flatnonzero(inner))[: 0 if number % 3 else rng.integers(2, 7)]
        kept = np.concatenate([leaves, parents])
        lists.append(whole.take(kept))
    return lists


def _several(trees: Sequence[TermList], most: int, rng: np.random.Generator) -> TermList:
    return joined([trees[i] for i in rng.permutation(len(trees))[: rng.integers(2, most + 1)]])


def read_pairs(path: Path, options: Options, names: Collection[str]) -> Sample:
    """The pairs of the validation fold, then their reverses."""
    benchmark = read_benchmark("pairs", path, fold="val")
    assert isinstance(benchmark, PairBenchmark)
    clouds = gather(benchmark.terms, options)
    ends = np.array([(clouds.rows[p.parent], clouds.rows[p.child]) for p in benchmark.pairs]).T
    true = np.array([pair.grade > 0 for pair in benchmark.pairs])
    return Sample.of(clouds, np.hstack([ends, ends[::-1]]), true, names)
