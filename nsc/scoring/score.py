"""The second half of the pipeline: from clouds to scores, and from scores to a graph."""

from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.graph import solve as search
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable, PairScores, Scorer, Scoring
from nsc.scoring.heuristics import make_scorer
from nsc.scoring.relatedness import relatedness
from nsc.scoring.shortlist import shortlist


def score(clouds: CloudSet, options: Options) -> ArcTable:
    """Score every pair of a short list, or the candidate pairs of a long one."""
    parents, children = shortlist(clouds)
    above, below = search.required_pairs(options.constraints, clouds.terms)
    size = len(clouds.terms)
    keys = np.concatenate([parents, above, below]).astype(np.int64) * size
    keys += np.concatenate([children, below, above]).astype(np.int64)
    parents, children = np.divmod(np.unique(keys), size)
    # One sense of a word is no kind of another.
    words = np.unique_inverse(clouds.words).inverse_indices
    apart = words[parents] != words[children]
    return rescore(clouds, parents[apart], children[apart], options)


def rescore(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> ArcTable:
    """Score a list's candidate arcs. A calibrated heuristic weighs them against each other too."""
    scorer = scorer_for(clouds, options)
    scored = scorer(parents, children)
    scores = _scores(scored, clouds, parents, children, options)
    if gains := getattr(scorer, "gains", None):
        return replace(scores, gains=gains(scores, scored.clues))
    return scores


def score_pairs(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """One score a pair, whatever the other pairs are."""
    scored = scorer_for(clouds, options)(parents, children)
    return _scores(scored, clouds, parents, children, options).values


def scorer_for(clouds: CloudSet, options: Options) -> Scorer:
    heuristic = options.heuristic
    if isinstance(heuristic, Heuristic):
        heuristic = replace(heuristic, name=options.heuristic_name)
    return make_scorer(heuristic, clouds, scoring_for(options))


def scoring_for(options: Options) -> Scoring:
    lifted = options.kernel.name != "linear"
    automatic = options.correlation == "auto"
    scoring = Scoring(
        aperture=options.aperture,
        correlation="uncentered" if lifted and automatic else options.correlation,
        balance=options.contexts.balance,
        frames_as_fallback=not options.has_frames,
        lifted=lifted,
        seed=options.seed,
    )
    # Finding out what `auto` means would load torch, which a cached run otherwise avoids.
    if options.trainer.accelerator in ("gpu", "cuda"):
        from nsc.models.eigenvalues import eigenvalues_on

        return replace(scoring, eigenvalues=eigenvalues_on("cuda"))
    return scoring


def _scores(
    scored: PairScores,
    clouds: CloudSet,
    parents: np.ndarray,
    children: np.ndarray,
    options: Options,
) -> ArcTable:
    return ArcTable(
        size=len(clouds.terms),
        parents=parents,
        children=children,
        heuristic=options.heuristic_name,
        order=scored.values,
        relatedness=relatedness(clouds)(parents, children) if options.relatedness else None,
        parts=scored.parts,
    )
