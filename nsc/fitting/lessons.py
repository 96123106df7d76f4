"""Short term lists with known answers, cut from gold trees to resemble the lists users bring."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np

from nsc.graph.list_rounds import LONGEST_LESSON

_FLAT_TERMS = 30


@dataclass(frozen=True, eq=False)
class Lesson:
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

    @cached_property
    def answers(self) -> np.ndarray:
        """[m, 3]: parent, ancestor, sibling. A parent is the nearest ancestor in the list.

        Terms with no parent here are siblings if they had the same ancestors in their tree.
        """
        above = self.above.astype(np.float32)
        parent = above * (above @ above == 0)
        kinds = {higher: kind for kind, higher in enumerate(self.ancestors.values())}
        kin = np.array([kinds[higher] if higher else np.nan for higher in self.ancestors.values()])
        sibling = (parent.T @ parent > 0) | (kin[:, None] == kin)
        return np.stack([parent > 0, self.above, sibling], axis=-1)[self.pairs]

    def take(self, kept: np.ndarray) -> "Lesson":
        return Lesson({row: self.ancestors[row] for row in self.rows[kept].tolist()})

    def some(self, count: int, rng: np.random.Generator) -> "Lesson":
        return self.take(rng.permutation(len(self))[:count])

    def leaves(self) -> "Lesson":
        return self.take(self.above.sum(axis=1) == 0)

    def pruned(self, count: int, rng: np.random.Generator) -> "Lesson":
        """Random terms with their ancestors, so that no level is missing."""
        kept = np.zeros(len(self), bool)
        for term in rng.permutation(len(self)):
            if kept.sum() >= count:
                break
            kept |= self.above[:, term]
            kept[term] = True
        return self.take(kept)


def lessons_of(arcs: Sequence[tuple[int, int]], rng: np.random.Generator) -> list[Lesson]:
    """One lesson for a small tree. A large one gives its whole branches, and samples of its top."""
    graph = nx.DiGraph(arcs)
    ancestors: dict[int, frozenset[int]] = {}
    for node in nx.topological_sort(graph):
        ancestors[node] = frozenset(graph.pred[node]).union(
            *(ancestors[p] for p in graph.pred[node])
        )
    groups = [set(graph)] if len(graph) <= LONGEST_LESSON else _branches(graph, rng)
    return [Lesson({node: ancestors[node] for node in sorted(group)}) for group in groups]


def _branches(graph: nx.DiGraph, rng: np.random.Generator) -> Iterator[set[int]]:
    tops = [node for node in graph if not graph.in_degree(node)]
    for top in tops:
        whole = nx.descendants(graph, top) | {top}
        if len(whole) <= LONGEST_LESSON:
            yield whole
            continue
        children = list(graph.succ[top])
        tops += [child for child in children if graph.out_degree(child) and child not in tops]
        for part in np.array_split(
            rng.permutation(children), -(-2 * len(children) // LONGEST_LESSON)
        ):
            group = {top, *part.tolist()}
            for _ in range(LONGEST_LESSON // 2 - len(group)):
                if edge := sorted(nx.node_boundary(graph, group - {top})):
                    group.add(edge[rng.integers(len(edge))])
            yield group


def joined(lessons: Sequence[Lesson]) -> Lesson:
    """One list of all the lessons' terms. Terms of different trees count as unrelated."""
    ancestors: dict[int, frozenset[int]] = {}
    for row, higher in (item for lesson in lessons for item in lesson.ancestors.items()):
        ancestors[row] = higher.union(ancestors.get(row, ()))
    return Lesson({row: ancestors[row] for row in sorted(ancestors)})


def with_strangers(
    lesson: Lesson, others: Sequence[Lesson], count: int, rng: np.random.Generator
) -> Lesson:
    strangers = [others[i].some(1, rng) for i in rng.integers(len(others), size=count)]
    return joined([lesson, *strangers])


def varied(
    lessons: Sequence[Lesson], rng: np.random.Generator, mixed: float = 0.08
) -> list[Lesson]:
    """The lessons, then lists with gaps and strangers, topless, flat, and of several domains."""

    def drawn(share: float) -> list[Lesson]:
        count = int(share * len(lessons) + rng.random())
        return [lessons[place] for place in rng.integers(len(lessons), size=count)]

    def others(least: int, most: int) -> list[Lesson]:
        places = rng.integers(len(lessons), size=rng.integers(least, most + 1))
        return [lessons[place] for place in places]

    def between(least: int, most: int) -> int:
        return int(rng.integers(least, most + 1))

    short = [one.some(between(3, 12), rng) for one in drawn(0.3)]
    short += [one.pruned(between(4, 14), rng) for one in drawn(0.3)]
    found = [
        *(with_strangers(one, lessons, between(0, 2), rng) for one in short),
        *(one.take(one.above.sum(axis=0) > 0).some(2 * _FLAT_TERMS, rng) for one in drawn(0.08)),
        *(one.leaves().some(_FLAT_TERMS, rng) for one in drawn(0.12)),
        *(
            joined([one.leaves().some(between(2, 8), rng) for one in others(3, 8)])
            for _ in drawn(0.06)
        ),
        *(joined([one.pruned(between(4, 15), rng) for one in others(2, 7)]) for _ in drawn(mixed)),
    ]
    return [*lessons, *(lesson for lesson in found if len(lesson) > 1)]
