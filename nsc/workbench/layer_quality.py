"""How much of a known hierarchy each layer of a model holds, beside what needs no such layer."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import networkx as nx
import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import Terms, gather_layers
from nsc.clouds.sources.corpus import scan
from nsc.graph.metrics import child_tallies
from nsc.graph.solve import solve
from nsc.models.hub import describe
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.heuristics import Scorer
from nsc.scoring.score import score, score_pairs
from nsc.taxonomy.gold import Gold

METRICS = ("best_ancestor", "direction_accuracy", "edge_f1")
_DRAWS = 1000


class Row(NamedTuple):
    """A metric with its 95% interval. A system that reads no layer has None."""

    layer: int | None
    system: str
    metric: str
    value: float
    low: float
    high: float


def measure_layers(terms: Terms, gold: Gold, options: Options) -> Iterator[Row]:
    """The heuristic and cosine at each layer, from one pass, and then the word statistics."""
    by_layer = _all_layers(terms, options)
    cosine = replace(options, heuristic=Heuristic("cosine"))
    for layer, clouds in by_layer.items():
        yield from judge_scores(layer, options.heuristic_name, clouds, gold, options)
        yield from judge_scores(layer, "cosine", clouds, gold, cosine)
    if options.modality != "text":
        return
    # No token has seen another at layer 0, so a term's own states there are its embeddings.
    yield from judge_scores(None, "static", by_layer[0], gold, cosine)
    if options.corpus:
        counts = {"frequency": Heuristic("frequency"), "cooccurrence": Scorer(cooccurrence)}
        for name, heuristic in counts.items():
            counted = replace(options, heuristic=heuristic, relatedness=False)
            yield from judge_scores(None, name, by_layer[0], gold, counted)


def measure_untrained(terms: Terms, gold: Gold, options: Options) -> Iterator[Row]:
    untrained = replace(options, model=replace(options.model, weights="random"))
    for layer, clouds in _all_layers(terms, untrained).items():
        yield from judge_scores(layer, "untrained", clouds, gold, untrained)


def cooccurrence(clouds: CloudSet, pairs: ArcTable, options: Options) -> np.ndarray:
    """The share of the child's contexts that the parent has too (Weeds and Weir 2003).

    A context is a nearby word, weighted by its positive pointwise mutual information.
    """
    from sklearn.feature_extraction import DictVectorizer

    samples = dict(zip(clouds.concepts, scan(clouds.concepts, options), strict=True))
    bags: list[Counter[str]] = [Counter() for _ in clouds.words]
    for bag, word in zip(bags, clouds.words, strict=True):
        for passage in samples[word].passages:
            start, end = passage.spans[0]
            bag.update(re.findall(r"\w+", f"{passage.text[:start]} {passage.text[end:]}".lower()))
    if not any(bags):
        return np.zeros(len(pairs.parents))
    counts = DictVectorizer().fit_transform(bags).tocoo()
    of_term, of_word = (np.asarray(counts.sum(axis=axis)).ravel() for axis in (1, 0))
    expected = of_term[counts.row] * of_word[counts.col] / of_term.sum()
    counts.data = np.log(counts.data / expected).clip(min=0)
    weights = counts.tocsr()
    shared = ((weights > 0).astype(float) @ weights.T).toarray()
    return shared[pairs.parents, pairs.children] / shared.diagonal()[pairs.children].clip(min=1e-12)


def judge_scores(
    layer: int | None, system: str, clouds: CloudSet, gold: Gold, options: Options
) -> Iterator[Row]:
    """Each metric is a ratio of sums over terms, so the interval is a bootstrap over terms."""
    table, terms = score(clouds, options), clouds.terms
    drawn = [(terms[parent], terms[child]) for parent, child in solve(table, terms, options).ends]
    known = nx.DiGraph(gold.arcs)
    children = [term for term in known if known.in_degree(term)]
    right = Counter(_right_way(table, clouds, gold, options))
    tops = top_is_ancestor(table, clouds.rows, known)
    tallies = [t for _, t in sorted(child_tallies(drawn, gold).items()) if t.total()]
    ratios = {
        "best_ancestor": [(tops.get(child, False), 1) for child in children],
        "direction_accuracy": [(right[child], known.in_degree(child)) for child in children],
        "edge_f1": [(2 * t["hit"], 2 * t["hit"] + t["miss"] + t["extra"]) for t in tallies],
    }
    for metric, parts in ratios.items():
        yield Row(layer, system, metric, *_ratio(np.array(parts, float), options.seed))


def top_is_ancestor(table: ArcTable, rows: dict[str, int], known: nx.DiGraph) -> dict[str, bool]:
    """For each term with a known parent, whether its top candidate is an ancestor. A tie is not."""
    matrix = table.dense()
    np.fill_diagonal(matrix, -np.inf)
    found = {}
    for child in (term for term in known if known.in_degree(term) and term in rows):
        true = np.zeros(len(rows), bool)
        true[[rows[term] for term in nx.ancestors(known, child) if term in rows]] = True
        right, wrong = (matrix[at, rows[child]].max(initial=-np.inf) for at in (true, ~true))
        found[child] = bool(right > wrong)
    return found


def _all_layers(terms: Terms, options: Options) -> dict[int, CloudSet]:
    return gather_layers(terms, options, range(describe(options.model).depth + 1))


def _right_way(table: ArcTable, clouds: CloudSet, gold: Gold, options: Options) -> list[str]:
    """The child of each known arc that scores above its reverse."""
    arcs = [arc for arc in dict.fromkeys(gold.arcs) if set(arc) <= clouds.rows.keys()]
    ends = np.array([[clouds.rows[term] for term in arc] for arc in arcs], int).reshape(-1, 2)
    parents, children = np.vstack([ends, ends[:, ::-1]]).T
    found = table.find(parents, children)
    values = table.values[found]
    if (off := found < 0).any():
        values[off] = score_pairs(clouds, parents[off], children[off], options)
    return [arc[1] for arc, down, up in zip(arcs, *np.split(values, 2), strict=True) if down > up]


def _ratio(parts: np.ndarray, seed: int) -> tuple[float, float, float]:
    parts, size = parts[parts[:, 1] > 0], np.count_nonzero(parts[:, 1])
    draw = partial(np.random.default_rng(seed).multinomial, size, np.full(size, 1 / size))
    tops, bottoms = (draw(size=_DRAWS) @ parts).T
    low, high = np.percentile(tops / bottoms, [2.5, 97.5])
    return float(parts[:, 0].sum() / parts[:, 1].sum()), float(low), float(high)
