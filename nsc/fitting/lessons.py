"""Short term lists with known answers, cut from gold trees to resemble the lists users bring."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

MOST_TERMS = 50


@dataclass(frozen=True)
class Lesson:
    rows: np.ndarray  # [n], the terms' places in the clouds
    above: np.ndarray  # [n, n], whether the one is an ancestor of the other

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        parents, children = np.nonzero(~np.eye(len(self.rows), dtype=bool))
        return parents, children

    @property
    def answers(self) -> np.ndarray:
        """[m, 3]: parent, ancestor, sibling. A parent is the nearest ancestor in the list."""
        parent = self.above & ~(self.above @ self.above)
        return np.stack([parent, self.above, parent.T @ parent], axis=-1)[self.pairs]

    def some(self, count: int, rng: np.random.Generator) -> "Lesson":
        kept = rng.permutation(len(self.rows))[:count]
        return Lesson(self.rows[kept], self.above[np.ix_(kept, kept)])


def lessons_of(arcs: Sequence[tuple[int, int]], rng: np.random.Generator) -> list[Lesson]:
    """One lesson for a small tree. A large one gives a sample of each of its subtrees."""
    graph = nx.DiGraph(arcs)
    groups = [sorted(graph)]
    if len(graph) > MOST_TERMS:
        below = {top: sorted(nx.descendants(graph, top)) for top in graph if graph.out_degree(top)}
        groups = [
            sorted({top, *nx.ancestors(graph, top), *part.tolist()})
            for top, under in below.items()
            for part in np.array_split(rng.permutation(under), -(-len(under) // MOST_TERMS))
        ]
    descendants = {node: nx.descendants(graph, node) for node in graph}
    return [
        Lesson(np.array(group), np.array([[b in descendants[a] for b in group] for a in group]))
        for group in groups
    ]


def joined(lessons: Sequence[Lesson]) -> Lesson:
    """One list of all the lessons' terms. Terms of different lessons count as unrelated."""
    rows = np.unique(np.concatenate([lesson.rows for lesson in lessons]))
    above = np.zeros((len(rows), len(rows)), dtype=bool)
    for lesson in lessons:
        places = np.searchsorted(rows, lesson.rows)
        above[np.ix_(places, places)] |= lesson.above
    return Lesson(rows, above)


def with_strangers(
    lesson: Lesson, others: Sequence[Lesson], count: int, rng: np.random.Generator
) -> Lesson:
    strangers = [others[i].some(1, rng) for i in rng.integers(len(others), size=count)]
    return joined([lesson, *strangers])


def varied(lessons: Sequence[Lesson], rng: np.random.Generator) -> list[Lesson]:
    """The lessons, then short lists with a stranger or two, then lists of several domains."""
    short = [
        with_strangers(one.some(int(rng.integers(3, 12)), rng), lessons, int(rng.integers(3)), rng)
        for one in lessons
    ]
    mixed = [
        joined([lessons[i] for i in rng.integers(len(lessons), size=rng.integers(2, 6))])
        for _ in range(len(lessons) // 12 + 1)
    ]
    return [*lessons, *short, *mixed]
