"""RDF and GraphML files keep their comments, order and context when they are written back."""

import json
import random
from itertools import combinations

import networkx as nx
import pytest

from nsc.concept import Concept
from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy

SKOS, EX = "http://www.w3.org/2004/02/skos/core#", "http://example.org/"
TURTLE = f"""\ufeff@prefix skos: <{SKOS}> .
PREFIX : <{EX}>
# Licence: CC BY
:tool a skos:Concept; skos:prefLabel "tool"@en-GB, "tool #1"@en-US; :size 007, (1 2) .
:saw a skos:Concept ;
    skos:broader :tool ; # since 2019
    skos:prefLabel '''saw'''@en-GB , "saw"@en-US .
# :adze a skos:Concept .
:axe a skos:Concept; skos:prefLabel "axe"@en-GB, "ax"@en-US; skos:broader :tool, :saw .
:maul skos:broader :axe .
:maul a skos:Concept .
"""
XML = f"""<?xml version="1.0" encoding="UTF-8"?>
<!-- Licence: CC BY -->
<!DOCTYPE rdf:RDF [<!ENTITY ex "{EX}">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{SKOS}" xml:lang="en">
  <s:Concept rdf:about="&ex;tool"><s:prefLabel>tool</s:prefLabel></s:Concept>
  <s:Concept rdf:about="&ex;saw">
    <s:broader rdf:resource="&ex;tool"/>
    <!-- since 2019 -->
    <s:prefLabel>saw</s:prefLabel>
  </s:Concept>
  <s:Concept rdf:about="&ex;axe">
    <s:prefLabel>axe</s:prefLabel>
    <s:broader rdf:resource="&ex;tool"/>
    <s:broader rdf:resource="&ex;saw"/>
  </s:Concept>
</rdf:RDF>
<!-- The end -->
"""
CONTEXT = {
    "ex": EX,
    "id": "@id",
    "type": "@type",
    "Concept": SKOS + "Concept",
    "name": {"@id": SKOS + "prefLabel", "@container": "@language"},
    "up": {"@id": SKOS + "broader", "@type": "@id"},
}
NODES = [
    {"id": "ex:tool", "type": "Concept", "name": {"en": "tool"}, "shelf": 7},
    {"id": "ex:saw", "type": "Concept", "name": {"en": "saw", "de": "Säge"}, "up": "ex:tool"},
    {"id": "ex:axe", "type": "Concept", "name": {"en": "axe"}, "up": ["ex:tool", "ex:saw"]},
]


def arcs(*names):
    return [tuple(EX + end for end in name.split(">")) for name in names]


def with_awl(file):
    return read_taxonomy(file).changed(add={EX + "awl": "awl & <pin>"}, link=arcs("tool>awl"))


def reworked(file):
    """Renames axe, makes saw a root, and takes one of axe's parents away."""
    unlinked = arcs("tool>saw", "saw>axe")
    return read_taxonomy(file).changed(rename={EX + "axe": "hatchet"}, unlink=unlinked)


def written(taxonomy):
    return taxonomy.to_bytes(taxonomy.suffix).decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_turtle_s_additions_are_appended(save, newline):
    new = '\n:awl a skos:Concept ;\n    skos:prefLabel "awl & <pin>"@en-GB ;\n'
    new += "    skos:broader :tool .\n"
    file = save("t.ttl", TURTLE.replace("\n", newline))
    assert written(with_awl(file)) == (TURTLE + new).replace("\n", newline)


def test_turtle_s_other_changes_touch_only_their_own_words(save):
    changed = reworked(save("t.ttl", TURTLE)).changed(unlink=arcs("axe>maul"))
    assert written(changed) == (
        TURTLE.replace("skos:broader :tool ; # since 2019\n    ", " # since 2019\n")
        .replace('"axe"@en-GB', '"hatchet"@en-GB')
        .replace(":tool, :saw", ":tool")
        .replace(":maul skos:broader :axe .\n", "")
    )


def test_n_triples_gain_and_lose_lines(save):
    lines = [
        "# CC BY\n",
        *(f"<{c}> <{SKOS}broader> <{p}> .\n" for p, c in arcs("a>b", "a>c", "b>c")),
    ]
    changed = read_taxonomy(save("t.nt", "".join(lines))).changed(unlink=arcs("a>c"))
    assert written(changed) == "".join(lines[:2] + lines[3:])


def test_rdf_xml_keeps_its_comments_entities_and_order(save):
    file = save("t.rdf", XML)
    head, tail = XML.split("</rdf:RDF>")
    added = written(with_awl(file))
    assert added.startswith(head) and added.endswith("</rdf:RDF>" + tail)
    assert read_taxonomy(save("more.rdf", added)).concepts[EX + "awl"].label == "awl & <pin>"
    assert written(reworked(file)) == (
        XML.replace('\n    <s:broader rdf:resource="&ex;tool"/>', "", 1)
        .replace("<s:prefLabel>axe", '<s:prefLabel xml:lang="en">hatchet')
        .replace('\n    <s:broader rdf:resource="&ex;saw"/>', "")
    )


def test_a_nested_statement_is_written_anew_only_where_no_comment_is_lost(save):
    inner = '<s:broader><s:Concept rdf:about="&ex;top"/></s:broader><s:prefLabel>tool'
    nested = XML.replace("<s:prefLabel>tool", inner)
    with pytest.raises(LossyWriteError, match="would drop the file's comments"):
        written(read_taxonomy(save("t.rdf", nested)).changed(unlink=arcs("top>tool")))
    bare = "".join(line for line in nested.splitlines(True) if "<!--" not in line)
    changed = read_taxonomy(save("t.rdf", bare)).changed(unlink=arcs("top>tool"))
    assert nx.utils.graphs_equal(
        read_taxonomy(save("t.rdf", written(changed))).graph, changed.graph
    )


def test_json_ld_keeps_its_context_and_unmapped_keys(save):
    document = {"@context": CONTEXT, "licence": "CC BY", "@graph": NODES}
    file = save("t.jsonld", json.dumps(document, indent=4))
    awl = {"id": "ex:awl", "type": "Concept", "name": {"en": "awl & <pin>"}, "up": "ex:tool"}
    assert json.loads(written(with_awl(file))) == document | {"@graph": [*NODES, awl]}
    assert written(with_awl(file)).startswith('{\n    "@context": {\n        "ex"')
    saw = {key: value for key, value in NODES[1].items() if key != "up"}
    axe = NODES[2] | {"name": {"en": "hatchet"}, "up": ["ex:tool"]}
    assert json.loads(written(reworked(file))) == document | {"@graph": [NODES[0], saw, axe]}


def test_json_ld_of_one_nested_node_takes_a_term(save):
    document = {"@context": CONTEXT, **NODES[1], "up": NODES[0]}
    added = written(with_awl(save("t.jsonld", json.dumps(document))))
    assert json.loads(added).items() > document.items()
    assert set(read_taxonomy(save("t.jsonld", added)).graph.edges) == {
        *arcs("tool>saw", "tool>awl")
    }


def test_removing_a_graphml_group_keeps_its_members_and_the_comments(save):
    text = """<?xml version="1.0"?><!-- CC BY -->
    <graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="l" for="node" attr.name="label" attr.type="string"/>
    <key id="w" for="edge" attr.name="weight" attr.type="int"/>
    <graph edgedefault="directed"><node id="top"/>
      <node id="outer"><graph id="g" edgedefault="directed">
        <node id="inner"><graph edgedefault="directed"><!-- members -->
          <node id="a"><data key="l">saw</data></node>
          <node id="b"><data key="l">jigsaw</data></node>
          <edge source="a" target="b"><data key="w">3</data></edge>
        </graph></node>
      </graph></node>
      <edge source="top" target="a"/><edge source="top" target="outer"/>
    </graph></graphml>"""
    kept = written(read_taxonomy(save("t.graphml", text)).changed(remove=["outer", "inner"]))
    graph = nx.parse_graphml(kept)
    assert dict(graph.nodes.data("label")) == {"top": None, "a": "saw", "b": "jigsaw"}
    assert set(graph.edges.data("weight")) == {("top", "a", None), ("a", "b", 3)}
    assert "<!-- CC BY -->" in kept and "<!-- members -->" in kept


@pytest.mark.parametrize("suffix", [".ttl", ".nt", ".rdf", ".owl"])
@pytest.mark.parametrize("seed", range(5))
def test_random_changes_are_written_in_place(save, suffix, seed):
    chance, ids = random.Random(seed), [f"{EX}{n}" for n in range(8)]
    pairs = list(combinations(ids, 2))
    concepts = [Concept(f'"{id_[-1]}" # <é>', id=id_, synonyms=["a", "b"]) for id_ in ids]
    comment = "<!-- CC BY -->\n" if suffix in (".rdf", ".owl") else "# CC BY\n"
    text = Taxonomy(concepts, chance.sample(pairs, 9)).to_bytes(suffix).decode() + comment
    changed = read_taxonomy(save(f"t{suffix}", text)).changed(
        link=chance.sample(pairs, 3),
        unlink=chance.sample(pairs, 12),
        rename={id_: f"new {id_[-1]}" for id_ in chance.sample(ids, 2)},
        synonyms={chance.choice(ids): ["c"]},
        remove=chance.sample(ids, 2),
    )
    again = read_taxonomy(file := save(f"t{suffix}", written(changed)))
    assert comment in file.read_text("utf-8")
    assert dict(again.concepts) == dict(changed.concepts)
    assert set(again.graph.edges) == set(changed.graph.edges)
