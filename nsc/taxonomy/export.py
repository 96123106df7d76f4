"""A concept graph in the formats of other tools, with every term kept as text."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import networkx as nx

from nsc.files import atomic, write_text

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SCHEME = "<urn:nsc:scheme>"


def write_graphml(graph: nx.DiGraph, path: Path) -> None:
    """XML cannot hold most control characters in any form, so they are spelt out as `\\x00`."""
    legal = nx.relabel_nodes(graph, _spell_controls)
    for _, data in legal.nodes(data=True):
        data.update({key: _spell_controls(v) for key, v in data.items() if isinstance(v, str)})
    with atomic(path) as scratch:
        nx.write_graphml(legal, scratch)


def write_dot(graph: nx.DiGraph, path: Path) -> None:
    write_text(path, to_dot(graph))


def write_turtle(graph: nx.DiGraph, path: Path) -> None:
    write_text(path, to_turtle(graph))


def to_dot(graph: nx.DiGraph) -> str:
    """Graphviz's language. Arcs keep their numeric attributes."""
    lines = ["digraph concepts {", "  node [shape=box, style=rounded];"]
    # Graphviz reads entities such as &lt; in a label.
    lines += [f"  {_dot(term)} [label={_dot(term.replace('&', '&amp;'))}];" for term in graph]
    for parent, child, data in graph.edges(data=True):
        attributes = ", ".join(f'{_dot(key)}="{value:.6g}"' for key, value in data.items())
        lines.append(f"  {_dot(parent)} -> {_dot(child)} [{attributes}];")
    return "\n".join([*lines, "}", ""])


def to_turtle(graph: nx.DiGraph) -> str:
    """A SKOS concept scheme, in which a term without parents is a top concept."""
    blocks = [
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .",
        f"{_SCHEME} a skos:ConceptScheme .",
    ]
    for term in graph:
        # Every escape that JSON writes means the same in Turtle.
        facts = ["a skos:Concept", f"skos:prefLabel {json.dumps(term, ensure_ascii=False)}"]
        facts.append(f"skos:inScheme {_SCHEME}")
        if not graph.in_degree(term):
            facts.append(f"skos:topConceptOf {_SCHEME}")
        facts += [f"skos:broader {_iri(parent)}" for parent in graph.predecessors(term)]
        facts += [f"skos:narrower {_iri(child)}" for child in graph.successors(term)]
        blocks.append(f"{_iri(term)} " + " ;\n    ".join(facts) + " .")
    return "\n\n".join(blocks) + "\n"


def _spell_controls(text: str) -> str:
    return _NOT_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _dot(text: str) -> str:
    escaped = _spell_controls(text).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + escaped.replace("\n", "\\n").replace("\r", "\\r") + '"'


def _iri(term: str) -> str:
    return f"<urn:nsc:concept:{quote(term, safe='')}>"
