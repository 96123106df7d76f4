"""Train the network of `nsc.place`, and write nsc/placing/placing.safetensors.

    python -m experiments.placing_weights DATA

DATA holds collection/, bansal/ and taxonomies/. Google's products, Shopify's and UAT are left out,
so that `experiments.placing` can judge the shipped weights on them.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from experiments.ranker_data import LISTS, VALIDATION, bansal, trees
from nsc import Concept, read_taxonomy
from nsc.options.run import Options
from nsc.placing.descriptions import Descriptions, describe
from nsc.placing.features import shortlists
from nsc.placing.index import Index
from nsc.placing.network import Examples, trained
from nsc.placing.ranking import WEIGHTS
from nsc.scoring.ranker.scorer import probes
from nsc.scoring.ranker.weights import Weights
from nsc.tracking.runs import start_run
from nsc.training.lists import Branch, gibberish, parents_in

OPTIONS = Options()
OLDER = ("so.obo", "iab-content-3.1.tsv")
# Definitions are slow to encode, so these go without theirs.
BARE = ("cell_ontology", "chmo", "lithology", "plant_ontology", "psi_ms")
LARGEST = 3500
TRAINING: dict[str, Any] = {"epochs": 5, "rate": 5e-3, "decay": 0.5}
NO_PARENT = np.empty(0, int)


@dataclass(frozen=True)
class Source:
    """A taxonomy, and its concepts as bare labels.

    Attributes:
        whole, small: how many leaves are placed in all of it, and how many small taxonomies are
            cut from it.
    """

    index: Index
    bare: Descriptions
    whole: int
    small: int

    @classmethod
    def of(cls, index: Index, whole: int, small: int) -> "Source":
        labels = [Concept(concept.label) for concept in index.known.concepts]
        return cls(index, describe(labels, OPTIONS), whole, small)

    def shown(self, rows: np.ndarray, bare: bool) -> Descriptions:
        return (self.bare if bare else self.index.known).take(rows)

    def part(self, rows: np.ndarray, bare: bool) -> Index:
        arcs = self.index.arcs[np.isin(self.index.arcs, rows).all(axis=1)]
        return Index(self.shown(rows, bare), np.searchsorted(rows, arcs))


def real(path: Path) -> Source:
    """A taxonomy, cut down to random branches if it is large."""
    taxonomy, kept = read_taxonomy(path), set[str]()
    graph, nodes = taxonomy.graph, list(taxonomy.graph)
    for at in np.random.default_rng(0).permutation(len(nodes)) if len(nodes) > LARGEST else ():
        if 20 <= len(below := nx.descendants(graph, nodes[at])) <= LARGEST // 4:
            kept |= {nodes[at], *below, *nx.ancestors(graph, nodes[at])}
        if len(kept) >= LARGEST:
            break
    places = {node: at for at, node in enumerate(n for n in nodes if n in kept or not kept)}
    concepts = [taxonomy.concepts[node] for node in places]
    concepts = [replace(one, definition=None) if path.stem in BARE else one for one in concepts]
    arcs = np.array([(places[a], places[b]) for a, b in graph.edges if a in places and b in places])
    return Source.of(Index(describe(concepts, OPTIONS), arcs), 480, min(24, len(places) // 30))


def forest(found: Sequence[Branch], whole: int, small: int) -> Source:
    starts = np.cumsum([0, *map(len, found)])
    arcs = [np.argwhere(parents_in(one.above)) + at for one, at in zip(found, starts, strict=False)]
    concepts = [concept for one in found for concept in one.concepts]
    return Source.of(Index(describe(concepts, OPTIONS), np.vstack(arcs)), whole, small)


def small_taxonomy(index: Index, rng: np.random.Generator) -> np.ndarray:
    """The rows of one branch, or of a few, and sometimes of their ancestors."""
    sizes = index.descendants
    weights = ((sizes >= 4) & (sizes <= 400)) * np.sqrt(sizes.clip(max=50))
    tops = rng.choice(index.size, rng.choice([1, 1, 1, 2, 4]), p=weights / weights.sum())
    above = index.ancestors.of(tops)[1] if rng.random() < 0.3 else tops
    return np.unique(np.r_[tops, above, index.ancestors.matrix[:, tops].nonzero()[0]])


def examples(
    source: Source, others: Sequence[Source], names: Descriptions, rng: np.random.Generator
) -> Iterator[Examples]:
    """Leaves that are taken out and placed, beside strangers and names that mean nothing.

    A small taxonomy may lose most of its leaves, or all. Either side may lack its definitions.
    """
    index, everything = source.index, np.arange(source.index.size)
    rounds = 6 if source.whole else 0
    for number in range(rounds + source.small):
        is_whole = number < rounds
        rows = everything if is_whole else small_taxonomy(index, rng)
        bare = rng.random() < 0.35
        shown = source.part(rows, bare)
        share = 0.1 if is_whole else rng.choice([0.2, 0.2, 0.2, 0.2, 0.6, 1.0])
        held = rng.permutation(shown.leaves)[: int(np.ceil(share * len(shown.leaves)))]
        rest, parents = shown.without(held)
        own = held[: source.whole // rounds if is_whole else 12 if share < 0.5 else 5]
        bare = rng.random() < (0.75 if bare else 0.35)
        yield Examples.of(shortlists(rest, source.shown(rows[own], bare)), parents[: len(own)])

        other = others[int(rng.integers(len(others)))]
        pool = np.setdiff1d(index.leaves, rows) if other is source else other.index.leaves
        count = max(len(own) // 10, 3)
        made_up = names.take(rng.integers(len(names.concepts), size=count // 3))
        for new in (other.shown(rng.permutation(pool)[:count], bare), made_up):
            if new.concepts:
                yield Examples.of(shortlists(rest, new), [NO_PARENT] * len(new.concepts))


def drawn(sources: Mapping[str, Source], seed: int) -> Examples:
    """Half of the strangers are common words or WordNet's."""
    rng, concepts = np.random.default_rng(seed), sources["wordnet"].bare.concepts
    words = [concept.label for concept in concepts if concept.label.isalpha()]
    names = describe(gibberish(words, 2000, rng), OPTIONS)
    others = [*sources.values(), *[sources["common"], sources["wordnet"]] * (len(sources) // 2)]
    pieces = [one for source in sources.values() for one in examples(source, others, names, rng)]
    return Examples.joined(pieces)


def datasets(data: Path) -> tuple[Examples, Examples]:
    """To train on, and to stop early on."""
    paths = [path for path in sorted(data.glob("collection/train/*.tsv")) if path.stem != "shopify"]
    paths += [data / "taxonomies" / name for name in OLDER]
    wordnet, common = bansal(data, "train"), trees(LISTS / "common_train.tsv")
    training = {path.stem: real(path) for path in paths if path.stem not in VALIDATION}
    training["wordnet"] = forest(wordnet[30:200], 900, 250)
    training["common"] = forest(common[5:], 240, 170)
    training["fields"] = forest(trees(LISTS / "fields_train.tsv"), 480, 50)
    validation = {path.stem: real(path) for path in paths if path.stem in VALIDATION}
    validation["wordnet"] = forest(wordnet[:30], 120, 30)
    validation["common"] = forest(common[:5], 0, 30)
    return drawn(training, 0), drawn(validation, 1)


def main(data: str) -> None:
    with start_run(None, "weights", "placing", TRAINING) as run:
        training, validation = datasets(Path(data))
        run.log_metrics({"examples": len(training), "validation_examples": len(validation)})
        network = trained(None, training, validation, log=run.log_metrics, **TRAINING)
        Weights.of(network, str(OPTIONS.sentence_model), probes(OPTIONS)).save(WEIGHTS)
        run.log_files([WEIGHTS])


if __name__ == "__main__":
    main(*sys.argv[1:])
