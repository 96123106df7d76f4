"""Each format as its own users write it."""

import csv
import json
from xml.etree import ElementTree

import obonet
import openpyxl
import pytest

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import read_taxonomy

TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix : <http://example.org/> .
"""
XML = """<?xml version="1.0"?>{}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:skos="http://www.w3.org/2004/02/skos/core#">{}</rdf:RDF>"""
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="node" attr.name="Label"/><graph edgedefault="directed">{}</graph></graphml>"""
CONTEXT = {"@vocab": "http://www.w3.org/2004/02/skos/core#", "broader": {"@type": "@id"}}

FOOD = {
    "skos.ttl": TURTLE + ':1 skos:prefLabel "food" ; skos:narrower :2 . :2 skos:prefLabel "fruit" .'
    ':3 skos:prefLabel "pâté" ; skos:broader :1 . :4 skos:prefLabel "fig" ; skos:broader :2 .',
    "xl.ttl": TURTLE + ':1 a skos:Concept ; xl:prefLabel :l . :l xl:literalForm "food"@en .'
    ':2 xl:prefLabel [ xl:literalForm "fruit"@en ] ; skos:broader :1 ; skos:narrower :4 .'
    ':3 skos:prefLabel "pâté"@en-GB ; skos:broader :1 . :4 skos:prefLabel "fig"@en, "Feige"@de .',
    "rdfs.ttl": TURTLE + ":fruit rdfs:subClassOf :food . :pâté rdfs:subClassOf :food ."
    ":fig rdfs:subClassOf :fruit, :fig, [ a owl:Restriction ] . :food rdfs:subClassOf owl:Thing .",
    "entities.xml": XML.format(
        '<!DOCTYPE rdf:RDF [<!ENTITY e "http://example.org/">]>',
        '<skos:Concept rdf:about="&e;food"/>'
        + "".join(
            f'<skos:Concept rdf:about="&e;{c}"><skos:broader rdf:resource="&e;{p}"/></skos:Concept>'
            for p, c in [("food", "fruit"), ("food", "pâté"), ("fruit", "fig")]
        ),
    ),
    "skos.jsonld": json.dumps(
        {
            "@context": CONTEXT,
            "@graph": [
                {"@id": "1", "prefLabel": "food"},
                {"@id": "2", "prefLabel": "fruit", "broader": "1"},
                {"@id": "3", "prefLabel": "pâté", "broader": "1"},
                {"@id": "4", "prefLabel": "fig", "broader": "2"},
            ],
        }
    ),
    "food.obo": "[Term]\nid: F:1\nname: food\nalt_id: F:9\n[Term]\nid: F:2\nname: fruit ! sweet\n"
    'is_a: F:9\n\n[Term]\n\nid: F:3\nname: pâté\nis_a: F:1 {by="x"} ! food\n\n'
    "[Term]\nid: F:4\nname: fig\nis_a: F:2\nrelationship: part_of F:3\n\n[Typedef]\nid: part_of\n",
    "food.graphml": GRAPHML.format(
        '<node id="food"/><node id="fruit"/><node id="n"><data key="k">pâté</data></node>'
        '<node id="fig"/><edge source="food" target="fruit"/><edge source="food" target="n"/>'
        '<edge source="fruit" target="fig"/>'
    ),
    "ids.csv": "Menu;;\n\nCode;Name;Parent ID\n4;fig;2.0\n1;food;0\n2;fruit;1\n3;pâté;1\n",
    "labels.tsv": "term\tparent\nfruit\tFood\nfood\t\npâté\tfood\nfig\tfruit\n",
    "arcs.txt": "food>fruit>fig\nfood -> pâté\n",
    "tiers.csv": "Level 1,Level 2,Level 3\nfood,fruit,fig\nfood,pâté,\n",
    "stairs.tsv": "Tier 1\tTier 2\tTier 3\nfood\n\tfruit\n\t\tfig\n\tpâté\n",
    "paths.csv": "id,path\n1,food\n2,food > fruit\n3,food > pâté\n4,food > fruit > fig\n",
    "paths.txt": "# v2\n1 - food\n2 - food > fruit\n4 - food > fruit > fig\n3 - food > pâté\n",
    "spaces.txt": "food\n  fruit\n    fig\n\n  pâté\n",
    "tabs.tsv": "food\n\tfruit\n\t\tfig\n\tpâté\n",
    "bullets.md": "# Menu\n- food\n    - fruit\n        * fig\n    - pâté\n",
}


def labelled(taxonomy):
    keys = taxonomy.keys()
    return {(keys[parent], keys[child]) for parent, child in taxonomy.graph.edges}


@pytest.mark.parametrize("name", FOOD)
def test_every_format_gives_the_same_taxonomy_however_it_was_saved(save, name):
    for encoding, end in [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r"),
        ("cp1252", "\n"),
    ]:
        file = save(name, FOOD[name].replace("\n", end), encoding)
        assert labelled(read_taxonomy(file)) == {
            ("food", "fruit"),
            ("food", "pâté"),
            ("fruit", "fig"),
        }
        assert {c.label for c in read_concepts(file)} == {"food", "fruit", "pâté", "fig"}


def test_a_language_is_chosen_and_another_stands_in(save, caplog):
    text = TURTLE + (
        ':1 a skos:Concept ; skos:prefLabel "dog"@en, "Hund"@de ; skos:altLabel "Köter"@de, '
        '"hound"@en ; skos:definition "barks"@en, "bellt"@de . '
        ':2 skos:prefLabel "pug"@en ; skos:broader :1 .'
    )
    dog, pug = read_taxonomy(save("t.ttl", text), language="de").concepts.values()
    assert dog == Concept("Hund", id="http://example.org/1", definition="bellt", synonyms=["Köter"])
    assert (
        pug.label == "pug" and "no label in language=de keep one in another: 'pug'" in caplog.text
    )
    assert labelled(read_taxonomy(save("t.ttl", text))) == {("dog", "pug")}
    with pytest.raises(NSCError, match="language=fr; it has: de, en"):
        read_taxonomy(save("t.ttl", text), language="fr")


def test_relative_iris_are_kept_as_ids(save, tmp_path):
    ids = ["#a", "b", "../c", "/d", "e/f#g"]
    text = TURTLE + "".join(f'<{id_}> a skos:Concept ; skos:prefLabel "x{id_}" .' for id_ in ids)
    taxonomy = read_taxonomy(save("t.ttl", text))
    assert list(taxonomy.graph) == ids
    for suffix in (".ttl", ".rdf", ".jsonld"):
        taxonomy.changed(link=[("#a", "b")]).write(tmp_path / f"out{suffix}")
        assert set(read_taxonomy(tmp_path / f"out{suffix}").graph) == set(ids)


def test_obo_takes_exact_synonyms_and_counts_the_obsolete(save, caplog):
    text = (
        '[Term]\nid: A:1\nname: a\ndef: "say \\"hi\\" ! {x}" [r:1]\nsynonym: "b" EXACT []\n'
        'synonym: "c" BROAD []\nis_a: A:2\n\n[Term]\nid: A:2\nname: old\nis_obsolete: true\n'
    )
    assert dict(read_taxonomy(save("t.obo", text)).concepts) == {
        "A:1": Concept("a", id="A:1", definition='say "hi" ! {x}', synonyms=["b"])
    }
    assert "1 obsolete concepts are skipped, and with them 1 arcs" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "id,term,parent\n1,fruit,\n2,veg,\n3,tomato,1\n3,tomato,2\n"),
        ("t.csv", "id,term,parents\n1,fruit,\n2,veg,\n3,tomato,1|2\n"),
        ("t.txt", "1 - fruit\n2 - veg\n3 - fruit > tomato\n3 - veg > tomato\n"),
        ("t.txt", "fruit>tomato\nveg>tomato\n"),
        ("t.txt", "fruit\n\ttomato\nveg\n\ttomato\n"),
    ],
)
def test_several_parents_are_kept(save, name, text):
    assert labelled(read_taxonomy(save(name, text))) == {("fruit", "tomato"), ("veg", "tomato")}


def test_the_id_before_a_path_is_no_part_of_its_root(save):
    text = "443 - Furniture > Chairs\n444 - Furniture > Chairs > Stools\n445 - Furniture > Beds\n"
    edges = read_taxonomy(save("t.txt", text)).graph.edges
    assert set(edges) == {("Furniture", "443"), ("443", "444"), ("Furniture", "445")}


@pytest.mark.parametrize(
    "text",
    [
        "car>part>tyre\nbike>part>chain\n",
        "car\ncar > part\ncar > part > tyre\nbike\nbike > part\nbike > part > chain\n",
        "car\n part\n  tyre\nbike\n part\n  chain\n",
        "tier 1,tier 2,tier 3\ncar,part,tyre\nbike,part,chain\n",
    ],
)
def test_one_label_under_two_paths_is_two_concepts(save, text):
    assert labelled(read_taxonomy(save("t.txt", text))) == {
        ("car", "part [car/part]"),
        ("part [car/part]", "tyre"),
        ("bike", "part [bike/part]"),
        ("part [bike/part]", "chain"),
    }


@pytest.mark.parametrize(
    "text", ["food>fruit>fig\nplant>fruit\n", "food>fruit>fig\nplant>fruit>fig\n"]
)
def test_chains_that_agree_on_what_lies_below_share_a_concept(save, text):
    assert len(read_taxonomy(save("t.txt", text)).graph) == 4


def test_links_to_imported_concepts_are_skipped_unfetched(save, caplog):
    text = TURTLE + ":o owl:imports <other.ttl> . :a a owl:Class ; rdfs:subClassOf :b ."
    save("other.ttl", TURTLE + ":b a owl:Class .")
    assert list(read_taxonomy(save("t.ttl", text)).graph) == ["http://example.org/a"]
    assert "is a top: 'http://example.org/b'" in caplog.text


NESTED = '<!DOCTYPE r [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.txt", "a>b\nb>c\nc>a\nc>d", "cycle: 'a' > 'b' > 'c' > 'a'"),
        ("t.csv", "id,term,parent\n1,a,1\n", r"cycle: 'a' \(1\) > 'a' \(1\)"),
        ("t.ttl", TURTLE + ":a skos:broader :b . :b skos:broader :a .", "cycle: '[ab]'"),
        ("t.csv", "id,term,parent\n1,a,\n1,b,\n", "id '1' is repeated, for 'a' and 'b'"),
        ("t.txt", "1 - a\n2 - a > b\n2 - a > c\n", "id '2' is repeated, for 'b' and 'c'"),
        ("t.obo", "[Term]\nid: A:1\nname: a\n[Term]\nid: A:1\nname: b\n", "line 4: .*'A:1' is rep"),
        ("t.graphml", GRAPHML.format('<node id="a"/><node id="a"/>'), "id 'a' is repeated"),
        ("t.csv", "id,term,parent\n1,a,\n2,a,\n3,b,a\n", "line 4, names 'a', which may be"),
        ("t.csv", "tier 1,tier 2,n\na,b,1\na,c,2\nTotal,,3\n", "line 4: 'Total' is a row of"),
        ("t.txt", "a\n    b\n  c\n", "line 3: its indent"),
        ("t.csv", "tier 1,tier 2,tier 3\na,,c\n", "line 2: a tier is empty"),
        ("t.txt", ">".join(map(str, range(300))), "limit of 200 levels"),
        ("t.rdf", XML.format(NESTED, "&b;"), "nested XML entity 'b'"),
        ("t.graphml", NESTED + GRAPHML.format("&b;"), "nested XML entity 'b'"),
        ("t.owl", XML.format('<!DOCTYPE r [<!ENTITY a SYSTEM "x.txt">]>', ""), "external"),
        ("t.rdf", XML.format(f'<!DOCTYPE r [<!ENTITY a "{"a" * 300}">]>', "&a;" * 10**6), "128 MB"),
        (
            "t.jsonld",
            '{"@context": [{}, "context.json"]}',
            "'context.json', and nothing is fetched",
        ),
        ("t.jsonld", '{"@graph": [{"@context": {"@import": "c.json"}}]}', "nothing is fetched"),
        ("t.jsonld", "[" * 10_000, "not valid JSON-LD"),
        ("t.ttl", "a b", "not valid Turtle"),
        ("t.owl", "a b", "not XML"),
        ("t.rdf", XML.format("", "<skos:Concept>"), "not valid RDF/XML"),
        ("t.graphml", FOOD["food.graphml"].replace('"directed"', '"undirected"'), "undirected"),
        ("t.obo", "fruit\napple\n", "no concepts"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_bad_file_is_refused_in_one_line_that_names_the_cause(save, name, text, message):
    with pytest.raises(NSCError, match=f"^taxonomy=[^\n]*{message}[^\n]*$"):
        read_taxonomy(save(name, text))


def test_a_file_past_the_limit_is_refused_unparsed(tmp_path):
    with (tmp_path / "t.ttl").open("wb") as file:
        file.truncate(2**27 + 1)
    with pytest.raises(NSCError, match="limit of 128 MB"):
        read_taxonomy(tmp_path / "t.ttl")


def test_a_list_of_terms_ignores_the_faults_of_its_arcs(save):
    for name, text in [("t.csv", "id,term,parent\n1,a,2\n2,b,9\n"), ("t.txt", "a>b\nb>a\n")]:
        assert [concept.label for concept in read_concepts(save(name, text))] == ["a", "b"]


def test_tiers_merged_across_a_workbook_s_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Tier 1", "Tier 2"], ["fruit", "fig"], [None, "pear"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert labelled(read_taxonomy(tmp_path / "t.xlsx")) == {("fruit", "fig"), ("fruit", "pear")}


def test_the_sequence_ontology_in_two_formats_is_what_obonet_reads(shared_data):
    obo, owl = (read_taxonomy(shared_data / "taxonomies" / n) for n in ("so.obo", "so-simple.owl"))
    other = obonet.read_obo(shared_data / "taxonomies/so.obo")
    assert set(obo.graph) == {id_ for id_, name in other.nodes.data("name") if name}
    assert set(obo.graph.edges) == {(p, c) for c, p, kind in other.edges if kind == "is_a"}
    assert set(owl.graph.edges) == set(obo.graph.edges)
    assert dict(owl.graph.nodes.data("label")) == dict(obo.graph.nodes.data("label"))
    assert dict(owl.graph.nodes.data("definition")) == dict(obo.graph.nodes.data("definition"))


def test_the_astronomy_thesaurus_is_what_its_xml_says(shared_data):
    file = shared_data / "taxonomies/UAT.rdf"
    said = [
        (*subject.attrib.values(), fact.tag.split("}")[1], next(iter(fact.attrib.values()), ""))
        for subject in ElementTree.parse(file).getroot()
        for fact in subject
    ]
    concepts = {subject for subject, _, value in said if value.endswith("#Concept")}
    graph = read_taxonomy(file).graph
    assert set(graph) == concepts - {subject for subject, tag, _ in said if tag == "deprecated"}
    assert set(graph.edges) == {(parent, child) for child, tag, parent in said if tag == "broader"}
    assert (len(graph), graph.size()) == (2275, 2645)


def test_the_commercial_taxonomies_are_what_their_rows_say(shared_data):
    iab, google = (
        shared_data / "taxonomies" / n for n in ("iab-content-3.1.tsv", "google-products.txt")
    )
    rows = list(csv.reader(iab.read_text("utf-8").splitlines(), delimiter="\t"))[2:]
    graph = read_taxonomy(iab).graph
    assert list(graph) == [row[0] for row in rows]
    assert set(graph.edges) == {(row[1], row[0]) for row in rows if row[1]}
    ids = dict(line.split(" - ", 1)[::-1] for line in google.read_text("utf-8").splitlines()[1:])
    graph = read_taxonomy(google).graph
    assert list(graph) == list(ids.values())
    assert set(graph.edges) == {(ids[p.rpartition(" > ")[0]], ids[p]) for p in ids if " > " in p}
