"""The system under test and its baselines, each answering the same benchmark."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from nsc import pipeline
from nsc.benchmarking.predict import predict
from nsc.clouds.cloud_set import CloudSet
from nsc.errors import NSCError, require_choice
from nsc.evaluation import rules
from nsc.evaluation.benchmark import Benchmark, TreeBenchmark
from nsc.evaluation.outcomes import Outcome
from nsc.graph import solve as search
from nsc.graph.options import Constraints, Objective, Tree
from nsc.order.options import Heuristic
from nsc.progress import progress
from nsc.settings import Settings

BASELINES = ("random", "frequency", "cosine", "ends_in_parent", "gold_root", "random_weights")

logger = logging.getLogger(__name__)


def check(benchmark: Benchmark, settings: Settings) -> None:
    """Refuse what cannot be evaluated, before any long work."""
    if settings.senses:
        raise NSCError("A benchmark's gold is about terms, not senses; leave out senses=auto.")
    if settings.modality != "text":
        raise NSCError("Benchmarks hold words; judge images and sounds with nsc.run and its gold.")
    for tree in benchmark.trees if isinstance(benchmark, TreeBenchmark) else ():
        search.check(settings.objective, settings.solver, settings.constraints, tree.terms)


def usable_baselines(asked: Sequence[str], benchmark: Benchmark, settings: Settings) -> list[str]:
    """The asked baselines that apply here."""
    for name in asked:
        require_choice("baselines", name, BASELINES)
    if "frequency" in asked and not settings.corpus:
        logger.warning(
            "The frequency baseline needs a corpus, and is left out; give corpus.path, "
            "with contexts=frames if only the baseline should read it."
        )
    applies = {
        "frequency": bool(settings.corpus),
        "gold_root": isinstance(benchmark, TreeBenchmark),
        "random_weights": not settings.states and settings.model.weights != "random",
    }
    return [name for name in BASELINES if name in asked and applies.get(name, True)]


def answer(benchmark: Benchmark, clouds: CloudSet, settings: Settings) -> Outcome:
    with progress(f"Scoring by {settings.heuristic_name}", 1) as advance:
        return predict(benchmark, clouds, settings, advance=advance)


def cheap_baselines(
    names: Sequence[str], benchmark: Benchmark, clouds: CloudSet, settings: Settings
) -> Iterator[tuple[str, Outcome]]:
    """The baselines that need no further pass of the model."""
    baselines: dict[str, Callable[[], Outcome]] = {
        "random": lambda: rules.at_random(benchmark, settings.seed),
        "frequency": lambda: _frequency(benchmark, settings),
        "cosine": lambda: _cosine(benchmark, clouds, settings),
        "ends_in_parent": lambda: rules.ends_in_parent(benchmark),
    }
    if isinstance(benchmark, TreeBenchmark):
        baselines["gold_root"] = lambda: rules.under_gold_root(benchmark)
    return ((name, baselines[name]()) for name in names if name in baselines)


def random_weights(benchmark: Benchmark, settings: Settings) -> Outcome:
    """The same settings on the same architecture, untrained."""
    untrained = replace(settings, model=replace(settings.model, weights="random"))
    return answer(benchmark, pipeline.gather(benchmark.terms, untrained), untrained)


def _frequency(benchmark: Benchmark, settings: Settings) -> Outcome:
    counts = pipeline.count(benchmark.terms, settings).tolist()
    return rules.by_frequency(benchmark, dict(zip(benchmark.terms, counts, strict=True)))


def _cosine(benchmark: Benchmark, clouds: CloudSet, settings: Settings) -> Outcome:
    alone = replace(
        settings,
        heuristic=Heuristic("cosine"),
        relatedness=False,
        objective=Objective(),
        solver=Tree(),
        constraints=Constraints(),
    )
    return predict(benchmark, clouds, alone)
