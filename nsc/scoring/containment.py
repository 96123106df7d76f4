"""Containment: whether the child's broader terms lie where the parent does, and not the reverse."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy.special import expit, logit

from nsc.clouds.cloud_set import CloudSet
from nsc.options.run import Options
from nsc.scoring.arc_table import LEAST_RELATEDNESS, ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.conceptor_evidence import CONCEPTOR_READINGS, ConceptorEvidence
from nsc.scoring.corpus_evidence import CorpusEvidence
from nsc.scoring.fitted_setup import as_fitted
from nsc.scoring.head_evidence import HeadEvidence
from nsc.scoring.readings import USUAL_RELATEDNESS, PairReader, Readings, shipped_weights, weighted
from nsc.scoring.reranker import LEAST_CHANCE, LinearReranker, thresholds
from nsc.scoring.usage_evidence import with_usage

if TYPE_CHECKING:
    from nsc.scoring.ranker.list_stage import ListStage

WEIGHTS = shipped_weights("containment")

# The score is one half this far above even odds. Scores near 1 would leave the ranking of the
# best pairs to the relatedness factor. Chosen by hand.
_SCORE_MIDPOINT = 4.0

# Chosen on Bansal's training trees. A list is of one domain from the second share of related
# pairs on, and is a hierarchy from the second share of terms with a parent.
_RELATED_SHARES, _PLACED_SHARES = (0.75, 0.9), (0.5, 0.7)


def score(clouds: CloudSet, pairs: ArcTable, options: Options) -> ArcTable:
    """Two weighted sums of readings: whether the parent contains the child, and how closely.

    The score is the logistic function of the first, and its parts are those of that sum.
    """
    assert clouds.frames
    evidence = options.heuristic.evidence if clouds.frames.head else "conceptor"
    weights, zeros = WEIGHTS[evidence], np.zeros(len(pairs.parents))
    names = {*weights["contains"], *weights["closeness"]}
    parts: dict[str, np.ndarray] = {}
    readings: dict[str, np.ndarray] = {}
    for part, source in sources(clouds, options, evidence, names).items():
        found = source(pairs.parents, pairs.children)
        parts[part] = zeros + weighted(found, weights["contains"])
        readings |= {name: found[name].astype(np.float32) for name in found if name in names}
    contains = sum(parts.values(), zeros + weights["contains"]["level"])
    closeness = weighted(readings, weights["closeness"])
    related = zeros + USUAL_RELATEDNESS if pairs.relatedness is None else pairs.relatedness
    odds = parent_odds(
        contains, expit(contains), closeness, relatedness_logs(related), weights["parent"]
    )
    # What a flat list looks like, and how often an arc is right, are known of one set-up only.
    usual = clouds.model and clouds.layer == clouds.model.depth and options.aperture == 1
    known = usual and options.relatedness and as_fitted(options, clouds.model)
    family = weights["family"] | (weights.get("flatness", {}) if known else {})
    table = replace(
        pairs,
        order=expit(contains - _SCORE_MIDPOINT),
        parts=parts,
        log_odds=sum(odds.values(), zeros),
        odds_parts={name: zeros + part for name, part in odds.items()},
        readings=readings | {"contains": contains.astype(np.float32)},
        reranker=ContainmentReranker(
            family=family, calibration=weights.get("calibration", {}) if known else {}
        ),
    )
    return with_usage(table, clouds)


@dataclass(frozen=True)
class ContainmentReranker(LinearReranker):
    """Known arcs are followed by the ranker, which is shown these readings and no spelling."""

    _stages: list["ListStage"] = field(default_factory=list, init=False, compare=False, repr=False)

    kind: ClassVar[str] = "containment"

    def thresholds(self, table: ArcTable, chances: np.ndarray) -> np.ndarray:
        """In one domain's hierarchy nearly every term has a parent, so a doubtful one is drawn."""
        whole = len(chances) == table.size * (table.size - 1) and table.candidate is None
        # A shortlist is mostly related pairs, and so says nothing of the share among all.
        if table.relatedness is None or not whole or not len(chances):
            return thresholds(table, chances)
        related, placed = np.mean(table.relatedness >= LEAST_RELATEDNESS), chances.sum()
        single = np.interp(related, _RELATED_SHARES, (0, 1))
        single *= np.interp(placed / (table.size - 1), _PLACED_SHARES, (0, 1))
        return thresholds(table, chances, float(LEAST_CHANCE * (1 - single / 2)), float(1 - single))

    def follow(self, table: ArcTable, candidates: Candidates, odds: np.ndarray) -> np.ndarray:
        # The ranker takes the readings of `heuristic.evidence=combined`.
        if not table.readings.keys() >= {"child.up", "parent.up_in_down"}:
            return np.zeros(len(odds))
        if not self._stages or self._stages[0].table is not table:
            from nsc.scoring.ranker.list_stage import stage_of_readings

            self._stages[:] = [stage_of_readings(table)]
        return self._stages[0].change(candidates)


def notes(clouds: CloudSet, options: Options) -> Iterator[str]:
    model = clouds.model
    if not (model and clouds.frames) or options.heuristic.evidence == "conceptor":
        return
    if not model.has_head:
        yield f"{model.name} has no output head, so containment reads conceptors alone."
    elif clouds.frames.head and options.layer != "auto" and clouds.layer != model.depth:
        yield (
            "The output head reads the last layer whatever `layer` is; to see layer "
            f"{clouds.layer} alone, use heuristic.evidence=conceptor."
        )


def parent_odds(
    contains: Any, chance: Any, closeness: Any, logs: Any, weights: Mapping[str, Any]
) -> dict[str, Any]:
    """The parts of the log-odds of being the parent, not just an ancestor. They may be tensors.

    Once the one term surely contains the other, more of that says nothing, and the most related
    of those terms is the parent.
    """
    related, odds = logs
    return {
        "prior": weights["level"],
        "containment": weights["contains"] * contains + weights["chance"] * chance,
        "closeness": chance * closeness,
        "relatedness": weights["related"] * related + weights["nearest"] * chance * odds,
    }


def relatedness_logs(related: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its log tells the unrelated apart, and its log-odds the closely related."""
    related = related.clip(0.001, 0.9999)
    return np.log(related), logit(related)


def sources(
    clouds: CloudSet, options: Options, evidence: str, names: Collection[str]
) -> dict[str, PairReader]:
    """The readings that a choice of evidence draws on, by the part that they make up."""
    assert clouds.frames and clouds.layer is not None
    found: dict[str, PairReader] = {}
    if evidence != "head":
        wanted = sorted(CONCEPTOR_READINGS & {name.partition(".")[2] for name in names})
        found["conceptor"] = Readings(
            clouds.frames, ConceptorEvidence, clouds.layer, float(options.aperture), wanted
        )
    # A kernel puts frame clouds and corpus clouds in different spaces.
    if evidence != "head" and any(clouds.sampled) and options.kernel.name == "linear":
        found["corpus"] = CorpusEvidence(clouds, options.aperture)
    if evidence != "conceptor":
        found["head"] = Readings(clouds.frames, HeadEvidence)
    return found
