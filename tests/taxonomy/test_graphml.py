"""GraphML files are read and changed as the format's specification says."""

import pytest
from lxml import etree

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.taxonomy import read_taxonomy

NODES = '<node id="a"/><node id="b"/><node id="c"/>'


@pytest.fixture
def read(save):
    def read(inner, keys="", default="directed", **options):
        graph = f'<graph edgedefault="{default}" parse.nodes="3">{inner}</graph>'
        text = f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}{graph}</graphml>'
        return read_taxonomy(save("t.graphml", text), **options)

    return read


def edge(ends, directed=None):
    said = f' directed="{directed}"' if directed else ""
    return f'<edge source="{ends[0]}" target="{ends[1]}"{said}/>'


def again(taxonomy, save, **change):
    text = taxonomy.changed(**change).to_bytes(".graphml").decode()
    return read_taxonomy(save("again.graphml", text)), text


@pytest.mark.parametrize(
    ("default", "arc", "other"),
    [
        ("directed", edge("ab"), edge("bc", "false")),
        ("directed", edge("ab", "true"), edge("bc", "0")),
        ("undirected", edge("ab", "1"), edge("bc")),
        ("directed", edge("ab"), '<hyperedge><endpoint node="b"/><endpoint node="c"/></hyperedge>'),
    ],
)
def test_an_undirected_edge_is_no_arc_and_stays_in_the_file(
    read, save, caplog, default, arc, other
):
    taxonomy = read(NODES + arc + other, default=default)
    assert list(taxonomy.graph.edges) == [("a", "b")]
    assert "name no parent, and are skipped: 'b - c'" in caplog.text
    changed, text = again(taxonomy, save, link=[("b", "c")], unlink=[("a", "b")])
    assert list(changed.graph.edges) == [("b", "c")] and other in text
    assert "parse.nodes" not in text
    assert '"c"' not in again(taxonomy, save, remove=["c"])[1]
    with pytest.raises(NSCError, match="is undirected"):
        read(NODES + other, default=default)


def test_each_graph_has_its_own_default_which_its_edges_keep_when_it_goes(read, save):
    group = f'<node id="g"><graph edgedefault="undirected">{NODES}{edge("bc")}</graph></node>'
    taxonomy = read(group + edge("ab"))
    assert list(taxonomy.graph.edges) == [("a", "b")]
    changed, text = again(taxonomy, save, remove=["g"])
    assert list(changed.graph.edges) == [("a", "b")] and edge("bc", "false") in text


def test_an_edge_from_a_node_outside_the_file_is_kept(read, save, caplog):
    taxonomy = read(NODES + edge("ab") + edge("xa"))
    assert "1 parent is not in the file" in caplog.text
    assert edge("xa") in again(taxonomy, save, link=[("a", "c")])[1]


def test_a_key_s_default_holds_for_a_node_without_its_data(read):
    keys = '<key id="d" for="node" attr.name="description"><default>a tool</default></key>'
    nodes = '<node id="a"/><node id="b"><data key="d">a saw</data></node>'
    taxonomy = read(nodes + '<node id="c"><data key="d"/></node>' + edge("ab"), keys)
    assert [c.definition for c in taxonomy.concepts.values()] == ["a tool", "a saw", None]


def test_columns_name_the_attributes_that_are_read_and_written(read, save):
    keys = '<key id="l" attr.name="label"/><key id="t" attr.name="Title"/><key id="g" for="node"/>'
    data = '<data key="l">n1</data><data key="t">saw</data><data key="g">cuts</data>'
    inner = f'<node id="a">{data}</node><node id="b"/>{edge("ab")}'
    taxonomy = read(inner, keys, columns={"term": "title", "definition": "g"})
    assert taxonomy.concepts["a"] == Concept("saw", id="a", definition="cuts")
    assert data.replace("saw", "axe") in again(taxonomy, save, rename={"a": "axe"})[1]


def test_a_drawing_holds_no_nodes_and_only_its_name_is_renamed(read, save):
    labels = "".join(f"<y:NodeLabel>{text}</y:NodeLabel>" for text in (" ", "saw", "new!", "saw"))
    drawing = f'<data key="y"><y:Shape xmlns:y="urn:y">{labels}<y:node id="z"/></y:Shape></data>'
    taxonomy = read(f'<node id="a">{drawing}</node><node id="b"/>{edge("ab")}', '<key id="y"/>')
    assert [concept.label for concept in taxonomy.concepts.values()] == ["saw", "b"]
    root = etree.fromstring(again(taxonomy, save, rename={"a": "axe"})[1].encode())
    assert [label.text for label in root.iter("{*}NodeLabel")] == [" ", "axe", "new!", "axe"]
