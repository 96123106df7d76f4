"""Each format is read back by another library's parser, and DOT is drawn by Graphviz."""

import json
import re
import subprocess
from itertools import pairwise
from xml.etree import ElementTree

import networkx as nx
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
    "%1",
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


def drawn(graph, folder, form="json"):
    write_dot(graph, folder / "graph.dot")
    command = ["dot", f"-T{form}", folder / "graph.dot"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "Warning" not in done.stderr
    return json.loads(done.stdout) if form == "json" else ElementTree.fromstring(done.stdout)


def shown(node):
    return "\n".join(step["text"] for step in node["_ldraw_"] if step["op"] == "T")


def test_graphviz_draws_each_term_as_it_is_spelt(graph, tmp_path):
    picture = drawn(graph, tmp_path)
    labels = [shown(node) for node in picture["objects"]]
    assert labels == list(graph)
    assert [(labels[arc["tail"]], labels[arc["head"]]) for arc in picture["edges"]] == [
        *graph.edges
    ]
    assert {(arc["score"], arc["confidence"]) for arc in picture["edges"]} == {("1e-07", "0.95")}


def test_graphviz_keeps_namesakes_apart_and_dashes_a_proposed_concept(tmp_path):
    graph = nx.DiGraph()
    graph.add_node("tool", proposed=True)
    graph.add_nodes_from((f"saw [{id_}]", {"label": "saw", "id": id_}) for id_ in ("a:1", "a\\"))
    graph.add_edges_from(("tool", node) for node in list(graph)[1:])
    picture = drawn(graph, tmp_path)
    assert [shown(node) for node in picture["objects"]] == list(graph)
    assert ["dashed" in node["style"] for node in picture["objects"]] == [True, False, False]
    assert len(picture["edges"]) == 2


@pytest.mark.parametrize(
    "definition", [*ODD_TERMS, "a\\b \\G \\l", "é, very long. " * 3000], ids=len
)
def test_a_definition_is_the_tooltip_in_graphviz_s_svg(tmp_path, definition):
    graph = nx.DiGraph()
    graph.add_node("bell\x07", definition=definition)
    picture = drawn(graph, tmp_path, "svg")
    assert picture.find(".//{*}text").text == "bell\\x07"
    tooltip = picture.find(".//{*}a").get("{http://www.w3.org/1999/xlink}title")
    assert tooltip.split() == definition.split()


def test_turtle(graph, tmp_path):
    write_turtle(graph, tmp_path / "graph.ttl")
    read = rdflib.Graph().parse(tmp_path / "graph.ttl")
    label = {c: str(read.value(c, SKOS.prefLabel)) for c in read.subjects(RDF.type, SKOS.Concept)}
    assert sorted(label.values()) == sorted(graph)
    assert {(label[a], label[b]) for a, b in read[: SKOS.narrower]} == set(graph.edges)
    assert {(label[b], label[a]) for a, b in read[: SKOS.broader]} == set(graph.edges)
    assert {label[top] for top, _ in read[: SKOS.topConceptOf]} == {ODD_TERMS[0], "unattached"}
