"""The system under test and its baselines, each answering the same benchmark."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.errors import NSCError, require_choice
from nsc.evaluation import rules
from nsc.evaluation.benchmark import Benchmark, TreeBenchmark, concepts_in
from nsc.evaluation.outcomes import Outcome
from nsc.evaluation.predict import predict
from nsc.graph import solve as search
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.options.search import Constraints, Objective, Tree
from nsc.progress import progress
from nsc.scoring.heuristics import check_heuristic

BASELINES = ("random", "frequency", "cosine", "ends_in_parent", "gold_root", "random_weights")

logger = logging.getLogger(__name__)


def check(benchmark: Benchmark, options: Options) -> None:
    """Refuse what cannot be evaluated, before any long work."""
    check_heuristic(options)
    if options.senses:
        raise NSCError("A benchmark's gold is about terms, not senses; leave out senses=auto.")
    if options.modality != "text":
        raise NSCError("Benchmarks hold words; judge images and sounds with nsc.run and its gold.")
    for tree in benchmark.trees if isinstance(benchmark, TreeBenchmark) else ():
        search.check(options.objective, options.solver, options.constraints, tree.terms)


def usable_baselines(asked: Sequence[str], benchmark: Benchmark, options: Options) -> list[str]:
    """The asked baselines that apply here."""
    for name in asked:
        require_choice("baselines", name, BASELINES)
    if "frequency" in asked and not options.corpus:
        logger.warning(
            "The frequency baseline needs a corpus, and is left out; give corpus.path, "
            "with contexts=frames if only the baseline should read it."
        )
    applies = {
        "frequency": bool(options.corpus),
        "gold_root": isinstance(benchmark, TreeBenchmark),
        "random_weights": not options.states and options.model.weights != "random",
    }
    return [name for name in BASELINES if name in asked and applies.get(name, True)]


def answer(benchmark: Benchmark, clouds: CloudSet, options: Options) -> Outcome:
    with progress(f"Scoring by {options.heuristic_name}", 1) as advance:
        return predict(benchmark, clouds, options, advance=advance)


def cheap_baselines(
    names: Sequence[str], benchmark: Benchmark, clouds: CloudSet, options: Options
) -> Iterator[tuple[str, Outcome]]:
    """The baselines that need no further pass of the model."""
    baselines: dict[str, Callable[[], Outcome]] = {
        "random": lambda: rules.at_random(benchmark, options.seed),
        "frequency": lambda: _frequency(benchmark, clouds),
        "cosine": lambda: _cosine(benchmark, clouds, options),
        "ends_in_parent": lambda: rules.ends_in_parent(benchmark),
    }
    if isinstance(benchmark, TreeBenchmark):
        baselines["gold_root"] = lambda: rules.under_gold_root(benchmark)
    return ((name, baselines[name]()) for name in names if name in baselines)


def random_weights(benchmark: Benchmark, options: Options) -> Outcome:
    """The same settings on the same architecture, untrained."""
    untrained = replace(options, model=replace(options.model, weights="random"))
    return answer(benchmark, gather(concepts_in(benchmark), untrained), untrained)


def _frequency(benchmark: Benchmark, clouds: CloudSet) -> Outcome:
    counts = {term: sum(found.values()) for term, found in clouds.spellings.items()}
    return rules.by_frequency(benchmark, counts)


def _cosine(benchmark: Benchmark, clouds: CloudSet, options: Options) -> Outcome:
    alone = replace(
        options,
        heuristic=Heuristic("cosine"),
        relatedness=False,
        objective=Objective(),
        solver=Tree(),
        constraints=Constraints(),
    )
    return predict(benchmark, clouds, alone)
