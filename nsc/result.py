"""What a run found: the value that reports, files and tracking read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from nsc.clouds.cloud import Cloud, LazyConceptors
from nsc.conceptor import Conceptor
from nsc.graph.ranking import RankedParent
from nsc.scoring.arc_table import ArcTable
from nsc.taxonomy.gold import Gold


@dataclass(frozen=True)
class Coverage:
    """How much evidence a term had. `source` is `dropped` for a term that was left out."""

    term: str
    occurrences: int
    used: int
    source: str


@dataclass(kw_only=True, eq=False, repr=False)
class Result:
    """A concept graph with its evidence.

    Attributes:
        terms: in the order given; a sense is spelt `plant#2`.
        graph: parent to child. Arcs carry `score`, `confidence` (unless `resamples` is 0) and
            `<part>_share`. Nodes carry `term`, which is the term that a sense belongs to.
        pairs: the scores of the candidate arcs.
        clouds: each term's cloud, with the `correlations` and `aperture` of its conceptor.
        curve: the annealer's trace, as columns: `step`, `temperature`, `objective` and its four
            terms. It is empty for other solvers.
        baselines: each baseline's metrics on the same gold.
        parents: the best parents for the terms that are new to an existing taxonomy.
        notes: what the user should know before quoting the result.
        provenance: the release, model revision, layer, heuristic and corpus fingerprint.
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
    gold: Gold | None = None
    curve: dict[str, np.ndarray] = field(default_factory=dict)
    baselines: dict[str, dict[str, float]] = field(default_factory=dict)
    parents: list[RankedParent] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, str] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def scores(self) -> np.ndarray:
        """[n, n]; high at [i, j] when terms[i] > terms[j], and -inf off the shortlist."""
        return self.pairs.dense()

    @cached_property
    def conceptors(self) -> Mapping[str, Conceptor]:
        return LazyConceptors(self.clouds, self.correlations, self.aperture)

    @cached_property
    def contexts(self) -> Mapping[str, list[str]]:
        return {term: list(dict.fromkeys(cloud.contexts)) for term, cloud in self.clouds.items()}

    def save(self, folder: str | Path) -> None:
        """Write the files of a run, which `nsc.load` reads back."""
        from nsc.storage.run_folder import save

        save(self, folder)

    def __repr__(self) -> str:
        return f"<nsc.Result: {len(self.terms)} terms, {self.graph.number_of_edges()} arcs>"
