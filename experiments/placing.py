"""The figures of placing, with the shipped weights, which were trained on none of these cases.

    python -m experiments.placing DATA [CASE ...]

DATA holds taxonomies/, collection/, expansion/ and the two corpora.
"""

import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import networkx as nx
import numpy as np

from experiments.made_up import renamed
from experiments.study import read_trees
from nsc.concept import Concept
from nsc.evaluation.placing_gold import Answers, answers_in, held_out
from nsc.options.contexts import Corpus
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.placing.evaluation import evaluate_placements
from nsc.placing.placements import new_concepts, place_new
from nsc.taxonomy.gold import builtin_gold
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy
from nsc.text.terms import builtin_terms

HELD_OUT = {
    "google": ("taxonomies/google-products.txt", 300),
    "uat": ("taxonomies/UAT.rdf", 200),
    "eurovoc": ("collection/dev/eurovoc.tsv", 300),
    "ingredients": ("collection/dev/off_ingredients.tsv", 300),
    "jel": ("collection/dev/jel.tsv", 150),
}
EXPANSION = ("environment", "science")


def show(case: str, concepts: Mapping[str, Concept], taxonomy: Taxonomy, answers: Answers) -> None:
    placed = place_new(concepts, taxonomy, Options(), existing={})
    card = evaluate_placements(placed, answers, Options())
    facts = card.facts | {"attached": placed.attached.mean()}
    print(f"\n{case}:", ", ".join(f"{name} {value:.3f}" for name, value in facts.items()))
    for system, figures in ({"placing": card.figures} | card.baselines).items():
        cells = (f"{n} {v:.3f} [{low:.2f}, {high:.2f}]" for n, (v, low, high) in figures.items())
        print(f"  {system:18}", *cells, flush=True)


def expansion(name: str, data: Path) -> None:
    stem = data / "expansion" / name
    taxonomy = read_taxonomy(f"{stem}.taxonomy.tsv")
    concepts = new_concepts(read_concepts(f"{stem}.new.tsv"))
    show(name, concepts, taxonomy, answers_in(Path(f"{stem}.gold.tsv"), concepts, taxonomy))


def unrelated() -> None:
    """Each test list of common words, less a fifth of its leaves, beside other lists' leaves."""
    benchmark = read_trees(Path(__file__).with_name("data") / "common_test.tsv")
    graphs = [nx.DiGraph(tree.gold.arcs) for tree in benchmark.trees]
    leaves = [[term for term in graph if not graph.succ[term]] for graph in graphs]
    own, others = [], []
    for graph, its in zip(graphs, leaves, strict=True):
        held, strangers = its[::5], [t for one in leaves for t in one[::5] if t not in graph]
        rest = Taxonomy(list(graph), graph.edges).changed(remove=held)
        attached = place_new(new_concepts([*held, *strangers]), rest, Options()).attached.tolist()
        own += attached[: len(held)]
        others += attached[len(held) :]
    print(f"attached: {np.mean(own):.3f} of {len(own)} own leaves,", end=" ")
    print(f"{np.mean(others):.3f} of {len(others)} others")


def made_up(data: Path) -> None:
    """Half of the renamed leaves of `everyday` at a time, among the rest of that list."""
    terms, arcs = builtin_terms("everyday"), builtin_gold("everyday").arcs
    whole = Taxonomy(terms, arcs)
    leaves = [term for term in terms if not whole.graph.succ[term]]
    options = Options(model=Model(quantize="int8"), corpus=Corpus(data / "[gw]*/*.gz"))
    found = defaultdict(list)
    with renamed(terms, leaves, options) as (names, reading):
        for half in (list(names)[::2], list(names)[1::2]):
            concepts = {names[leaf]: Concept(names[leaf]) for leaf in half}
            for case, chosen in {"with the corpus": reading, "without": Options()}.items():
                placed = place_new(concepts, whole.changed(remove=half), chosen)
                for leaf, parents in zip(half, placed.values(), strict=True):
                    hits = [one.parent_id in whole.graph.pred[leaf] for one in parents]
                    found[case].append(
                        (hits[0], any(hits), parents[0].probability, parents[0].attached)
                    )
    for case, rows in found.items():
        means = np.mean(rows, axis=0).round(3)
        print(f"{len(rows)} made-up names, {case}: top1, top5, probability, attached: {means}")


def main(data: str, *cases: str) -> None:
    for name in cases or (*HELD_OUT, *EXPANSION, "unrelated", "made_up"):
        if name in EXPANSION:
            expansion(name, Path(data))
        elif name == "unrelated":
            unrelated()
        elif name == "made_up":
            made_up(Path(data))
        else:
            file, count = HELD_OUT[name]
            show(name, *held_out(read_taxonomy(Path(data, file)), count, seed=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
