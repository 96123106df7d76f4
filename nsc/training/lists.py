"""Training lists, cut from taxonomies so that they look like the lists that users bring."""

import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.linalg import block_diag

from nsc.concept import Concept

LONGEST = 130
_SHORTEST = 4
_KINDS = {"whole": 0.5, "part": 0.15, "family": 0.05, "sample": 0.12, "short": 0.1, "leaves": 0.08}


@dataclass(frozen=True)
class Branch:
    """Concepts whose relations are all known. `above[i, j]` says that i is an ancestor of j."""

    concepts: Sequence[Concept]
    above: np.ndarray  # [n, n]

    def __len__(self) -> int:
        return len(self.concepts)

    @classmethod
    def of(
        cls, graph: nx.DiGraph, concepts: Mapping[str, Concept], nodes: Sequence[str]
    ) -> "Branch":
        places, above = {node: at for at, node in enumerate(nodes)}, np.eye(len(nodes), dtype=bool)
        for node, place in places.items():
            above[[places[one] for one in nx.ancestors(graph, node) if one in places], place] = True
        return cls([concepts[node] for node in nodes], above & ~above.T)

    def beside(self, *others: "Branch") -> "Branch":
        """One list of several unrelated branches."""
        branches = (self, *others)
        concepts = [concept for one in branches for concept in one.concepts]
        return Branch(concepts, block_diag(*(one.above for one in branches)).astype(bool))


def strangers(concepts: Sequence[Concept]) -> Branch:
    return Branch(concepts, np.zeros((len(concepts),) * 2, bool))


def branches(
    graph: nx.DiGraph,
    concepts: Mapping[str, Concept],
    rng: np.random.Generator,
    shortest: int = _SHORTEST,
) -> Iterator[Branch]:
    """Whole branches of up to `LONGEST` concepts, and the upper levels of larger ones."""
    waiting, seen = [node for node in graph if not graph.pred[node]], set[str]()
    for top in waiting:
        if top in seen:
            continue
        seen.add(top)
        nodes = [top, *sorted(nx.descendants(graph, top))]
        if len(nodes) > LONGEST:
            waiting += graph.succ[top]
            nodes = _upper_levels(graph, top, rng)
        if len(nodes) >= shortest:
            yield Branch.of(graph, concepts, nodes)


def _upper_levels(graph: nx.DiGraph, top: str, rng: np.random.Generator) -> list[str]:
    """Whole families from the top down. A family too wide for the list is sampled."""
    size, nodes, waiting = int(rng.integers(LONGEST // 2, LONGEST + 1)), {top: None}, [top]
    while waiting and len(nodes) < size:
        family = [*graph.succ[waiting.pop(int(rng.integers(len(waiting))))]]
        family = [family[at] for at in rng.permutation(len(family))[: size - len(nodes)]]
        waiting += [child for child in family if child not in nodes]
        nodes |= dict.fromkeys(family)
    return list(nodes)


def gibberish(real: Sequence[str], count: int, rng: np.random.Generator) -> list[Concept]:
    """Names that mean nothing: syllables, two real words' halves, random letters, and codes."""

    def some(characters: str, least: int, most: int) -> str:
        return "".join(rng.choice(list(characters), rng.integers(least, most + 1)))

    def syllables() -> str:
        made = (some("bdfgklmnprstvz", 1, 1) + some("aeiou", 1, 1) for _ in range(5))
        return "".join(made)[: rng.integers(5, 10)]

    def spliced() -> str:
        first, second = (real[at] for at in rng.integers(len(real), size=2))
        return some("bdfgkpsvz", 1, 1) + first[1:3] + second[-3:]

    letters = string.ascii_lowercase
    makers = (
        syllables,
        spliced,
        lambda: some(letters, 4, 10),
        lambda: some(letters, 1, 3) + some("-_", 0, 1) + some(string.digits, 1, 4),
    )
    names = {makers[number % len(makers)]() for number in range(count)} - set(real)
    return [*map(Concept, sorted(names))]


def as_users_bring(above: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows of one list: the whole, a part, a family, a sample without some parents, leaves."""
    related: np.ndarray = np.any(above | above.T, axis=0)
    kept, inner = related.copy(), above.any(axis=1)
    kind = rng.choice([*_KINDS], p=[*_KINDS.values()])
    if kind == "part" and len(tops := np.flatnonzero(above.sum(axis=1) >= 2 * _SHORTEST)):
        top = rng.choice(tops)
        kept = above[top] | (np.arange(len(kept)) == top)
    elif kind == "family":
        arcs = parents_in(above)
        top = rng.choice(len(arcs), p=(widths := arcs.sum(axis=1) ** 2) / widths.sum())
        kept = arcs[top] | (np.arange(len(kept)) == top)
    elif kind == "sample":
        kept &= rng.random(len(kept)) < np.where(inner, rng.uniform(0.6, 1), rng.uniform(0.3, 1))
    elif kind == "short":
        few = rng.permutation(np.flatnonzero(related))[: rng.integers(2, 9)]
        kept = np.isin(np.arange(len(kept)), few)
        kept |= above[:, few].any(axis=1) & (rng.random(len(kept)) < 0.8)
    elif kind == "leaves":
        kept &= rng.random(len(kept)) < np.where(inner, rng.choice([0, 0, 0.3]), 30 / related.sum())
    if rng.random() < (0.5 if kind == "short" else 0.15):
        kept |= ~related & (rng.random(len(kept)) < 0.6)
    return np.flatnonzero(kept if kept.sum() > 1 else related)


def parents_in(above: np.ndarray) -> np.ndarray:
    """[n, n]: each term's nearest ancestors among those of the list."""
    steps = above.astype(np.float32)
    return above & (steps @ steps == 0)


def simulated_votes(above: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """[n + 1, n] shares of a voter's answers, and a noisy estimate of how often it is right.

    A voter repeats most of its mistakes, which are mostly near the truth.
    """
    size, true = len(above), parents_in(above)
    right = np.vstack([true, ~true.any(axis=0)])
    near = above | (true.T.astype(np.float32) @ above > 0)
    quality, blind = rng.beta(1.1, 0.8), rng.beta(0.7, 1.5)
    slips = np.vstack([~np.eye(size, dtype=bool), np.ones(size)]) * ~right * 1.0
    slips[:-1] *= blind * 3 / size + (1 - blind) * (above + near / (near.sum(axis=0) + 1))
    slips[-1] *= 0.15

    def answer() -> np.ndarray:
        weights = np.where(rng.random(size) < quality, right, slips)
        return (weights / rng.exponential(size=weights.shape)).argmax(axis=0)

    belief, steadiness, askings = answer(), rng.uniform(0.3, 1), int(rng.integers(1, 5))
    votes = np.zeros((size + 1, size), np.float32)
    for _ in range(askings):
        votes[np.where(rng.random(size) < steadiness, belief, answer()), np.arange(size)] += 1
    votes /= askings
    trust = np.clip((votes * right).sum() / size + rng.normal(0, 0.08), 0, 0.98)
    return votes * (rng.random(size) < rng.choice([1, 1, rng.uniform(0.2, 1)])), float(trust)
