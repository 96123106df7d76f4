"""What a run found: the value that reports, files and tracking read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.vocabulary import SlotWords
from nsc.concept import Concept
from nsc.conceptor import Conceptor
from nsc.graph.choice import Choice, choose
from nsc.graph.constraints import pin
from nsc.graph.ranking import RankedParent
from nsc.options.search import Constraints
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.spectral import SPECTRAL
from nsc.taxonomy.gold import Gold


@dataclass(frozen=True)
class Coverage:
    """How much evidence a term had. `source` is `dropped` for a term that was left out."""

    term: str
    occurrences: int
    used: int
    source: str
    spellings: dict[str, int] = field(default_factory=dict)


@dataclass(kw_only=True, eq=False, repr=False)
class ResultData:
    """A concept graph with its evidence.

    Attributes:
        terms: in the order given; a sense is spelt `plant#2`.
        graph: parent to child. Arcs carry `score`, `<part>_share`, and where there is one
            `probability` and `confidence`. Nodes carry `term`, which is the term that a sense
            belongs to, and what is known of their concept. An invented one carries `proposed`
            and `other_names`.
        pairs: the scores of the candidate arcs.
        constraints: those that the graph was solved under.
        clouds: each term's cloud, with the `correlations` and `aperture` of its conceptor.
        curve: the annealer's trace, as columns: `step`, `temperature`, `objective` and its four
            terms. It is empty for other solvers.
        baselines: each baseline's metrics on the same gold.
        parents: the best parents for the terms that are new to an existing taxonomy.
        quotes: by child and then parent, sentences of the corpus that state the relation.
        slot_words: by term and kind of slot, the words that the model puts there.
        notes: what the user should know before quoting the result.
        provenance: the release, model revision, layer, heuristic and corpus fingerprint, with the
            `clouds` that were read, their `position`, and the sources' `shares`.
        timings: seconds by stage.
        config: the resolved config.
    """

    terms: list[str]
    graph: nx.DiGraph
    pairs: ArcTable
    clouds: Mapping[str, Cloud]
    correlations: Mapping[str, str]
    aperture: float
    coverage: list[Coverage]
    metrics: dict[str, float]
    constraints: Constraints = field(default_factory=Constraints)
    gold: Gold | None = None
    curve: dict[str, np.ndarray] = field(default_factory=dict)
    baselines: dict[str, dict[str, float]] = field(default_factory=dict)
    parents: list[RankedParent] = field(default_factory=list)
    quotes: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    slot_words: SlotWords = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, str] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The heuristic's name, which says so if breadth scaled its clouds."""
        heuristic = self.pairs.heuristic
        scaled = "breadth" in self.pairs.readings and heuristic in (*SPECTRAL, "custom")
        return f"{heuristic} with breadth" if scaled else heuristic

    @cached_property
    def scores(self) -> np.ndarray:
        """[n, n]; high at [i, j] when terms[i] > terms[j], and -inf off the shortlist."""
        return self.pairs.dense()

    @cached_property
    def conceptors(self) -> Mapping[str, Conceptor]:
        return _Conceptors(self)

    @cached_property
    def contexts(self) -> Mapping[str, list[str]]:
        return {term: list(dict.fromkeys(cloud.contexts)) for term, cloud in self.clouds.items()}

    @cached_property
    def words(self) -> list[str]:
        """The terms, with each sense replaced by its term."""
        return [self.graph.nodes[node].get("term", node) for node in self.terms]

    @cached_property
    def concepts(self) -> dict[str, Concept]:
        """By key, with those that were dropped for want of contexts."""
        concepts = {row.term: Concept(row.term) for row in self.coverage if row.source == "dropped"}
        for node, word in zip(self.terms, self.words, strict=True):
            facts = {"label": word} | self.graph.nodes[node]
            concepts[word] = Concept(
                **{f.name: facts[f.name] for f in fields(Concept) if f.name in facts}
            )
        return concepts

    @cached_property
    def choice(self) -> Choice:
        """What decided among each child's parents."""
        return choose(self.pairs, pin(self.constraints, self.terms))

    def __repr__(self) -> str:
        return f"<nsc.Result: {len(self.terms)} terms, {self.graph.number_of_edges()} arcs>"


class _Conceptors(Mapping[str, Conceptor]):
    """Each term's conceptor, fitted when asked for, since a long list's would fill memory."""

    def __init__(self, result: ResultData) -> None:
        self._clouds, self._correlations, self._aperture = (
            result.clouds,
            result.correlations,
            result.aperture,
        )

    def __getitem__(self, term: str) -> Conceptor:
        return self._clouds[term].conceptor(
            aperture=self._aperture, correlation=self._correlations[term]
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._clouds)

    def __len__(self) -> int:
        return len(self._clouds)
