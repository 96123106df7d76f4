"""How well terms of known parents were placed, beside simple rules. Gold reaches nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from nsc.clouds.cache import Cache
from nsc.concept import Concept
from nsc.errors import NSCError, require_integer
from nsc.placing.descriptions import describe
from nsc.placing.evidence import SHORTLIST, highest
from nsc.placing.index import VIEWS, Index, Query
from nsc.placing.placements import Placements
from nsc.taxonomy.contents import Contents
from nsc.taxonomy.gold import Relations, read_relations
from nsc.taxonomy.keys import Names, keys_of
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.terms import name_some

METRICS = ("top1", "top5", "mrr", "wu_palmer")
BASELINES = ("ends_in_parent", "nearest", "parent_of_nearest")

Answers = dict[str, list[str]]
"""The ids of each term's true parents, by the term's key."""

Figure = tuple[float, float, float]
"""A value, and the ends of its 95% bootstrap interval."""

_DRAWS = 1000
_BINS = 5


@dataclass(frozen=True)
class Marks:
    """`systems` holds `placing` and then the baselines. `facts` are about `placing` alone."""

    systems: dict[str, dict[str, Figure]]
    facts: dict[str, float]

    @property
    def metrics(self) -> dict[str, float]:
        flat: dict[str, float] = {}
        for system, figures in self.systems.items():
            for name, (value, low, high) in figures.items():
                key = f"baseline_{system}_{name}" if system in BASELINES else name
                flat |= {key: value, f"{key}_low": low, f"{key}_high": high}
        return flat | self.facts


def held_out(
    taxonomy: Taxonomy, count: int, seed: int
) -> tuple[dict[str, Concept], Taxonomy, Answers]:
    """Random leaves by key, the taxonomy without them, and their parents."""
    require_integer("holdout", count, least=1)
    graph = taxonomy.graph
    leaves = [id_ for id_ in graph if graph.pred[id_] and not graph.succ[id_]]
    if count > len(leaves):
        raise NSCError(f"holdout={count} is above the taxonomy's {len(leaves):,} leaves; lower it.")
    chosen = [
        leaves[at] for at in np.sort(np.random.default_rng(seed).permutation(len(leaves))[:count])
    ]
    concepts = [taxonomy.concepts[id_] for id_ in chosen]
    keys, gone = keys_of(concepts), set(chosen)
    rest = Taxonomy.of(
        Contents(
            {id_: concept for id_, concept in taxonomy.concepts.items() if id_ not in gone},
            [(parent, id_) for id_ in graph if id_ not in gone for parent in graph.pred[id_]],
        )
    )
    answers = {key: list(graph.pred[id_]) for key, id_ in zip(keys, chosen, strict=True)}
    return dict(zip(keys, concepts, strict=True)), rest, answers


def answers_in(
    gold: Relations,
    concepts: Mapping[str, Concept],
    taxonomy: Taxonomy,
    *,
    language: str | None = None,
    encoding: str | None = None,
) -> Answers:
    """Gold's arcs to these terms. Its other arcs, such as the taxonomy's own, count for nothing."""
    contents = read_relations(gold, "gold.file", language=language, encoding=encoding)
    names, answers, unknown = Names(concepts), Answers(), []
    for above, below in contents.arcs:
        parent, child = contents.concepts[above], contents.concepts[below]
        if (key := names.find(child, "gold.file")) is None:
            unknown += [child.label] * (taxonomy.find(child) is None)
        elif (id_ := taxonomy.find(parent)) is not None:
            answers.setdefault(key, []).append(id_)
        elif names.find(parent, "gold.file") is None:
            unknown.append(parent.label)
        else:
            # Another new term cannot be chosen as a parent, so the term counts as misplaced.
            answers.setdefault(key, [])
    if unknown:
        raise NSCError(
            f"gold.file names {name_some([*dict.fromkeys(unknown)])}, neither in the taxonomy nor "
            "among the new terms; correct or drop those relations."
        )
    if not answers:
        raise NSCError(
            "gold.file gives no new term a parent; write parent and child in that order."
        )
    return answers


def mark(placed: Placements, answers: Answers, cache: Cache, seed: int) -> Marks:
    """A parent is right if it is any of the term's true ones."""
    keys = [key for key in answers if key not in placed.existing]
    rows, index = [placed.rows[key] for key in keys], placed.index
    places = {id_: place for place, id_ in enumerate(placed.nodes)}
    truths = [[places[id_] for id_ in answers[key]] for key in keys]
    queries = index.queries(describe([placed.concepts[key] for key in keys], cache))
    rules = zip(*(_by_rules(index, query) for query in queries), strict=True)
    rankings = {"placing": placed.ranking.parents[rows].tolist()} | dict(
        zip(BASELINES, rules, strict=True)
    )
    judge = _Judge(index)
    scores = {
        system: np.array([judge(*pair) for pair in zip(ranked, truths, strict=True)])
        for system, ranked in rankings.items()
    }
    hits, attached = scores["placing"][:, 0], placed.attached[rows]
    facts = {
        "judged": len(keys),
        "calibration_error": calibration_error(placed.ranking.probabilities[rows, 0], hits),
    }
    facts |= {"attached_precision": float(hits[attached].mean())} if attached.any() else {}
    return Marks({system: _figures(values, seed) for system, values in scores.items()}, facts)


def calibration_error(probabilities: np.ndarray, hits: np.ndarray) -> float:
    """The mean gap between the stated probability and the share right, in bins of equal count."""
    bins = np.array_split((probabilities - hits)[np.argsort(probabilities, kind="stable")], _BINS)
    return float(sum(abs(gaps.sum()) for gaps in bins) / len(hits))


def _by_rules(index: Index, query: Query) -> tuple[list[int], ...]:
    """A ranking for each of `BASELINES`."""
    term, meanings = query.wording, query.likeness[VIEWS.index("meaning")]
    named, _ = index.named([term.label[start:] for start in range(1, len(term.label))])
    ends = [row for row in named.tolist() if term.ends_in(index.wording(row))]
    ends.sort(key=lambda row: -len(index.wording(row).label))
    roots = np.flatnonzero(index.depths == 0)
    roots = roots[highest(index.descendants[roots], SHORTLIST)]
    nearest = highest(meanings, SHORTLIST)
    rankings = [*ends, *roots.tolist()], nearest.tolist(), index.parents.of(nearest)[1].tolist()
    return tuple(list(dict.fromkeys(ranking))[:SHORTLIST] for ranking in rankings)


class _Judge:
    """One term's `METRICS`. For Wu-Palmer, a root has depth 1, and two trees share nothing."""

    def __init__(self, index: Index) -> None:
        self._graph = nx.DiGraph(index.arcs.tolist())
        self._graph.add_nodes_from(range(index.size))
        levels = enumerate(nx.topological_generations(self._graph), 1)
        self._depths = {node: depth for depth, level in levels for node in level}

    def __call__(self, ranked: Sequence[int], truths: Sequence[int]) -> tuple[float, ...]:
        rank = next((at for at, parent in enumerate(ranked, 1) if parent in truths), np.inf)
        near = [self._wu_palmer(first, truth) for first in ranked[:1] for truth in truths]
        return rank == 1, rank <= 5, 1 / rank, max(near, default=0.0)

    def _wu_palmer(self, first: int, second: int) -> float:
        lines = [{node} | nx.ancestors(self._graph, node) for node in (first, second)]
        shared = max((self._depths[node] for node in lines[0] & lines[1]), default=0)
        return 2 * shared / (self._depths[first] + self._depths[second])


def _figures(scores: np.ndarray, seed: int) -> dict[str, Figure]:
    rng = np.random.default_rng(seed)
    means = [
        scores[rng.integers(len(scores), size=len(scores))].mean(axis=0) for _ in range(_DRAWS)
    ]
    columns = np.vstack([scores.mean(axis=0), np.percentile(means, [2.5, 97.5], axis=0)])
    return {name: tuple(column) for name, column in zip(METRICS, columns.T.tolist(), strict=True)}
