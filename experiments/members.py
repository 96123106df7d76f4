"""Member clouds: their figures beside the baselines, the fit of their weights, and their picture.

Examples:
    python -m experiments.members ../shared/data             # the table of docs/accuracy.md
    python -m experiments.members ../shared/data heuristics  # part of it; or frequency, untrained
    python -m experiments.members ../shared/data fit         # WEIGHTS, from the training lists
    python -m experiments.members ../shared/data picture     # docs/images/nesting.png
"""

import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import nsc
from experiments.study import read_trees
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.clouds.sources import members
from nsc.clouds.vocabulary import vocabulary_of
from nsc.evaluation.baselines import run_baselines
from nsc.evaluation.benchmark import TreeBenchmark, concepts_in
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import Predictions, estimate
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.heuristics import Scorer
from nsc.scoring.score import prepared

LISTS = Path(__file__).parent / "data"
OPTIONS = Options(
    model=nsc.Model(quantize="int8"), solver=nsc.Tree(), heuristic=nsc.Heuristic("median")
)
PUBLISHED = ("mean", "median", "sign_ratio")
BANSAL = "bansal/dev.tsv"
TRAINING_TREES, TEST_TREES = 14, 15
"""The seeded samples of Bansal's trees."""


def summed_weights(clouds: CloudSet, pairs: ArcTable, _: Options) -> np.ndarray:
    """The term with more members is the broader. It reads no state."""
    assert clouds.members
    sizes = np.array([weights.sum() for weights in clouds.members.weights])
    return sizes[pairs.parents] - sizes[pairs.children]


def heuristics(benchmark: TreeBenchmark, _: Path) -> Iterator[tuple[str, Predictions]]:
    clouds = prepared(gather(concepts_in(benchmark), OPTIONS), OPTIONS)
    rows: dict[str, dict[str, Any]] = {
        **{name: {"heuristic": name} for name in PUBLISHED},
        **{f"{name} with breadth": {"heuristic": name, "breadth": True} for name in PUBLISHED},
        "median on frames": {"contexts": "frames"},
        "containment": {"heuristic": "containment"},
        "summed weights": {"heuristic": Scorer(summed_weights, ("members",))},
    }
    for name, changes in rows.items():
        yield name, predict(benchmark, clouds, replace(OPTIONS, **changes))
    yield from run_baselines(["member_overlap", "gold_root"], benchmark, clouds, OPTIONS)


def frequency(benchmark: TreeBenchmark, data: Path) -> Iterator[tuple[str, Predictions]]:
    corpus = nsc.Corpus(data / "[gw]*/*.gz")
    counted = replace(OPTIONS, corpus=corpus, contexts=nsc.Contexts("frames"))
    return run_baselines(["frequency"], benchmark, gather(concepts_in(benchmark), counted), counted)


def untrained(benchmark: TreeBenchmark, _: Path) -> Iterator[tuple[str, Predictions]]:
    return run_baselines(["random_weights"], benchmark, None, OPTIONS)


def figures(systems: Callable[..., Iterator[tuple[str, Predictions]]], data: Path) -> None:
    """Edge F1 with its interval, and direction."""
    lists = [LISTS / f"{name}_test.tsv" for name in ("short", "fresh", "common")]
    for path in (*lists, data / BANSAL):
        benchmark = read_trees(path, limit=None if path in lists else TEST_TREES)
        print(f"\n{path.name}: {len(benchmark.trees)} lists, {len(benchmark.terms)} terms")
        for name, predictions in systems(benchmark, data):
            found = estimate(predictions, 0)
            value, low, high = (100 * x for x in found["edge_f1"])
            direction = found["direction_accuracy"][0]
            print(f"| {name} | {value:.0f} [{low:.0f}, {high:.0f}] | {direction:.2f} |", flush=True)


def fit(data: Path) -> None:
    """Two logistic losses: a candidate in its term's list is a member if it is a descendant, and
    a parent's members weigh more than its child's.
    """
    benchmarks = (
        read_trees(LISTS / "common_train.tsv"),
        read_trees(data / "bansal/train.tsv", limit=TRAINING_TREES),
    )
    clouds = gather(concepts_in(benchmarks[0]) | concepts_in(benchmarks[1]), OPTIONS)
    frames, rows = clouds.frames, clouds.rows
    assert frames and clouds.layer
    proposed = members.propose(frames, vocabulary_of(OPTIONS), [{}] * len(clouds))
    read = members.read_words(frames, chain(frames.terms, *proposed), [clouds.layer], OPTIONS)
    features = members.member_features(frames, proposed, read)
    inputs = np.vstack([np.column_stack([one[n] for n in members.WEIGHTS]) for one in features])
    pairs = [(term, word) for term, found in zip(clouds, proposed, strict=True) for word in found]
    owners = np.array([rows[term] for term, _ in pairs])
    graphs = [nx.DiGraph(tree.gold.arcs) for one in benchmarks for tree in one.trees]
    below = {(a, b): nx.has_path(g, a, b) for g in graphs for a in g for b in g}
    judged = np.array([pair in below for pair in pairs])
    labels = np.array([below[pair] for pair in pairs if pair in below])
    parents, children = np.array([[rows[p], rows[c]] for g in graphs for p, c in g.edges]).T

    def loss(weights: np.ndarray) -> float:
        odds = inputs @ weights
        sizes = np.log(np.bincount(owners, expit(odds), len(clouds)) + 0.3)
        membership = np.logaddexp(0, odds[judged]) - labels * odds[judged]
        direction = np.logaddexp(0, 2 * (sizes[children] - sizes[parents]))
        return membership.mean() + 2 * direction.mean()

    best = minimize(loss, np.zeros(len(members.WEIGHTS))).x.round(2).tolist()
    print(dict(zip(members.WEIGHTS, best, strict=True)))


def picture(_: Path) -> None:
    result = nsc.discover(["vegetable", "carrot", "fruit"], heuristic="median")
    figure = result.plot("nesting", terms=result.terms)
    figure.savefig(Path(__file__).parents[1] / "docs/images/nesting.png", dpi=110)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    tables = {rows.__name__: partial(figures, rows) for rows in (heuristics, frequency, untrained)}
    parts: dict[str, Callable[[Path], None]] = {**tables, "fit": fit, "picture": picture}
    for name in sys.argv[2:] or tables:
        parts[name](Path(sys.argv[1]))
