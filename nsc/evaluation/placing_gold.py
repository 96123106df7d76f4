"""New terms whose parents are known: a taxonomy's own leaves, or a gold file's children."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nsc.concept import Concept
from nsc.errors import NSCError, require_integer
from nsc.taxonomy.contents import Contents
from nsc.taxonomy.gold import Relations, read_relations
from nsc.taxonomy.keys import Names, keys_of
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.terms import name_some

Answers = dict[str, list[str]]
"""The ids of each term's true parents, by the term's key."""


def held_out(
    taxonomy: Taxonomy, count: int, seed: int
) -> tuple[dict[str, Concept], Taxonomy, Answers]:
    """Random leaves by key, the taxonomy without them, and their parents."""
    require_integer("holdout", count, least=1)
    graph = taxonomy.graph
    leaves = [id_ for id_ in graph if graph.pred[id_] and not graph.succ[id_]]
    if count > len(leaves):
        raise NSCError(f"holdout={count} is above the taxonomy's {len(leaves):,} leaves; lower it.")
    chosen = [
        leaves[at] for at in np.sort(np.random.default_rng(seed).permutation(len(leaves))[:count])
    ]
    concepts = [taxonomy.concepts[id_] for id_ in chosen]
    keys, gone = keys_of(concepts), set(chosen)
    rest = Taxonomy.of(
        Contents(
            {id_: concept for id_, concept in taxonomy.concepts.items() if id_ not in gone},
            [(parent, id_) for id_ in graph if id_ not in gone for parent in graph.pred[id_]],
        )
    )
    answers = {key: list(graph.pred[id_]) for key, id_ in zip(keys, chosen, strict=True)}
    return dict(zip(keys, concepts, strict=True)), rest, answers


def answers_in(
    gold: Relations,
    concepts: Mapping[str, Concept],
    taxonomy: Taxonomy,
    **reading: Any,
) -> Answers:
    """Gold's arcs to these terms. Its other arcs, such as the taxonomy's own, count for nothing."""
    contents = read_relations(gold, "gold.file", **reading)
    names, answers, unknown = Names(concepts), Answers(), []
    for above, below in contents.arcs:
        parent, child = contents.concepts[above], contents.concepts[below]
        if (key := names.find(child, "gold.file")) is None:
            unknown += [child.label] * (taxonomy.find(child) is None)
        elif (id_ := taxonomy.find(parent)) is not None:
            answers.setdefault(key, []).append(id_)
        elif names.find(parent, "gold.file") is None:
            unknown.append(parent.label)
        else:
            # Another new term cannot be chosen as a parent, so the term counts as misplaced.
            answers.setdefault(key, [])
    if unknown:
        raise NSCError(
            f"gold.file names {name_some([*dict.fromkeys(unknown)])}, neither in the taxonomy nor "
            "among the new terms; correct or drop those relations."
        )
    if not answers:
        raise NSCError(
            "gold.file gives no new term a parent; write parent and child in that order."
        )
    return answers
