"""How many true and false arcs `nsc.causal_test` supports.

    python -m experiments.causal_arcs openai-community/gpt2 fresh

The test's settings were chosen on `tune`, and loosened after a look at `test`. Each family is
tested as a graph of its own, so no other listed parent gives a false arc away.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import pandas as pd

import nsc

DATA = Path(__file__).parent / "data"
KINDS = ("true", "neighbour", "stray", "sibling", "reversed", "unrelated")
TREES = {"tune": "common_train.tsv", "test": "common_test.tsv", "fresh": "fresh_test.tsv"}
MOST_FROM_TREES = 16


class Family(NamedTuple):
    """A parent's children, one that is held back if there are enough, and a nearby family."""

    source: str
    parent: str
    children: list[str]
    spare: str | None
    neighbour: str
    strays: list[str]


def families(split: str) -> Iterator[Family]:
    """Everyday categories of three to five members, then families from trees of several levels."""
    table = pd.read_csv(DATA / "categories.tsv", sep="\t", comment="#")
    for place, row in enumerate(table[table.split == split].itertuples()):
        spare, *members = row.members.split()
        children = members[: 3 + place % 3]
        yield Family("categories", row.category, children, spare, row.neighbour, row.strays.split())
    arcs = pd.read_csv(DATA / TREES[split], sep="\t", comment="#")
    graph, found = nx.DiGraph(list(zip(arcs.parent, arcs.child, strict=True))), []
    for parent in (node for node in graph if len(graph[node]) >= 3):
        # The neighbour of a top category is another top category.
        level = [other for above in graph.pred[parent] for other in graph[above]]
        level = level or [node for node in graph if not graph.pred[node]]
        turn = level.index(parent)
        if near := [other for other in level[turn + 1 :] + level[:turn] if len(graph[other]) > 1]:
            children = list(graph[parent])
            spare = children[3] if len(children) > 3 else None
            found.append(
                Family("trees", parent, children[:3], spare, near[0], [*graph[near[0]]][:2])
            )
    yield from found[:: max(1, len(found) // MOST_FROM_TREES)][:MOST_FROM_TREES]


def cases(split: str) -> Iterator[tuple[str, str, list[tuple[str, str]], list[str]]]:
    """Each graph's source and kind, its arcs, and the children whose arcs are of that kind."""
    listed = list(families(split))
    for place, (source, parent, children, spare, neighbour, strays) in enumerate(listed):
        unrelated = listed[(place + len(listed) // 2) % len(listed)].parent
        graphs = [
            ("true", parent, children, children),
            ("neighbour", neighbour, children, children),
            *(("stray", parent, [*children, stray], [stray]) for stray in strays),
            *([("sibling", spare, children, children)] if spare else []),
            ("reversed", children[0], [parent, *children[1:3]], [parent]),
            ("unrelated", unrelated, children[:3], children[:3]),
        ]
        for kind, above, below, counted in graphs:
            yield source, kind, [(above, child) for child in below], counted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("split", choices=TREES)
    parser.add_argument("--only", choices=("categories", "trees"))
    given = parser.parse_args()
    encoder, tables = nsc.Encoder(given.model), []
    for source, kind, arcs, counted in cases(given.split):
        if given.only not in (None, source):
            continue
        table = nsc.causal_test(encoder, arcs, details=True)
        tables.append(table[table.child.isin(counted)].assign(source=source, kind=kind))
    table = pd.concat(tables)
    counts = table.groupby(["source", "kind"]).supported.agg(lambda s: f"{s.sum()} of {len(s)}")
    print(counts.unstack()[list(KINDS)].to_string())
    print(table[table.supported != (table.kind == "true")].round(2).to_string(index=False))


if __name__ == "__main__":
    main()
