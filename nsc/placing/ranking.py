"""New terms' parents in order, from descriptions to probabilities."""

from contextlib import nullcontext
from dataclasses import dataclass, fields, replace

import numpy as np

from nsc.clouds.cache import Cache
from nsc.models.engines.local import Spread
from nsc.placing.descriptions import Descriptions, describe
from nsc.placing.evidence import SHORTLIST, evidence_by_block
from nsc.placing.index import Index
from nsc.placing.ranker import Ranker
from nsc.progress import progress
from nsc.taxonomy.taxonomy import Taxonomy

EXPLAINED = 10
LEAST_PROBABILITY = 0.1
"""No term is attached below this, as no arc of a graph is drawn below it."""

_QUIET = 256


@dataclass(frozen=True)
class Ranking:
    """
    Attributes:
        parents: [q, k] concepts, the likeliest first.
        probabilities: [q, k]. What a row lacks of 1 is the probability that none of them is right.
        belonging: [q], the probability that the term has a parent in the taxonomy at all.
        parts: [q, EXPLAINED, len(PARTS)], what raised or lowered the first parents' logits.
            A corpus adds one more part.
    """

    parents: np.ndarray
    probabilities: np.ndarray
    belonging: np.ndarray
    parts: np.ndarray

    @property
    def sure(self) -> np.ndarray:
        """[q]: whether the first parent is likely enough, and likelier than no good parent."""
        none = 1 - self.probabilities.sum(axis=1)
        return self.probabilities[:, 0] >= none.clip(min=LEAST_PROBABILITY)

    def doubted(self, doubts: np.ndarray) -> "Ranking":
        """With [q] chances that a term's evidence means nothing. The order stays."""
        probabilities = self.probabilities * (1 - doubts[:, None])
        return replace(self, probabilities=probabilities, belonging=self.belonging * (1 - doubts))


def index_of(taxonomy: Taxonomy, cache: Cache, spread: Spread = map) -> Index:
    """Concepts are numbered in the order of `taxonomy.graph`."""
    places = {id_: place for place, id_ in enumerate(taxonomy.graph)}
    arcs = np.array([(places[a], places[b]) for a, b in taxonomy.graph.edges], int).reshape(-1, 2)
    return Index(describe(list(taxonomy.concepts.values()), cache, spread), arcs)


def rank(
    index: Index,
    ranker: Ranker,
    new: Descriptions,
    shortlist: int = SHORTLIST,
    spread: Spread = map,
) -> Ranking:
    """Each term is ranked as if it were the only one."""
    count, blocks = len(new.concepts), []
    bar = progress(f"Placing ({count:,})", count) if count > _QUIET else nullcontext(lambda _: None)
    with bar as advance:
        for evidence in evidence_by_block(index, new, spread, min(shortlist, index.size)):
            found = ranker.probabilities(evidence)
            order = np.argsort(-found, axis=1, kind="stable")
            parents, shares = (
                np.take_along_axis(x, order, 1) for x in (evidence.candidates, found)
            )
            parts = ranker.parts(evidence, order[:, :EXPLAINED])
            blocks.append(Ranking(parents, shares, ranker.belonging(evidence), parts))
            advance(len(found))
    return Ranking(*(np.concatenate([getattr(b, f.name) for b in blocks]) for f in fields(Ranking)))
