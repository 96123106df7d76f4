"""The whole job: terms → clouds → scores → graph → metrics."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nsc.evaluation.gold import Gold
from nsc.graph.solve import check
from nsc.order.own_clouds import TermClouds, resolve_correlation
from nsc.result import Result
from nsc.saving.config import to_config
from nsc.settings import Settings
from nsc.stages.accounting import coverage_of, graph_of, notes_on, provenance_of, ranked_parents
from nsc.stages.confidence import arc_confidence
from nsc.stages.gathering import count, gather, gather_layers
from nsc.stages.judging import judge, judge_baselines
from nsc.stages.ordering import score, score_pairs, scoring_for, solve

__all__ = ["count", "gather", "gather_layers", "run", "score", "score_pairs", "solve"]


def run(terms: Sequence[str], gold: Gold | None, settings: Settings) -> Result:
    check(settings.objective, settings.solver, settings.constraints, terms)
    timings: dict[str, float] = {}
    with _timed(timings, "clouds"):
        clouds = gather(terms, settings)
    with _timed(timings, "scores"):
        scores = score(clouds, settings)
    with _timed(timings, "graph"):
        solution = solve(clouds, scores, settings)
    with _timed(timings, "confidence"):
        confidence = None
        if settings.resamples:
            confidence = arc_confidence(clouds, scores, solution.arcs, settings)
    with _timed(timings, "metrics"):
        metrics = judge(clouds, scores, solution.arcs, gold, settings) if gold else {}
        baselines = judge_baselines(clouds, scores, gold, settings) if gold else {}

    correlation = scoring_for(settings).correlation
    coverage = coverage_of(terms, clouds, settings)
    return Result(
        terms=list(clouds.terms),
        graph=graph_of(clouds, scores, solution.arcs, confidence),
        pairs=scores,
        clouds=TermClouds(clouds),
        correlations={
            term: resolve_correlation(correlation, clouds.source if cloud else "frames")
            for term, cloud in zip(clouds.terms, clouds.sampled, strict=True)
        },
        aperture=settings.aperture,
        coverage=coverage,
        metrics=metrics | {"objective": float(solution.objective), "arcs": len(solution.arcs)},
        gold=gold,
        curve=solution.curve,
        baselines=baselines,
        parents=ranked_parents(clouds, scores, settings),
        notes=notes_on(coverage, clouds, settings),
        provenance=provenance_of(clouds, settings),
        timings=timings,
        config=to_config(terms, gold, settings),
    )


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - start
