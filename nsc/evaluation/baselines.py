"""The registry of baselines. Every command takes them from here, so each has one figure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import model_info
from nsc.clouds.gather import gather
from nsc.errors import require_choice
from nsc.evaluation import rules
from nsc.evaluation.benchmark import PairBenchmark, PlacingBenchmark, TreeBenchmark, concepts_in
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import Predictions, measure
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.options.search import Anneal, Objective, Solver, Tree
from nsc.scoring.baselines import cooccurrence, member_overlap
from nsc.scoring.heuristics import Scorer
from nsc.scoring.score import prepared

_SCORED = (PairBenchmark, TreeBenchmark)


@dataclass(frozen=True)
class Baseline:
    """A system to compare with.

    Attributes:
        predict: from a benchmark, the clouds of the system under test, and its options.
        benchmarks: the kinds that it can answer.
        possible: whether the options give it what it reads.
    """

    predict: Callable[[Any, Any, Options], Predictions]
    benchmarks: tuple[type, ...] = _SCORED
    possible: Callable[[Options], bool] = lambda _: True


def _at_its_best(
    heuristic: Heuristic | Scorer,
    benchmark: PairBenchmark | TreeBenchmark,
    clouds: CloudSet,
    options: Options,
) -> Predictions:
    """The heuristic with or without relatedness, and by the solver, that suits it best here.

    The settings of the system under test were chosen for that system, and could flatter it.
    """
    solvers: list[Solver] = [Anneal(), Tree()] if _tree_solves(benchmark, options) else [Anneal()]
    variants = (
        predict(benchmark, clouds, _with(options, heuristic, relatedness, solver))
        for relatedness in (False, True)
        for solver in solvers
    )
    return max(variants, key=lambda variant: measure(variant)[benchmark.headline])


def _random(benchmark: Any, clouds: CloudSet, options: Options) -> Predictions:
    """Chance has no best, and with the relatedness factor it would be chance no longer."""
    solver = Tree() if _tree_solves(benchmark, options) else Anneal()
    return predict(benchmark, clouds, _with(options, Heuristic("random"), False, solver))


def _tree_solves(benchmark: PairBenchmark | TreeBenchmark, options: Options) -> bool:
    """Required arcs may give a term two parents, which only the annealer takes."""
    pinned = options.constraints
    given = pinned.require or pinned.taxonomy or pinned.decisions
    return isinstance(benchmark, TreeBenchmark) and not given


def _with(options: Options, heuristic: Any, relatedness: bool, solver: Solver) -> Options:
    return replace(
        options, heuristic=heuristic, relatedness=relatedness, objective=Objective(), solver=solver
    )


def untrained(options: Options) -> Options:
    """The same settings on the same architecture, with random weights."""
    return replace(options, model=replace(options.model, weights="random"))


def _random_weights(benchmark: Any, _: CloudSet, options: Options) -> Predictions:
    options = untrained(options)
    return predict(benchmark, gather(concepts_in(benchmark), options), options)


def _member_overlap(benchmark: Any, clouds: CloudSet, options: Options) -> Predictions:
    scorer = Scorer(member_overlap, ("members",))
    clouds = prepared(clouds, replace(options, heuristic=scorer))
    return _at_its_best(scorer, benchmark, clouds, options)


def _has_members(options: Options) -> bool:
    return options.source in ("frames", "members", "both") and model_info(options).has_head


def _has_counts(options: Options) -> bool:
    # A media folder holds more files than any inside it, so its count would give the gold away.
    return bool(options.corpus) and options.modality == "text"


BASELINES = {
    "random": Baseline(_random),
    "frequency": Baseline(partial(_at_its_best, Heuristic("frequency")), possible=_has_counts),
    "cooccurrence": Baseline(partial(_at_its_best, Scorer(cooccurrence)), possible=_has_counts),
    "cosine": Baseline(partial(_at_its_best, Heuristic("cosine"))),
    "member_overlap": Baseline(_member_overlap, possible=_has_members),
    "ends_in_parent": Baseline(lambda b, *_: rules.ends_in_parent(b), (*_SCORED, PlacingBenchmark)),
    "gold_root": Baseline(lambda b, *_: rules.under_gold_root(b), (TreeBenchmark,)),
    "ends_in_or_root": Baseline(
        lambda b, *_: rules.ends_in_or_root(b), (TreeBenchmark, PlacingBenchmark)
    ),
    "nearest_embedding": Baseline(lambda b, _, o: rules.spanning_tree(b, o), (TreeBenchmark,)),
    "nearest": Baseline(lambda b, _, o: rules.nearest(b, o), (PlacingBenchmark,)),
    "parent_of_nearest": Baseline(
        lambda b, _, o: rules.parent_of_nearest(b, o), (PlacingBenchmark,)
    ),
    "random_weights": Baseline(
        _random_weights, possible=lambda o: not o.states and o.model.weights != "random"
    ),
}
OF_EVERY_RUN = ("frequency", "cosine", "random")
"""Those that stand beside every run and sweep that has gold. They need no further encoding."""


def applicable(names: Iterable[str], benchmark: object, options: Options) -> list[str]:
    """Those of the named baselines that can answer this benchmark."""
    for name in (names := list(dict.fromkeys(names))):
        require_choice("baselines", name, BASELINES)
    return [
        name
        for name in names
        if isinstance(benchmark, BASELINES[name].benchmarks) and BASELINES[name].possible(options)
    ]


def run_baselines(
    names: Sequence[str], benchmark: object, clouds: CloudSet | None, options: Options
) -> Iterator[tuple[str, Predictions]]:
    """The predictions of each of the named baselines that applies."""
    for name in applicable(names, benchmark, options):
        yield name, BASELINES[name].predict(benchmark, clouds, options)
