"""A run's graph in the formats of other tools, under the user's ids and with every term as text."""

from pathlib import Path

import networkx as nx

from nsc.files import atomic, write_text
from nsc.taxonomy.contents import Contents, ids_of
from nsc.taxonomy.taxonomy import concepts_in

_DOT_PIECE = 2000
"""Characters in one quoted string. Graphviz refuses one above 16 KB, but joins several."""


def write_graphml(graph: nx.DiGraph, path: Path) -> None:
    from nsc.taxonomy.formats.graphml import to_graphml

    labelled = graph.copy()
    for node, concept in concepts_in(graph).items():
        labelled.nodes[node]["label"] = concept.label
    with atomic(path) as scratch:
        scratch.write_bytes(to_graphml(nx.relabel_nodes(labelled, _ids(graph))))


def write_dot(graph: nx.DiGraph, path: Path) -> None:
    write_text(path, to_dot(graph))


def write_turtle(graph: nx.DiGraph, path: Path) -> None:
    write_text(path, to_turtle(graph))


def to_dot(graph: nx.DiGraph) -> str:
    """Graphviz's language. Arcs keep their numeric attributes, and a proposed concept is dashed."""
    names = {node: _dot(id_) for node, id_ in _ids(graph).items()}
    lines = ["digraph concepts {", "  node [shape=box, style=rounded];"]
    for node, facts in graph.nodes(data=True):
        # Graphviz reads entities such as &lt; in a label.
        attributes = f"label={_dot(node.replace('&', '&amp;'))}"
        if facts.get("definition"):
            # It reads a tooltip's backslashes twice.
            tooltip = facts["definition"].replace("&", "&amp;").replace("\\", "\\\\")
            attributes += f", tooltip={_dot(tooltip)}"
        if facts.get("proposed"):
            attributes += ', style="rounded,dashed"'
        lines.append(f"  {names[node]} [{attributes}];")
    for parent, child, facts in graph.edges(data=True):
        numbers = {key: value for key, value in facts.items() if isinstance(value, int | float)}
        attributes = ", ".join(f'{_dot(key)}="{value:.6g}"' for key, value in numbers.items())
        lines.append(f"  {names[parent]} -> {names[child]} [{attributes}];")
    return "\n".join([*lines, "}", ""])


def to_turtle(graph: nx.DiGraph) -> str:
    """A SKOS concept scheme, in which a term without parents is a top concept."""
    from nsc.taxonomy.formats import rdf

    ids = _ids(graph)
    concepts = {ids[node]: concept for node, concept in concepts_in(graph).items()}
    arcs = [(ids[parent], ids[child]) for parent, child in graph.edges]
    return rdf.write(Contents(concepts, arcs), ".ttl").decode()


def _ids(graph: nx.DiGraph) -> dict[str, str]:
    return dict(zip(graph, ids_of(concepts_in(graph)), strict=True))


def _dot(text: str) -> str:
    from nsc.taxonomy.safe_xml import spell_controls

    def quoted(piece: str) -> str:
        escaped = spell_controls(piece).replace("\\", "\\\\").replace('"', '\\"')
        return '"' + escaped.replace("\n", "\\n").replace("\r", "\\r") + '"'

    starts = range(0, len(text) or 1, _DOT_PIECE)
    return " + ".join(quoted(text[start : start + _DOT_PIECE]) for start in starts)
