"""Each format is read back by another library's parser."""

import html
import re
from itertools import pairwise

import networkx as nx
import pydot
import pytest
import rdflib
from rdflib.namespace import RDF, SKOS

from nsc.taxonomy.export import write_dot, write_graphml, write_turtle

ODD_TERMS = [
    "=SUM(A1)",
    'say "hi"',
    "children's book",
    "tab\there",
    "two\nlines",
    "<b>bold</b> &amp; ]]>",
    "ends in \\",
    "\\N \\n",
    'a" -> "b"; }',
    "> . <x> <y> <z",
    "café 果物 🍎",
    "C++",
    "plant#2",
    "node",
    "NA",
    "1984",
]


@pytest.fixture
def graph():
    graph = nx.DiGraph()
    graph.add_nodes_from((term, {"term": term}) for term in [*ODD_TERMS, "unattached"])
    graph.add_edges_from(pairwise(ODD_TERMS), score=1e-7, confidence=0.95)
    return graph


def test_graphml(graph, tmp_path):
    write_graphml(graph, tmp_path / "graph.graphml")
    read = nx.read_graphml(tmp_path / "graph.graphml")
    assert all(re.fullmatch(r"[\w.:-]+", id_) for id_ in read)  # the schema's NMTOKEN
    assert {"node", "NA", "1984", "unattached"} < set(read)
    read = nx.relabel_nodes(read, dict(read.nodes.data("label")))
    assert dict(read.nodes.data("term")) == dict(graph.nodes.data("term"))
    assert list(read.edges.data()) == list(graph.edges.data())


def test_graphml_spells_out_what_xml_cannot_hold(tmp_path):
    graph = nx.DiGraph()
    graph.add_node("bell\x07", term="bell\x07")
    write_graphml(graph, tmp_path / "graph.graphml")
    read = nx.read_graphml(tmp_path / "graph.graphml")
    assert list(read.nodes.data("label")) == [("bell_x0007_", "bell\\x07")]
    assert graph.nodes["bell\x07"] == {"term": "bell\x07"}


@pytest.mark.filterwarnings("ignore:.*setParseAction")
def test_dot(graph, tmp_path):
    def shown(label):
        text = re.sub(r"\\(.)", lambda match: {"n": "\n"}.get(match[1], match[1]), label[1:-1])
        return html.unescape(text)

    write_dot(graph, tmp_path / "graph.dot")
    (read,) = pydot.graph_from_dot_file(tmp_path / "graph.dot", encoding="utf-8")
    labels = {n.get_name(): shown(n.get_label()) for n in read.get_nodes() if n.get_label()}
    assert list(labels.values()) == list(graph)
    arcs = [(labels[arc.get_source()], labels[arc.get_destination()]) for arc in read.get_edges()]
    assert arcs == list(graph.edges)


def test_turtle(graph, tmp_path):
    write_turtle(graph, tmp_path / "graph.ttl")
    read = rdflib.Graph().parse(tmp_path / "graph.ttl")
    label = {c: str(read.value(c, SKOS.prefLabel)) for c in read.subjects(RDF.type, SKOS.Concept)}
    assert sorted(label.values()) == sorted(graph)
    assert {(label[a], label[b]) for a, b in read[: SKOS.narrower]} == set(graph.edges)
    assert {(label[b], label[a]) for a, b in read[: SKOS.broader]} == set(graph.edges)
    assert {label[top] for top, _ in read[: SKOS.topConceptOf]} == {ODD_TERMS[0], "unattached"}
