"""A whole evaluation: the system, then its baselines."""

import logging
from collections.abc import Sequence
from pathlib import Path

from nsc.api.building import heuristic_notes, provenance_of
from nsc.chat.poll import poll_for
from nsc.clouds.gather import gather
from nsc.errors import NSCError
from nsc.evaluation.baselines import applicable, run_baselines
from nsc.evaluation.benchmark import Benchmark, PairBenchmark, TreeBenchmark, concepts_in
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import PlacingPredictions, Predictions, estimate
from nsc.evaluation.scorecard import Scorecard
from nsc.files import write_table
from nsc.graph import solve
from nsc.models.sentences import sentence_model
from nsc.options.run import Options
from nsc.progress import progress
from nsc.scoring.heuristics import check_heuristic, settled
from nsc.scoring.score import prepared

logger = logging.getLogger(__name__)


def evaluate(
    benchmark: Benchmark,
    options: Options,
    baselines: Sequence[str],
    overlap: dict[str, float],
    folder: Path,
) -> tuple[Scorecard, dict[str, str]]:
    """Write the predictions and figures. Returns those, and the provenance of the clouds.

    Args:
        overlap: the shares of the benchmark that a training file also has.
    """
    _check(benchmark, options)
    concepts = concepts_in(benchmark)
    options = settled(options, concepts.values())
    baselines = _usable(baselines, benchmark, options)
    clouds = prepared(gather(concepts, options), options)
    notes = [*clouds.notes, *heuristic_notes(clouds, options)]
    for note in notes:
        logger.warning(note)
    provenance = provenance_of(clouds, options)
    poll = poll_for(options)

    def recorded(name: str, predictions: Predictions) -> Predictions:
        assert not isinstance(predictions, PlacingPredictions)
        write_table(folder / name, predictions.header, predictions.rows())
        return predictions

    with progress(f"Scoring by {options.heuristic_name}", 1) as advance:
        found = predict(benchmark, clouds, options, advance=advance, poll=poll)
    own = recorded("predictions.tsv", found)
    if isinstance(benchmark, PairBenchmark):
        sizes = {"pairs": len(benchmark.pairs), "terms": len(benchmark.terms)}
    else:
        sizes = {"trees": len(benchmark.trees), "terms": len(benchmark.terms)}
    card = Scorecard(provenance["heuristic"], estimate(own, options.seed), {**sizes, **overlap})
    if poll:
        for note in poll.notes():
            logger.warning(note)
            notes.append(note)
        provenance |= poll.provenance
        options = options.without_chat
        card.baselines["ranker_alone"] = estimate(predict(benchmark, clouds, options), options.seed)
    for name, rival in run_baselines(baselines, benchmark, clouds, options):
        card.baselines[name] = estimate(recorded(f"predictions.{name}.tsv", rival), options.seed)
    card.save(folder)
    return card, provenance | ({"notes": " ".join(notes)} if notes else {})


def _check(benchmark: Benchmark, options: Options) -> None:
    """Refuse what cannot be evaluated, before any long work."""
    check_heuristic(options)
    if options.senses:
        raise NSCError("A benchmark's gold is about terms, not senses; leave out senses=auto.")
    if options.asks_chat and isinstance(benchmark, PairBenchmark):
        raise NSCError("A chat model votes on lists, not on pairs; choose a benchmark of trees.")
    if options.modality != "text":
        raise NSCError("Benchmarks hold words; judge images and sounds with nsc.run and its gold.")
    for tree in benchmark.trees if isinstance(benchmark, TreeBenchmark) else ():
        solve.check(options.objective, options.solver, options.constraints, tree.terms)


def _usable(asked: Sequence[str], benchmark: Benchmark, options: Options) -> list[str]:
    names = applicable(asked, benchmark, options)
    if "frequency" in asked and "frequency" not in names:
        logger.warning(
            "The frequency baseline needs a corpus, and is left out; give corpus.path, "
            "with contexts=frames if only the baseline should read it."
        )
    if "nearest_embedding" in names:
        try:
            sentence_model(options)
        except NSCError as error:
            logger.warning("The nearest_embedding baseline is left out. %s", error)
            names.remove("nearest_embedding")
    return names
