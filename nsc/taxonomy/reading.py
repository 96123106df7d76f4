"""The one reader behind every key that takes a list of terms or a taxonomy."""

import gc
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Contents, Source, without_stand_ins
from nsc.text.tables import read_bytes
from nsc.text.terms import check_labels, name_some, term_key, warn_of_repeats


def open_source(
    path: str | Path, key: str, language: str | None = None, encoding: str | None = None
) -> Source:
    # The formats' libraries are slow to import, and `--help` needs none.
    from nsc.taxonomy.formats import FORMATS, TEXT

    file = Path(path).expanduser()
    data = read_bytes(file, f"{key}={path}", FORMATS.get(file.suffix.lower(), TEXT).limit)
    return Source(path, key, data, language, encoding)


def read_contents(source: Source) -> Contents:
    from nsc.taxonomy.formats import FORMATS, TEXT

    # A large file makes millions of objects and no garbage, which would be searched in vain.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        contents = FORMATS.get(source.suffix, TEXT).read(source)
    finally:
        if was_collecting:
            gc.enable()
    return replace(contents, concepts=without_stand_ins(contents.concepts))


def read_concepts(
    path: str | Path,
    key: str = "terms.file",
    *,
    language: str | None = None,
    encoding: str | None = None,
) -> list[Concept]:
    """The distinct concepts of a list, a table or a taxonomy, in order. Arcs are ignored."""
    source = replace(open_source(path, key, language, encoding), for_terms=True)
    contents = read_contents(source)
    concepts = list(contents.concepts.values())
    try:
        check_labels([concept.label for concept in concepts], least=1)
    except NSCError as error:
        raise NSCError(f"{source.name}: {error}") from None
    if len(contents.listed) > len(concepts):
        seen: dict[str, int] = {}
        labels = enumerate(contents.listed)
        warn_of_repeats([name for at, name in labels if seen.setdefault(term_key(name), at) != at])
    return concepts


def cycle_in(graph: nx.DiGraph, concepts: Mapping[str, Concept]) -> str | None:
    """A cycle as a message names it, or None."""
    if nx.is_directed_acyclic_graph(graph):
        return None
    # A search from every node in turn would take quadratic time.
    tangles = (part for part in nx.strongly_connected_components(graph) if len(part) > 1)
    tangle = next(tangles, None) or {next(iter(nx.nodes_with_selfloops(graph)))}
    start = next(node for node in graph if node in tangle)
    cycle = [parent for parent, _ in nx.find_cycle(graph.subgraph(tangle), start)]
    names = [
        name_some([concepts[id_].label]) + (f" ({id_})" if concepts[id_].id else "")
        for id_ in cycle[:10]
    ]
    return " > ".join([*names, *["..."] * (len(cycle) > 10), names[0]])
