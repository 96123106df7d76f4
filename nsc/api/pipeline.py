"""The whole job: terms → clouds → scores → graph → metrics."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nsc.api.accounting import coverage_of, graph_of, notes_on, provenance_of, ranked_parents
from nsc.api.confidence import arc_confidence
from nsc.api.judging import judge, judge_baselines
from nsc.clouds.gather import gather
from nsc.graph.solve import check, solve
from nsc.options.run import Options
from nsc.result import Result
from nsc.scoring.own_clouds import TermClouds, resolve_correlation
from nsc.scoring.score import score, scoring_for
from nsc.storage.run_config import to_config
from nsc.taxonomy.gold import Gold


def run(terms: Sequence[str], gold: Gold | None, options: Options) -> Result:
    check(options.objective, options.solver, options.constraints, terms)
    timings: dict[str, float] = {}
    with _timed(timings, "clouds"):
        clouds = gather(terms, options)
    with _timed(timings, "scores"):
        scores = score(clouds, options)
    with _timed(timings, "graph"):
        solution = solve(scores, clouds.terms, options)
    with _timed(timings, "confidence"):
        confidence = None
        if options.resamples:
            confidence = arc_confidence(clouds, scores, solution.arcs, options)
    with _timed(timings, "metrics"):
        metrics = judge(clouds, scores, solution.arcs, gold, options) if gold else {}
        baselines = judge_baselines(clouds, scores, gold, options) if gold else {}

    correlation = scoring_for(options).correlation
    coverage = coverage_of(terms, clouds, options)
    return Result(
        terms=list(clouds.terms),
        graph=graph_of(clouds, scores, solution.arcs, confidence),
        pairs=scores,
        clouds=TermClouds(clouds),
        correlations={
            term: resolve_correlation(correlation, clouds.source if cloud else "frames")
            for term, cloud in zip(clouds.terms, clouds.sampled, strict=True)
        },
        aperture=options.aperture,
        coverage=coverage,
        metrics=metrics | {"objective": float(solution.objective), "arcs": len(solution.arcs)},
        gold=gold,
        curve=solution.curve,
        baselines=baselines,
        parents=ranked_parents(clouds, scores, options),
        notes=notes_on(coverage, clouds, options),
        provenance=provenance_of(clouds, options),
        timings=timings,
        config=to_config(terms, gold, options),
    )


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - start
