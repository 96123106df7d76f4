"""A whole evaluation: the system, then its baselines."""

import logging
from collections.abc import Sequence
from pathlib import Path

from nsc.api.accounting import heuristic_notes, provenance_of
from nsc.clouds.gather import gather
from nsc.evaluation import systems
from nsc.evaluation.benchmark import Benchmark, concepts_in
from nsc.evaluation.intervals import estimate
from nsc.evaluation.outcomes import Outcome
from nsc.evaluation.scorecard import Scorecard
from nsc.files import write_table
from nsc.options.run import Options
from nsc.scoring.heuristics import settled
from nsc.scoring.score import prepared


def evaluate(
    benchmark: Benchmark,
    options: Options,
    baselines: Sequence[str],
    overlap: dict[str, float],
    folder: Path,
) -> tuple[Scorecard, dict[str, str]]:
    """The figures, and the provenance of the clouds behind them."""
    systems.check(benchmark, options)
    concepts = concepts_in(benchmark)
    options = settled(options, concepts.values())
    baselines = systems.usable_baselines(baselines, benchmark, options)
    clouds = prepared(gather(concepts, options), options)
    notes = [*clouds.notes, *heuristic_notes(clouds, options)]
    for note in notes:
        logging.getLogger(__name__).warning(note)
    provenance = provenance_of(clouds, options)
    if notes:
        provenance["notes"] = " ".join(notes)

    outcome = systems.answer(benchmark, clouds, options)
    write_table(folder / "predictions.tsv", outcome.header, outcome.rows())
    card = Scorecard(benchmark, options.heuristic_name, estimate(outcome, options.seed), overlap)

    def add(name: str, rival: Outcome) -> None:
        write_table(folder / f"predictions.{name}.tsv", rival.header, rival.rows())
        card.baselines[name] = estimate(rival, options.seed)

    for name, rival in systems.cheap_baselines(baselines, benchmark, clouds, options):
        add(name, rival)
    del clouds  # The untrained model's clouds take as much memory again.
    if "random_weights" in baselines:
        add("random_weights", systems.random_weights(benchmark, options))
    card.save(folder)
    return card, provenance
