"""The taxonomies that the shipped ranker is trained on, cut into branches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from experiments.study import read_trees
from nsc import Concept, Taxonomy, read_taxonomy
from nsc.evaluation.benchmark import concepts_in
from nsc.training.lists import Branch, branches, gibberish, strangers

LISTS = Path(__file__).with_name("data")
OLDER = ("UAT.rdf", "so.obo", "iab-content-3.1.tsv", "google-products.txt")
VALIDATION = ("anzsic", "commodities", "instruments", "physh", "trove")
"""Kept apart, to stop early and to calibrate."""

TAKEN = 2200
"""The concepts that are taken from each real taxonomy."""

_STRANGERS = 5
# The least and the most children in a wide family, and how many such families a taxonomy gives.
_WIDE, _WIDEST, _FAMILIES = 20, 70, 20


@dataclass(frozen=True)
class Source:
    """Branches of one kind, and their share of the training lists.

    The model reads the terms of `read`, which is costly, and not those of `unread`.
    """

    share: float
    read: Sequence[Branch]
    unread: Sequence[Branch] = ()


def trees(path: Path, **keys: Any) -> list[Branch]:
    benchmark = read_trees(path, **keys)
    concepts = concepts_in(benchmark)
    found = [Branch.of(nx.DiGraph(t.gold.arcs), concepts, t.terms) for t in benchmark.trees]
    return [found[at] for at in np.random.default_rng(0).permutation(len(found))]


def bansal(data: Path, name: str) -> list[Branch]:
    path = data / "bansal" / f"{name}.tsv"
    return trees(path, definitions=path.with_suffix(".definitions.tsv"))


def real(taxonomy: Taxonomy, share: float, taken: int, every: int) -> Source:
    """A sample of a taxonomy's branches."""
    rng = np.random.default_rng(0)
    found = list(branches(taxonomy.graph, taxonomy.concepts, rng))
    sizes = np.array([*map(len, found)])
    order = np.argsort(rng.exponential(size=len(found)) / sizes)
    kept = [found[at] for at in order[np.cumsum(sizes[order]) - sizes[order] < taken]]
    return _source(share * min(1, (sum(map(len, kept)) / TAKEN) ** 0.5), kept, every)


def wide(taxonomies: Sequence[Taxonomy], share: float, every: int) -> Source:
    """Each taxonomy's widest families. Among its branches they are too few to learn from."""
    rng, found = np.random.default_rng(0), []
    for one in taxonomies:
        for top in nlargest(_FAMILIES, one.graph, key=one.graph.out_degree):
            if len(family := rng.permutation([*one.graph.succ[top]]).tolist()) >= _WIDE:
                found.append(Branch.of(one.graph, one.concepts, [top, *family[:_WIDEST]]))
    return _source(share, found, every)


def _source(share: float, found: Sequence[Branch], every: int) -> Source:
    """Encoding definitions is slow, so half go without.

    The model reads `every` nth, whatever its shape, so that readings are no sign of a list's depth.
    """
    kept = [*found]
    kept[1::2] = [
        replace(one, concepts=[Concept(c.label) for c in one.concepts]) for one in kept[1::2]
    ]
    return Source(share, kept[::every], [one for at, one in enumerate(kept) if at % every])


def mixed(found: Sequence[Branch], count: int, most: int, rng: np.random.Generator) -> list[Branch]:
    """Lists of several domains."""
    small = [one for one in found if len(one) <= 30]
    picks = (rng.permutation(len(small))[: rng.integers(2, most + 1)] for _ in range(count))
    return [small[first].beside(*(small[at] for at in rest)) for first, *rest in picks]


def with_strangers(sources: Sequence[Source], rng: np.random.Generator) -> Iterator[Source]:
    """Each branch beside a few concepts of other branches, and one made-up name."""
    known = [one for source in sources for branch in source.read for one in branch.concepts]
    words = [one.label for one in known if one.label.isalpha()]
    names = gibberish(words, 120, rng)

    def joined(branch: Branch) -> Branch:
        own = {word for one in branch.concepts for word in one.label.casefold().split()}
        drawn = [known[at] for at in rng.permutation(len(known))[: 4 * _STRANGERS]]
        others = [one for one in drawn if own.isdisjoint(one.label.casefold().split())]
        return branch.beside(strangers([*others[:_STRANGERS], names[rng.integers(len(names))]]))

    for source in sources:
        yield Source(source.share, [*map(joined, source.read)], [*map(joined, source.unread)])


def sources(data: Path) -> tuple[list[Source], list[Source]]:
    """Those to train on, and those to validate on."""
    rng, paths = np.random.default_rng(0), sorted((data / "collection" / "train").glob("*.tsv"))
    wordnet, more = bansal(data, "train"), bansal(data, "more_train")
    common, fields = trees(LISTS / "common_train.tsv"), trees(LISTS / "fields_train.tsv")
    older = [data / "taxonomies" / name for name in OLDER]
    taught = [read_taxonomy(path) for path in (*paths, *older) if path.stem not in VALIDATION]
    apart = [read_taxonomy(path) for path in paths if path.stem in VALIDATION]
    read = wordnet[30:]
    training = [
        *(real(one, 0.024, TAKEN, 3) for one in taught),
        wide(taught, 0.07, 3),
        Source(0.25, read),
        Source(0.12, [], more),
        Source(0.05, common[5:]),
        Source(0.07, [*mixed(common[5:], 40, 7, rng), *mixed(read, 40, 4, rng)]),
        Source(0.06, fields),
    ]
    validation = [
        *(real(one, 0.2, 700, 1) for one in apart),
        wide(apart, 0.08, 1),
        Source(0.25, wordnet[:30]),
        Source(0.1, common[:5]),
    ]
    return [*with_strangers(training, rng)], [*with_strangers(validation, rng)]
