"""`heuristic=learned`: the network scores each pair, and a result keeps it to rerank the list."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.sources import meanings
from nsc.concept import Concept
from nsc.models.sentences import sentence_model
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.pairwise import pairs_key
from nsc.scoring.ranker.features import TextFeatures, model_features, model_readings
from nsc.scoring.ranker.weights import PROBES, Weights, load_weights
from nsc.scoring.reranker import LinearReranker
from nsc.scoring.usage_evidence import with_statements, with_usage

if TYPE_CHECKING:
    from nsc.scoring.ranker.list_stage import ListStage

# An arc is drawn if it is this many times as likely as no parent. The factor falls as the share of
# terms with a parent rises, so a list of leaves gets only sure arcs. Chosen on the training lists.
_OVER_NONE, _PLACED_SHARES = (2.0, 0.4), (0.4, 0.65)
_LEAST_CHANCE = 0.02
# A child's probabilities sum to 1, so with this factor no second parent is worth its price.
_GAIN = 1.9


def probes(options: Options) -> np.ndarray:
    return meanings.meanings([*map(Concept, PROBES)], options)[:, 0]


def check(options: Options) -> None:
    weights = load_weights(options.heuristic.weights)
    weights.require_encoder(sentence_model(options).name, probes(options))


def score(clouds: CloudSet, pairs: ArcTable, options: Options) -> ArcTable:
    """The pair stage. Each group's part is what it adds to the groups before it."""
    from nsc.scoring.ranker.pair_stage import pair_stage

    frames, weights = clouds.frames, load_weights(options.heuristic.weights)
    assert frames
    # The network sees each pair's reverse too, which a caller may not have asked for.
    both = pairs.including(pairs.parents, pairs.children)
    text = TextFeatures(clouds.described, np.stack(clouds.extras[meanings.NAME]))
    ends = both.parents, both.children
    groups = frames.unweighted(("text features", pairs_key(*ends)), lambda: text(*ends))
    readings = model_readings(frames, *ends)
    groups = groups | {"model": model_features(readings)}
    steps, ancestor, vectors = pair_stage(weights.network, groups, both, text.labels)
    asked = slice(len(pairs.parents))
    parts = np.diff([*steps.values()], axis=0, prepend=0)[:, asked]
    odds, ancestor = parts.sum(axis=0), ancestor[asked]
    table = replace(
        pairs,
        order=expit((odds + ancestor) / 2, dtype=float),
        log_odds=odds,
        odds_parts=dict(zip(steps, parts, strict=True)),
        readings={"ancestor": ancestor},
        vectors=vectors[asked],
        reranker=NetworkReranker(
            calibration=weights.calibration, weights=weights, labels=text.labels.astype(np.float16)
        ),
    )
    if clouds.statements or any(clouds.extras.get("usage", ())):
        return with_statements(with_usage(table, clouds), clouds)
    return table


@dataclass(frozen=True, kw_only=True)
class NetworkReranker(LinearReranker):
    """The network's list stage.

    Attributes:
        labels: [n, d], the terms' sentence embeddings.
        trust: the share of the table's `votes` that are believed to be right; 0 with none.
    """

    weights: Weights
    labels: np.ndarray
    trust: float = 0.0
    _stages: list["ListStage"] = field(default_factory=list, init=False, compare=False, repr=False)

    kind: ClassVar[str] = "network"

    def revise(self, table: ArcTable, candidates: Candidates) -> dict[str, np.ndarray]:
        stage = self._stage(table)
        alone = stage(candidates, known=False)
        # The network reads a term's name, and so counts only as far as the model knows it.
        parts = {"list": table.readings.get("known", 1) * (alone - stage.odds)}
        if self.trust:
            parts["votes"] = stage(candidates, known=False, trust=self.trust) - alone
        return parts

    def follow(self, table: ArcTable, candidates: Candidates, odds: np.ndarray) -> np.ndarray:
        return self._stage(table).change(candidates, self.trust)

    def gains(
        self, table: ArcTable, odds: np.ndarray | None, chances: np.ndarray | None
    ) -> np.ndarray:
        assert chances is not None
        none = (1 - np.bincount(table.children, chances, table.size))[table.children]
        over = np.interp(chances.sum() / max(table.size - 1, 1), _PLACED_SHARES, _OVER_NONE)
        return _GAIN * (chances - (over * none).clip(min=_LEAST_CHANCE))

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        entry = self.weights.entry()
        return {"weights": entry.meta, "trust": self.trust}, {**entry.arrays, "terms": self.labels}

    @classmethod
    def restored(
        cls, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> "NetworkReranker":
        parameters = {name: one for name, one in arrays.items() if name != "terms"}
        weights = Weights.from_entry(facts["weights"], parameters)
        return cls(
            calibration=weights.calibration,
            weights=weights,
            labels=arrays["terms"],
            trust=facts["trust"],
        )

    def _stage(self, table: ArcTable) -> "ListStage":
        from nsc.scoring.ranker.list_stage import ListStage

        if not self._stages or self._stages[0].table is not table:
            assert table.vectors is not None and table.log_odds is not None
            network = self.weights.network
            self._stages[:] = [
                ListStage(network, table, table.vectors, table.log_odds, self.labels)
            ]
        return self._stages[0]
