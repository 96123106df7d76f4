"""The user's constraints, checked against each other and turned into term indices."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx

from nsc.errors import NSCError
from nsc.options.search import Constraints

Pair = tuple[int, int]

ANY_TERM = "[any term]"
"""As the parent in an arc of `forbid` or `taxonomy`, it marks the child as a top."""


@dataclass(frozen=True)
class Pins:
    """Constraints by term index.

    Attributes:
        required: the arcs of `require` and of `taxonomy`.
        closed: the terms that may get no parent beyond their required ones.
        corrected: the arcs of `require`, which also raise their parents' odds with siblings.
    """

    root: int | None = None
    required: tuple[Pair, ...] = ()
    forbidden: tuple[Pair, ...] = ()
    closed: frozenset[int] = frozenset()
    corrected: tuple[Pair, ...] = ()


def pin(constraints: Constraints, terms: Sequence[str]) -> Pins:
    """Look the constraints' terms up, and refuse what no graph at all could satisfy."""
    if constraints == Constraints():
        return Pins()
    index = _TermIndex(terms)
    require, forbid, taxonomy = (
        dict.fromkeys(
            (index.find(key, parent), index.find(key, child))
            for parent, child in constraints.arcs(key)
            if parent != ANY_TERM
        )
        for key in ("require", "forbid", "taxonomy")
    )
    tops, lone = (
        {index.find(key, child) for parent, child in constraints.arcs(key) if parent == ANY_TERM}
        for key in ("forbid", "taxonomy")
    )
    root = None if constraints.root is None else index.find("root", constraints.root)
    old_terms = frozenset(term for arc in taxonomy for term in arc) | lone
    required = taxonomy | require
    for parent, child in required:
        arc = f"'{terms[parent]}>{terms[child]}'"
        if parent == child:
            raise NSCError(f"The required arc {arc} joins a term to itself; remove it.")
        if (parent, child) in forbid:
            raise NSCError(f"The arc {arc} is both required and forbidden; remove one of the two.")
        if child == root:
            raise NSCError(
                f"The required arc {arc} gives the root a parent; remove it or the root."
            )
        if child in old_terms and (parent, child) not in taxonomy:
            raise NSCError(
                f"The required arc {arc} gives a term of constraints.taxonomy a new parent; "
                "add the arc to the taxonomy instead."
            )
    closed = old_terms | tops | (set() if root is None else {root})
    corrected = tuple(arc for arc in require if arc not in taxonomy)
    return Pins(root, tuple(required), tuple(forbid), closed, corrected)


def require_acyclic(pins: Pins, terms: Sequence[str]) -> None:
    graph = nx.DiGraph(pins.required)
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [terms[parent] for parent, _ in nx.find_cycle(graph)]
        raise NSCError(
            f"The required arcs form a cycle, {' > '.join(map(repr, [*cycle, cycle[0]]))}; "
            "remove one of them."
        )


def require_single_parents(pins: Pins, terms: Sequence[str]) -> None:
    """A taxonomy is exempt: no new arc enters it, so none can close a cycle through it."""
    seen = set()
    for _, child in pins.required:
        if child in seen and child not in pins.closed:
            raise NSCError(
                f"constraints.require gives {terms[child]!r} two parents, and solver=tree allows "
                "one; remove one, or use solver=anneal."
            )
        seen.add(child)


def require_one_top(pins: Pins, terms: Sequence[str]) -> None:
    """With a pinned root, no other term may be left with no way to get a parent."""
    if pins.root is None:
        return
    tops = pins.closed - {child for _, child in pins.required} - {pins.root}
    if tops:
        raise NSCError(
            f"{terms[min(tops)]!r} is a top of constraints.taxonomy, so it cannot descend from "
            f"the root {terms[pins.root]!r}; give it a parent there, or remove constraints.root."
        )


class _TermIndex:
    """Finds a term as spelt, else in any case, else as the first of its senses."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._exact = {term: i for i, term in enumerate(terms)}
        self._folded = {term.casefold(): i for i, term in reversed(list(enumerate(terms)))}

    def find(self, key: str, name: str) -> int:
        if name in self._exact:
            return self._exact[name]
        for spelling in (name.casefold(), f"{name.casefold()}#1"):
            if spelling in self._folded:
                return self._folded[spelling]
        raise NSCError(
            f"constraints.{key} names {name!r}, which is not among the terms; "
            "correct it or add it to the list."
        )
