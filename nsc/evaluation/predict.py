"""A heuristic's predictions on a benchmark, through the same steps as a run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from nsc.chat.lists import Draft
from nsc.chat.poll import Poll
from nsc.clouds.cloud_set import CloudSet
from nsc.evaluation.benchmark import PairBenchmark, RootedBenchmark, Tree, TreeBenchmark
from nsc.evaluation.graph_metrics import Arc
from nsc.evaluation.predictions import PairPredictions, PredictedGraph, TreePredictions
from nsc.graph.solve import Solution, asked_by, solve
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.score import prepared, score, score_pairs


def predict(
    benchmark: PairBenchmark | TreeBenchmark,
    clouds: CloudSet,
    options: Options,
    *,
    advance: Callable[[float], None] = lambda share: None,
    poll: Poll | None = None,
) -> PairPredictions | TreePredictions:
    """Score a benchmark's pairs, or draw its graphs. `advance` is told each share that is done."""
    clouds = prepared(clouds, options)
    if isinstance(benchmark, PairBenchmark):
        arcs = [(pair.parent, pair.child) for pair in benchmark.pairs]
        forward, backward = _both_ways(arcs, clouds.words, None, clouds, options)
        advance(1)
        return PairPredictions(benchmark, forward, backward)
    graphs = [PredictedGraph(tree, {}, frozenset()) for tree in benchmark.trees]
    votes = {}
    if poll:
        # All are asked at once, so that one file of requests and one budget cover them.
        questions = {
            place: Draft(own, told, **asked_by(told.constraints, own.terms)).question
            for place, own, told in _lists(benchmark, clouds, options)
        }
        votes = dict(zip(questions, poll.ask([*questions.values()]), strict=True))
    for place, own, told in _lists(benchmark, clouds, options):
        asked = asked_by(told.constraints, own.terms)
        if poll:
            table = Draft(own, told, **asked).with_votes(votes[place])
        else:
            table = score(own, told, **asked)
        solution = solve(table, own.terms, told)
        graphs[place] = predicted_graph(benchmark.trees[place], solution, own.words, own, told)
        advance(1 / len(benchmark.trees))
    return TreePredictions(benchmark, tuple(graphs))


def _lists(
    benchmark: TreeBenchmark, clouds: CloudSet, options: Options
) -> Iterator[tuple[int, CloudSet, Options]]:
    """Each tree's place, its clouds, and the options that it is solved with."""
    rows = _rows_of(clouds.words)
    for place, tree in enumerate(benchmark.trees):
        # A term that the corpus lacks may have been dropped. Its pairs then have no score.
        if len(present := [row for term in tree.terms for row in rows.get(term, ())]) > 1:
            own = clouds if present == [*range(len(clouds))] else clouds.take(np.array(present))
            told = options
            if isinstance(benchmark, RootedBenchmark) and tree.root in own.rows:
                told = replace(options, constraints=replace(options.constraints, root=tree.root))
            yield place, own, told


def predicted_graph(
    tree: Tree, solution: Solution, words: Sequence[str], clouds: CloudSet | None, options: Options
) -> PredictedGraph:
    """A solution by its terms' names. An arc of a sense counts for the sense's term."""
    table, choice = solution.table, solution.choice

    def named(rows: np.ndarray, values: np.ndarray) -> dict[Arc, float]:
        arcs = zip(table.parents[rows], table.children[rows], values[rows].tolist(), strict=True)
        return {(words[parent], words[child]): value for parent, child, value in arcs}

    forward, backward = _both_ways(tree.gold.arcs, words, table, clouds, options)
    right = zip(tree.gold.arcs, forward > backward, strict=True)
    return PredictedGraph(
        tree,
        named(solution.arcs, table.values),
        frozenset(arc for arc, is_right in right if is_right),
        None if choice.probabilities is None else named(solution.arcs, choice.probabilities),
        frozenset(named(choice.given, table.values)),
        table,
    )


def _both_ways(
    arcs: Sequence[Arc],
    words: Sequence[str],
    table: ArcTable | None,
    clouds: CloudSet | None,
    options: Options,
) -> np.ndarray:
    """[2, m]: each arc's score and its reverse's, from the table or else from the clouds.

    A term scores as its best sense does, and -inf if it has no cloud.
    """
    rows, asked = _rows_of(words), [*arcs, *(arc[::-1] for arc in arcs)]
    pairs = [
        (place, parent, child)
        for place, (above, below) in enumerate(asked)
        for parent in rows.get(above, ())
        for child in rows.get(below, ())
    ]
    places, parents, children = np.array(pairs, int).reshape(-1, 3).T
    found = np.full(len(places), -1) if table is None else table.find(parents, children)
    values, lacking = np.full(len(places), -np.inf), found < 0
    if table is not None:
        values[~lacking] = table.values[found[~lacking]]
    if clouds and lacking.any():
        values[lacking] = score_pairs(clouds, parents[lacking], children[lacking], options)
    best = np.full(len(asked), -np.inf)
    np.maximum.at(best, places, values)
    return best.reshape(2, -1)


def _rows_of(words: Sequence[str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, word in enumerate(words):
        rows.setdefault(word, []).append(row)
    return rows
