"""The system under test and its baselines, each answering the same benchmark."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from nsc.clouds.cache import Cache
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.embeddings import embed
from nsc.clouds.gather import gather
from nsc.clouds.sources import meanings
from nsc.errors import NSCError, require_choice
from nsc.evaluation import rules
from nsc.evaluation.benchmark import Benchmark, TreeBenchmark, concepts_in
from nsc.evaluation.outcomes import Outcome
from nsc.evaluation.predict import predict
from nsc.graph import solve as search
from nsc.models.sentences import sentence_model
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.options.search import Constraints, Objective, Tree
from nsc.progress import progress
from nsc.scoring import heuristics
from nsc.text.labels import plain

_TOLD_THE_ROOT = ("gold_root", "ends_in_or_root", "nearest_embedding")
BASELINES = (*heuristics.BASELINES, "ends_in_parent", *_TOLD_THE_ROOT, "random_weights")
"""Those that stand beside any run, then those that only a benchmark has."""

logger = logging.getLogger(__name__)


def check(benchmark: Benchmark, options: Options) -> None:
    """Refuse what cannot be evaluated, before any long work."""
    heuristics.check_heuristic(options)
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
        **dict.fromkeys(_TOLD_THE_ROOT, isinstance(benchmark, TreeBenchmark)),
        "random_weights": not options.states and options.model.weights != "random",
    }
    if "nearest_embedding" in asked and applies["nearest_embedding"]:
        try:
            sentence_model()
        except NSCError as error:
            logger.warning("The nearest_embedding baseline is left out. %s", error)
            applies["nearest_embedding"] = False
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
        baselines["ends_in_or_root"] = lambda: rules.ends_in_or_root(benchmark)
        baselines["nearest_embedding"] = lambda: _nearest_embedding(benchmark, options)
    return ((name, baselines[name]()) for name in names if name in baselines)


def random_weights(benchmark: Benchmark, options: Options) -> Outcome:
    """The same settings on the same architecture, untrained."""
    untrained = replace(options, model=replace(options.model, weights="random"))
    return answer(benchmark, gather(concepts_in(benchmark), untrained), untrained)


def _frequency(benchmark: Benchmark, clouds: CloudSet) -> Outcome:
    counts = {term: sum(found.values()) for term, found in clouds.spellings.items()}
    return rules.by_frequency(benchmark, counts)


def _nearest_embedding(benchmark: TreeBenchmark, options: Options) -> Outcome:
    concepts = concepts_in(benchmark)
    labels = [plain(concept.label) for concept in concepts.values()]
    vectors = embed(labels, Cache(options.cache_dir), max_tokens=meanings.TOKENS)
    return rules.by_nearest(benchmark, dict(zip(concepts, vectors, strict=True)))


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
