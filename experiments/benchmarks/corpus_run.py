"""A default corpus run on an empty cache, beside the release's.

The terms are the everyday list's animals and plants, a third of it, in the books and Wikipedia.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx

from experiments.benchmarks.job import CORPORA
from experiments.benchmarks.process import beside, run
from nsc.files import write_table
from nsc.taxonomy.gold import builtin_gold

ROOTS = ("animal", "plant")


def measure(roots: tuple[str, ...] = ROOTS, corpus: str = CORPORA) -> dict[str, float]:
    whole = nx.DiGraph(list(builtin_gold("everyday").arcs))
    terms = sorted({term for root in roots for term in (root, *nx.descendants(whole, root))})
    figures: dict[str, float] = {"terms": len(terms)}
    with TemporaryDirectory() as name:
        folder, costs = Path(name), []
        write_table(folder / "terms.tsv", ["term"], zip(terms))
        write_table(folder / "gold.tsv", ["parent", "child"], sorted(whole.subgraph(terms).edges))
        keys = [f"terms.file='{folder}/terms.tsv'", f"gold.file='{folder}/gold.tsv'"]
        keys += ["gold.complete=true", f"corpus.path='{corpus}'"]
        for release, mark in ((True, "_release"), (False, "")):
            own = folder / f"run{mark}"
            costs.append(run(own / "out", *keys, f"cache_dir='{own}'", release=release))
            metrics = json.loads((own / "out" / "metrics.json").read_bytes())
            figures |= {key + mark: metrics[key] for key in ("edge_f1", "ancestor_f1")}
    for key, *pair in zip(costs[0]._fields, *costs, strict=True):
        figures |= beside(key, *pair)
    return figures
