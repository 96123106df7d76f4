"""The layer that `layer=auto` takes for left-to-right models, chosen on the training lists.

    python -m experiments.default_layer openai-community/gpt2

Every third list is read, and a term's candidate parents are those of its own list.
"""

import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np

from nsc.clouds.extraction import model_info
from nsc.clouds.gather import gather_layers
from nsc.evaluation.benchmark_tables import read_trees
from nsc.evaluation.graph_metrics import graph_metrics
from nsc.graph.solve import solve
from nsc.options.heuristic import Heuristic
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.options.search import Tree
from nsc.scoring.score import score_rows
from nsc.taxonomy.gold import Gold
from nsc.text.tables import Table

LISTS = Path(__file__).parent / "data" / "common_train.tsv"


def main(name: str) -> None:
    trees = list(read_trees(Table(LISTS, "lists")).values())[::3]
    lists = [sorted({term for arc in arcs for term in arc}) for arcs in trees]
    terms = sorted({term for own in lists for term in own})
    pairs = {pair for own in lists for pair in permutations(map(terms.index, own), 2)}
    parents, children = np.array(sorted(pairs)).T
    gold = Gold(tuple(arc for arcs in trees for arc in arcs), complete=True)
    options = Options(model=Model(name), solver=Tree())
    by_layer = gather_layers(terms, options, range(model_info(options).depth + 1))
    print(f"{len(trees)} lists, {len(gold.arcs)} arcs\nevidence\tlayer\tedge F1\tdirection")
    for evidence in ("conceptor", "combined"):
        chosen = replace(options, heuristic=Heuristic("containment", evidence=evidence))
        for layer in list(by_layer)[len(by_layer) // 2 :]:
            table = score_rows(by_layer[layer], parents, children, chosen)
            drawn = [(terms[p], terms[c]) for p, c in solve(table, terms, chosen).ends]
            scores = table.dense()
            ends = np.array([[terms.index(term) for term in arc] for arc in gold.arcs]).T
            direction = (scores[*ends] > scores[*ends[::-1]]).mean()
            f1 = graph_metrics(drawn, gold)["edge_f1"]
            print(f"{evidence}\t{layer}\t{f1:.3f}\t{direction:.3f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
