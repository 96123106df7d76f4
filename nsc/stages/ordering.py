"""The second half of the pipeline: from clouds to scores, and from scores to a graph."""

from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.graph import solve as search
from nsc.order.heuristics import make_scorer
from nsc.order.options import Heuristic
from nsc.order.relatedness import relatedness
from nsc.order.scores import PairScores, Scorer, Scores, Scoring
from nsc.order.shortlist import shortlist
from nsc.settings import Settings


def score(clouds: CloudSet, settings: Settings) -> Scores:
    """Score every pair of a short list, or the candidate pairs of a long one."""
    parents, children = shortlist(clouds)
    above, below = search.required_pairs(settings.constraints, clouds.terms)
    size = len(clouds.terms)
    keys = np.concatenate([parents, above, below]).astype(np.int64) * size
    keys += np.concatenate([children, below, above]).astype(np.int64)
    parents, children = np.divmod(np.unique(keys), size)
    # One sense of a word is no kind of another.
    words = np.unique_inverse(clouds.words).inverse_indices
    apart = words[parents] != words[children]
    return rescore(clouds, parents[apart], children[apart], settings)


def rescore(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, settings: Settings
) -> Scores:
    """Score a list's candidate arcs. A calibrated heuristic weighs them against each other too."""
    scorer = scorer_for(clouds, settings)
    scored = scorer(parents, children)
    scores = _scores(scored, clouds, parents, children, settings)
    if gains := getattr(scorer, "gains", None):
        return replace(scores, gains=gains(scores, scored.clues))
    return scores


def score_pairs(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, settings: Settings
) -> np.ndarray:
    """One score a pair, whatever the other pairs are."""
    scored = scorer_for(clouds, settings)(parents, children)
    return _scores(scored, clouds, parents, children, settings).values


def solve(clouds: CloudSet, scores: Scores, settings: Settings) -> search.Solution:
    return search.solve(
        scores,
        clouds.terms,
        settings.objective,
        settings.solver,
        settings.constraints,
        settings.seed,
    )


def scorer_for(clouds: CloudSet, settings: Settings) -> Scorer:
    heuristic = settings.heuristic
    if isinstance(heuristic, Heuristic):
        heuristic = replace(heuristic, name=settings.heuristic_name)
    return make_scorer(heuristic, clouds, scoring_for(settings))


def scoring_for(settings: Settings) -> Scoring:
    lifted = settings.kernel.name != "linear"
    automatic = settings.correlation == "auto"
    scoring = Scoring(
        aperture=settings.aperture,
        correlation="uncentered" if lifted and automatic else settings.correlation,
        balance=settings.contexts.balance,
        frames_as_fallback=not settings.has_frames,
        lifted=lifted,
        seed=settings.seed,
    )
    # Finding out what `auto` means would load torch, which a cached run otherwise avoids.
    if settings.trainer.accelerator in ("gpu", "cuda"):
        from nsc.encoding.eigenvalues import eigenvalues_on

        return replace(scoring, eigenvalues=eigenvalues_on("cuda"))
    return scoring


def _scores(
    scored: PairScores,
    clouds: CloudSet,
    parents: np.ndarray,
    children: np.ndarray,
    settings: Settings,
) -> Scores:
    return Scores(
        size=len(clouds.terms),
        parents=parents,
        children=children,
        heuristic=settings.heuristic_name,
        order=scored.values,
        relatedness=relatedness(clouds)(parents, children) if settings.relatedness else None,
        parts=scored.parts,
    )
