"""A whole evaluation: the system, then its baselines, each saved as soon as it is done."""

from collections.abc import Sequence
from pathlib import Path

from nsc import pipeline
from nsc.benchmarking import systems
from nsc.benchmarking.scorecard import Scorecard
from nsc.evaluation.benchmark import Benchmark
from nsc.evaluation.intervals import estimate
from nsc.evaluation.outcomes import Outcome
from nsc.files import write_table
from nsc.settings import Settings
from nsc.stages.accounting import coverage_of, notes_on, provenance_of


def evaluate(
    benchmark: Benchmark,
    settings: Settings,
    baselines: Sequence[str],
    overlap: dict[str, float],
    folder: Path,
) -> tuple[Scorecard, dict[str, str]]:
    """The figures, and the provenance of the clouds behind them."""
    systems.check(benchmark, settings)
    baselines = systems.usable_baselines(baselines, benchmark, settings)
    clouds = pipeline.gather(benchmark.terms, settings)
    notes = notes_on(coverage_of(benchmark.terms, clouds, settings), clouds, settings)
    provenance = provenance_of(clouds, settings)
    if notes:
        provenance["notes"] = " ".join(notes)

    outcome = systems.answer(benchmark, clouds, settings)
    write_table(folder / "predictions.tsv", outcome.header, outcome.rows())
    card = Scorecard(benchmark, settings.heuristic_name, estimate(outcome, settings.seed), overlap)
    card.save(folder)

    def add(name: str, rival: Outcome) -> None:
        write_table(folder / f"predictions.{name}.tsv", rival.header, rival.rows())
        card.baselines[name] = estimate(rival, settings.seed)
        card.save(folder)

    for name, rival in systems.cheap_baselines(baselines, benchmark, clouds, settings):
        add(name, rival)
    del clouds  # The untrained model's clouds take as much memory again.
    if "random_weights" in baselines:
        add("random_weights", systems.random_weights(benchmark, settings))
    return card, provenance
