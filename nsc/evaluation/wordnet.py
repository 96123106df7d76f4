"""Subtrees of WordNet's nouns, read from its database files (see the wndb(5) manual page)."""

from dataclasses import dataclass
from pathlib import Path

from nsc.errors import NSCError
from nsc.evaluation.graph_metrics import Arc
from nsc.files import digest

_DOWN_POINTERS = {"is_a": "~", "part_of": "%p"}
# Kinds are cut to the sizes of Bansal's trees. Few wholes have ten listed parts.
_SIZES = {"is_a": range(10, 51), "part_of": range(6, 31)}
_DEPTH = 3


@dataclass(frozen=True)
class _Synset:
    term: str
    below: tuple[str, ...]


def subtrees(folder: Path, relation: str) -> dict[str, list[Arc]]:
    """Trees of two or three levels of arcs that share no term, by their root's offset.

    They do not depend on a seed, so that trees set apart for tuning stay apart.
    """
    if relation not in _DOWN_POINTERS:
        raise NSCError(f"WordNet has no gold for relation={relation}; choose is_a or part_of.")
    synsets = _read_nouns(folder / "data.noun", _DOWN_POINTERS[relation])
    trees: dict[str, list[Arc]] = {}
    taken: set[str] = set()
    for root in sorted((offset for offset in synsets if synsets[offset].below), key=digest):
        arcs = _grow(root, synsets)
        terms = {term.casefold() for arc in arcs for term in arc}
        nested = len({parent for parent, _ in arcs}) > 1
        if nested and len(terms) in _SIZES[relation] and taken.isdisjoint(terms):
            trees[root] = arcs
            taken |= terms
    return trees


def _grow(root: str, synsets: dict[str, _Synset]) -> list[Arc]:
    """Each term joins once, at its shallowest place. Its other parents in the tree are gold too."""
    members = {synsets[root].term.casefold(): root}
    level = [root]
    for _ in range(_DEPTH):
        below = [offset for upper in level for offset in synsets[upper].below if offset in synsets]
        level = []
        for offset in below:
            if (name := synsets[offset].term.casefold()) not in members:
                members[name] = offset
                level.append(offset)
    inside = set(members.values())
    return [
        (synsets[upper].term, synsets[lower].term)
        for upper in members.values()
        for lower in synsets[upper].below
        if lower in inside and lower not in (upper, root)
    ]


def _read_nouns(path: Path, pointer: str) -> dict[str, _Synset]:
    """Each synset under its first lemma. Instances (places, people) are left out."""
    try:
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError as error:
        raise NSCError(
            f"Cannot read {path}: {error.strerror}; set benchmark.path to WordNet's folder of "
            "database files (Debian's wordnet-base puts them in /usr/share/wordnet)."
        ) from error
    synsets = {}
    for number, line in enumerate(lines, 1):
        if line.startswith("  ") or not line:  # The licence is indented.
            continue
        fields = line.partition(" | ")[0].split()
        try:
            start = 5 + 2 * int(fields[3], 16)
            ends = range(start, start + 4 * int(fields[start - 1]), 4)
            pointers = [(fields[at], fields[at + 1]) for at in ends if fields[at + 2] == "n"]
        except (IndexError, ValueError) as error:
            raise NSCError(
                f"{path}, line {number} is not a WordNet synset; restore the file as distributed."
            ) from error
        if all(symbol != "@i" for symbol, _ in pointers):
            below = tuple(offset for symbol, offset in pointers if symbol == pointer)
            synsets[fields[0]] = _Synset(fields[4].replace("_", " "), below)
    return synsets
