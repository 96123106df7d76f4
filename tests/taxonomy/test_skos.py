"""RDF is read and changed as the specifications of SKOS, OWL and their syntaxes say."""

import json

import pytest
import rdflib
from rdflib.compare import isomorphic

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.reading import open_source, read_concepts, read_contents
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy

pytestmark = pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")

EX, SKOS = "http://example.org/", "http://www.w3.org/2004/02/skos/core#"
HEAD = f"""# Licence: CC BY
@prefix : <{EX}> . @prefix s: <{SKOS}> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
"""
SYNTAXES = {".ttl": "turtle", ".nt": "nt", ".rdf": "xml", ".jsonld": "json-ld"}


@pytest.fixture
def read(save):
    return lambda text, **options: read_taxonomy(save("t.ttl", HEAD + text), **options)


@pytest.fixture
def check(save):
    """A change turns `kept + before` into `kept + after`, in each syntax as rdflib writes it."""

    def check(kept, before, change, after, language=None):
        original = rdflib.Graph().parse(data=HEAD + kept + before)
        expected = rdflib.Graph().parse(data=HEAD + kept + after)
        for suffix, syntax in SYNTAXES.items():
            text = HEAD + kept + before if suffix == ".ttl" else original.serialize(format=syntax)
            taxonomy = read_taxonomy(save(f"t{suffix}", text), language=language)
            written = taxonomy.changed(**change).to_bytes(suffix).decode()
            assert isomorphic(rdflib.Graph().parse(data=written, format=syntax), expected), written
            assert suffix != ".ttl" or written.startswith(HEAD)

    return check


def arcs(*names):
    return [tuple(EX + end for end in name.split(">")) for name in names]


def labels(taxonomy):
    return [concept.label for concept in taxonomy.concepts.values()]


def labelled(taxonomy):
    return {">".join(taxonomy.concepts[end].label for end in arc) for arc in taxonomy.graph.edges}


SCHEMES = """:A a s:ConceptScheme . :B a s:ConceptScheme .
:animal a s:Concept ; s:inScheme :A ; s:topConceptOf :A . :A s:hasTopConcept :animal .
:dog a s:Concept ; s:inScheme :A ; s:broader :animal . :pug a s:Concept ; s:inScheme :A .
:fruit a s:Concept . :pear a s:Concept . :bosc a s:Concept ; s:broader :pear .
"""
FRUIT_IS_TOP = ":fruit s:topConceptOf :B . :B s:hasTopConcept :fruit ."
PEAR_IS_FRUIT = ":pear s:broader :fruit ."


@pytest.mark.parametrize(
    ("links", "stated"),
    [
        (["fruit>new"], "s:broader :fruit ; s:inScheme :B"),
        (["bosc>new"], "s:broader :bosc ; s:inScheme :B"),
        (["dog>new"], "s:broader :dog ; s:inScheme :A"),
        (["dog>new", "pear>new"], "s:broader :dog, :pear ; s:inScheme :A, :B"),
        ([], "s:inScheme :A ; s:topConceptOf :A . :A s:hasTopConcept :new"),
    ],
)
def test_a_new_concept_joins_its_parents_schemes(check, links, stated):
    change = {"add": {EX + "new": "new"}, "link": arcs(*links)}
    after = f':new a s:Concept ; s:prefLabel "new" ; {stated} .'
    check(SCHEMES + FRUIT_IS_TOP + PEAR_IS_FRUIT, "", change, after)


def test_a_moved_root_is_no_top_concept_and_a_new_root_is_one_of_its_own_scheme(check):
    moved = ":fruit s:broader :animal ; s:inScheme :A, :B ."
    check(SCHEMES + PEAR_IS_FRUIT, FRUIT_IS_TOP, {"link": arcs("animal>fruit")}, moved)
    freed = ":pear s:topConceptOf :B . :B s:hasTopConcept :pear ."
    check(SCHEMES + FRUIT_IS_TOP, PEAR_IS_FRUIT, {"unlink": arcs("fruit>pear")}, freed)


def test_a_new_root_takes_the_scheme_of_the_concepts_that_it_gathers(check):
    change = {"add": {EX + "food": "food"}, "link": arcs("food>fruit")}
    after = """:food a s:Concept ; s:prefLabel "food" ; s:inScheme :B ; s:topConceptOf :B .
    :B s:hasTopConcept :food . :fruit s:broader :food ; s:inScheme :B ."""
    check(SCHEMES + PEAR_IS_FRUIT, FRUIT_IS_TOP, change, after)


VARIETIES = """:1 a s:Concept ; s:prefLabel "colour"@en-GB, "color"@en-US ; rdfs:label "Hue"@en .
:2 a s:Concept ; s:prefLabel "gray"@en-US, "grey"@en-GB ; s:broader :1 .
:3 a s:Concept ; s:prefLabel "mould"@en-GB ; s:broader :1 .
"""


@pytest.mark.parametrize(
    ("language", "expected", "tag"),
    [(None, ["colour", "grey", "mould"], "en-GB"), ("en-US", ["color", "gray", "mould"], "en-US")],
)
def test_one_variety_of_a_language_is_read_and_written(read, check, language, expected, tag):
    assert labels(read(VARIETIES, language=language)) == expected
    after = f':4 a s:Concept ; s:prefLabel "red"@{tag} .'
    check(VARIETIES, "", {"add": {EX + "4": "red"}}, after, language)


def test_an_untagged_label_is_the_last_resort_for_a_language_other_than_english(read):
    text = ':1 a s:Concept ; s:prefLabel "dog" ; rdfs:label "Hund"@de, "Canis"@en .'
    assert [labels(read(text, language=own)) for own in (None, "de")] == [["dog"], ["Hund"]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('s:prefLabel "ash"@en-GB, "ashen"@en-US', 's:prefLabel "new"@en-GB, "ashen"@en-US'),
        ('s:prefLabel "ash"@en-GB, "ash"@en-US', 's:prefLabel "new"@en-GB, "new"@en-US'),
        ('s:prefLabel "ash"@en-US, "ash"@de', 's:prefLabel "new"@en-US, "ash"@de'),
        ('s:prefLabel "Asche"@de', 's:prefLabel "new"@en-GB, "Asche"@de'),
        ('s:prefLabel "ash"@en ; rdfs:label "ash"', 's:prefLabel "new"@en ; rdfs:label "new"'),
        ('s:prefLabel "ash"^^xsd:string', 's:prefLabel "new"^^xsd:string'),
        ('s:prefLabel "ash"@en ; s:altLabel "new"@en', 's:prefLabel "new"@en'),
        ('s:prefLabel "ash"@en ; s:altLabel "new"', 's:prefLabel "new"@en ; s:altLabel "new"'),
        ('s:prefLabel "ash"@en ; s:hiddenLabel "new"@en', 's:prefLabel "new"@en'),
    ],
)
def test_a_rename_leaves_one_preferred_label_for_each_tag(check, before, after):
    kept = VARIETIES + ':4 a s:Concept . :5 a s:Concept ; s:prefLabel "red"@en-GB .'
    check(kept, f":4 {before} .", {"rename": {EX + "4": "new"}}, f":4 {after} .")


def test_a_synonym_is_never_also_a_preferred_or_hidden_label(check):
    kept, change = ':1 a s:Concept ; s:prefLabel "car" .', {"synonyms": {EX + "1": ["car", "auto"]}}
    check(kept, ':1 s:hiddenLabel "auto" .', change, ':1 s:altLabel "auto" .')


@pytest.mark.parametrize(
    "lone",
    [
        ":Topic rdfs:subClassOf s:Concept . :Leaf rdfs:subClassOf :Topic . :lone a :Leaf .",
        ':lone a :FromAnotherFile ; s:prefLabel "lone" ; s:inScheme :A .',
        ':A s:hasTopConcept :lone . :lone s:prefLabel "lone" .',
        ":lone s:topConceptOf :A .",
        ':lone s:prefLabel "lone" ; s:related :elsewhere .',
        '[] a s:Concept ; s:prefLabel "lone" .',
    ],
)
def test_a_concept_without_links_is_found_however_it_is_declared(read, lone):
    assert labels(read(lone)) == ["lone"]
    assert sorted(labels(read(lone + ":a a s:Concept . :b s:broader :a ."))) == ["a", "b", "lone"]


def test_a_labelled_node_of_the_linked_concepts_class_is_a_concept_and_no_other(read):
    text = """:a a :Topic, owl:NamedIndividual . :b s:broader :a . :c a :Topic ; s:prefLabel "c" .
    :maker a :Agent, owl:NamedIndividual ; s:prefLabel "maker" ."""
    assert sorted(labels(read(text))) == ["a", "b", "c"]


def test_a_code_that_stands_in_for_a_label_is_named(read, save, caplog):
    assert labels(read(':c17 a s:Concept ; :title "saw" . :axe a s:Concept .')) == ["c17", "axe"]
    assert "go by their IRIs' ends: 'c17'." in caplog.text
    node = {"@id": EX + "1", SKOS + "prefLabel": {"@value": "saw", "@language": "en "}}
    with pytest.raises(NSCError, match="'en ' is not a valid language tag"):
        read_taxonomy(save("t.jsonld", json.dumps(node)))


def test_a_character_that_is_escaped_in_two_halves_is_one(read):
    assert labels(read(r':a a s:Concept ; s:prefLabel "\uD83C\uDF4E" .')) == ["🍎"]


def test_subproperties_of_broader_give_arcs_but_mappings_do_not(read):
    text = """:kindOf rdfs:subPropertyOf s:broader . s:broadMatch rdfs:subPropertyOf s:broader .
    :a a s:Concept . :b :kindOf :a . :c a s:Concept ; s:broadMatch :a .
    :d <http://purl.org/iso25964/skos-thes#broaderGeneric> :b ."""
    assert labelled(read(text)) == {"a>b", "b>d"}


BLANKS = """_:tool a s:Concept ; s:prefLabel "tool" ; s:narrower [ s:prefLabel "saw" ] .
:axe a s:Concept ; s:prefLabel "axe" ."""


def test_blank_nodes_with_labels_are_concepts(read, check, caplog):
    taxonomy = read(BLANKS + ':axe s:broader _:tool, [ s:prefLabel "tool" ], [] .')
    assert labelled(taxonomy) == {"tool>saw", "tool>axe"} and taxonomy.graph.size() == 3
    assert taxonomy.concepts["saw"] == Concept("saw")
    assert "neither an IRI nor a label are skipped, with their links: 1" in caplog.text
    check(BLANKS, "", {"link": [("tool", EX + "axe")]}, "_:tool s:narrower :axe .")
    change = {"unlink": [("tool", EX + "axe")], "rename": {"saw": "jigsaw"}}
    written = read(BLANKS + ":axe s:broader _:tool .").changed(**change).to_bytes(".ttl")
    assert labelled(read(written.decode())) == {"tool>jigsaw"}


def test_a_link_to_a_node_with_no_name_is_written_anew_or_refused(read, save):
    change = {"link": [("saw", EX + "axe")]}
    with pytest.raises(LossyWriteError, match="blank node"):
        read(BLANKS).changed(**change).to_bytes(".ttl")
    bare = read_taxonomy(save("bare.ttl", HEAD.partition("\n")[2] + BLANKS)).changed(**change)
    assert labelled(read(bare.to_bytes(".ttl").decode())) == {"tool>saw", "saw>axe"}


@pytest.mark.parametrize("start", ["", EX, "ex:"])
@pytest.mark.parametrize("suffix", SYNTAXES)
def test_json_ld_ids_may_hold_spaces(save, start, suffix):
    context = {"@vocab": SKOS, "ex": EX, "broader": {"@type": "@id"}}
    nodes = [{"@id": f"{start}root crop", "@type": "Concept", "prefLabel": "root crop"}]
    for name in ("sweet potato", "sugar beet"):
        nodes.append({"@id": start + name, "prefLabel": name, "broader": f"{start}root crop"})
    taxonomy = read_taxonomy(save("t.jsonld", json.dumps({"@context": context, "@graph": nodes})))
    assert labelled(taxonomy) == {"root crop>sweet potato", "root crop>sugar beet"}
    root, potato, beet = taxonomy.graph
    changed = taxonomy.changed(unlink=[(root, beet)], link=[(potato, beet)])
    again = read_taxonomy(save(f"again{suffix}", changed.to_bytes(suffix).decode()))
    assert set(again.graph.edges) == {(root, potato), (potato, beet)}


def test_skos_xl_labels_change_with_the_plain_ones(check):
    kept = ':1 a s:Concept ; xl:prefLabel :l . :l a xl:Label ; :by "A" .'
    said = ':1 s:prefLabel "{0}"@en . :l xl:literalForm "{0}"@en .'
    check(kept, said.format("car"), {"rename": {EX + "1": "auto"}}, said.format("auto"))
    new = """:2 a s:Concept ; s:prefLabel "van"@en ;
    xl:prefLabel [ a xl:Label ; xl:literalForm "van"@en ] ."""
    check(kept + said.format("car"), "", {"add": {EX + "2": "van"}}, new)


def test_a_skos_xl_label_is_neither_orphaned_nor_changed_for_another_concept(check):
    kept = ':1 a s:Concept . :2 a s:Concept ; xl:altLabel :l . :l xl:literalForm "car" .'
    before = ':1 xl:prefLabel :l ; xl:altLabel :m . :m a xl:Label ; xl:literalForm "auto" .'
    after = ':1 xl:prefLabel [ a xl:Label ; xl:literalForm "auto" ] .'
    check(kept, before, {"rename": {EX + "1": "auto"}}, after)


MILK = ':milk a s:Concept . :cow a s:Concept . :goat a s:Concept . :by s:prefLabel "by source" .'


@pytest.mark.parametrize(
    "grouped",
    [
        ":milk s:narrower :by . :by a s:Collection ; s:member :cow, :goat .",
        ":milk s:narrower [ s:member :cow, [ s:member :goat ] ] .",
        ":by a s:OrderedCollection ; s:broader :milk ; s:memberList (:cow :goat) .",
        ":Array rdfs:subClassOf s:Collection . :by a :Array ; s:broader :milk ; s:narrower :cow ."
        ":goat s:broader :by .",
        ":by a s:Collection ; s:inScheme :A ; s:member :milk . :milk s:narrower :cow, :goat ."
        ":A a s:ConceptScheme . :milk s:broader :A .",
    ],
)
def test_collections_and_schemes_are_no_concepts(read, grouped, caplog):
    taxonomy = read(MILK + grouped)
    assert labels(taxonomy) == ["milk", "cow", "goat"] and not caplog.text
    assert labelled(taxonomy) == {"milk>cow", "milk>goat"}


def test_a_concept_leaves_its_parent_by_leaving_the_collection(read, check):
    change = {"unlink": arcs("milk>goat")}
    check(MILK + ":milk s:narrower :by . :by s:member :cow .", ":by s:member :goat .", change, "")
    for fixed in (":by s:memberList (:goat) .", ":by s:member :goat . :cow s:narrower :by ."):
        with pytest.raises(LossyWriteError, match="'goat' is in an ordered or shared collection"):
            read(MILK + ":milk s:narrower :by ." + fixed).changed(**change).to_bytes(".ttl")


CHAINS = ":a a s:Concept . :b s:broader :a . :c a s:Concept . :d s:broader :c . :e a s:Concept ."


def test_linking_drops_related_between_all_that_become_ancestor_and_descendant(check, caplog):
    before = ":b s:related :c . :c s:related :b . :a s:related :d ."
    check(CHAINS + ":d s:related :e .", before, {"link": arcs("b>c")}, ":c s:broader :b .")
    assert "forbids `related`" in caplog.text and "'b > c', 'a > d'" in caplog.text


def test_transitive_links_follow_the_hierarchy(check):
    kept = CHAINS + ":b s:broaderTransitive :a . :d s:broaderTransitive :c, :a ."
    kept += ":c s:broaderTransitive :a ."
    below_b = ":c s:broader :b ; s:broaderTransitive :b . :d s:broaderTransitive :b ."
    move = {"unlink": arcs("b>c"), "link": arcs("a>c")}
    check(kept, below_b + ":b s:narrowerTransitive :d .", move, ":c s:broader :a .")
    check(kept, ":c s:broader :a .", {"unlink": arcs("a>c"), "link": arcs("b>c")}, below_b)


def test_a_removed_concept_loses_its_relations(check, caplog):
    before = ":e s:broader :b, :far ; s:related :c ; owl:deprecated false . :c s:related :e ."
    check(CHAINS, before, {"remove": [EX + "e"]}, ":e owl:deprecated true .")
    assert "lose their relations to removed ones: 'c'" in caplog.text
    some = "[ a owl:Restriction ; owl:onProperty :in ; owl:someValuesFrom :{} ]".format
    kept = f":a a owl:Class . :b a owl:Class . :c rdfs:subClassOf :a, {some('a')} ."
    before = f""":b rdfs:subClassOf :a, {some("c")} ; owl:disjointWith :c .
    :c owl:equivalentClass [ owl:intersectionOf (:a {some("b")}) ] .
    [] a owl:Axiom ; owl:annotatedSource :b ; owl:annotatedProperty rdfs:subClassOf ;
    owl:annotatedTarget {some("c")} ."""
    check(kept, before, {"remove": [EX + "b"]}, ":b owl:deprecated true .")


@pytest.mark.parametrize("kind", ["owl:Class", "s:Concept"])
@pytest.mark.parametrize(
    "defined",
    [
        ':definition "a tool"',
        ':p1 "a tool" . :p1 rdfs:label "Definition"',
        ':gloss "a tool" . :gloss rdfs:subPropertyOf s:definition',
        'obo:IAO_0000115 "a tool" ; s:scopeNote "not for axes"',
        'oio:hasDefinition "a tool"',
        'oio:hasDefinition [ a oio:Definition ; rdfs:label "a tool" ]',
    ],
)
def test_a_definition_is_found_in_the_file_s_own_property(read, kind, defined):
    text = f""":saw a {kind} ; rdfs:comment "check" ; {defined} .
    :axe a {kind} ; rdfs:comment "to do" . :awl a {kind} ; s:scopeNote "for leather" ."""
    found = [concept.definition for concept in read(text).concepts.values()]
    assert found == ["a tool", None, "for leather"]


def test_comments_define_classes_unless_a_tenth_as_many_have_definitions(read):
    text = "".join(f':c{n} a owl:Class ; rdfs:comment "note" .' for n in range(11))
    for count, expected in [(1, "note"), (2, None)]:
        defined = "".join(f':c{n} s:definition "said" .' for n in range(count))
        concepts = read(text + defined).concepts
        assert [concepts[EX + own].definition for own in ("c0", "c9")] == ["said", expected]


@pytest.mark.parametrize("name", ["about", "About", ":about", EX + "about", "in brief"])
def test_columns_definition_names_a_property_that_is_read_and_written(save, name):
    text = ':saw a owl:Class ; s:definition "no" ; :about "yes" . :about rdfs:label "in brief" .'
    file = save("t.ttl", HEAD + text)
    source = open_source(file, "taxonomy", columns={"definition": name})
    contents = read_contents(source)
    assert contents.concepts[EX + "saw"].definition == "yes"
    assert contents.fields["definition"] == name
    taxonomy = Taxonomy.of(contents, (source, contents))
    changed = taxonomy.changed(add={EX + "awl": Concept("awl", definition="sharp")})
    assert b':about "sharp"' in changed.to_bytes(".ttl")


def test_a_parent_outside_the_file_makes_a_top_and_its_link_is_kept(read, check, caplog):
    text = ":a a owl:Class ; rdfs:subClassOf :gone, owl:Thing . :b rdfs:subClassOf :a, <urn:x:y> ."
    assert labelled(read(text)) == {"a>b"}
    assert (
        f"2 parents are not in the file, so a concept with no other parent is a top: '{EX}gone'"
        in (caplog.text)
    )
    check(text, "", {"add": {EX + "c": "c"}}, ':c a owl:Class ; rdfs:label "c" .')


@pytest.mark.parametrize("suffix", SYNTAXES)
def test_literals_keep_their_spelling_in_every_syntax(read, monkeypatch, suffix):
    spelt = {"007": "integer", "NaN": "double", "INF": "double", "1.50": "decimal", "1": "boolean"}
    values = ", ".join(f'"{text}"^^xsd:{kind}' for text, kind in spelt.items())
    taxonomy = read(f":a a s:Concept ; :n {values}, 008, +2.50, 1.0e3 .")
    written = taxonomy.changed(add={EX + "b": "b"}).to_bytes(suffix).decode()
    if suffix == ".jsonld":
        json.loads(written, parse_constant=pytest.fail)
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    graph = rdflib.Graph().parse(data=written, format=SYNTAXES[suffix])
    found = {str(value) for value in graph.objects(predicate=rdflib.URIRef(EX + "n"))}
    assert found >= {*spelt, "1.0e3"}
    assert all(number in written for number in ("008", "+2.50"))


def test_json_ld_s_own_typed_values_stay_as_they_are(save):
    kinds = {"007": "integer", "NaN": "double"}
    values = [{"@value": text, "@type": rdflib.XSD[kind]} for text, kind in kinds.items()]
    node = {"@id": EX + "a", "@type": "Concept", "prefLabel": "a", "n": values}
    file = save("t.jsonld", json.dumps({"@context": {"@vocab": SKOS}, **node}))
    written = read_taxonomy(file).changed(rename={EX + "a": "b"}).to_bytes(".jsonld")
    assert json.loads(written) == json.loads(file.read_text("utf-8")) | {"prefLabel": "b"}


@pytest.mark.parametrize("suffix", SYNTAXES)
@pytest.mark.parametrize("odd", ["a b", "a|b", "{a}", "a^b", "a.", "a(b)%"])
def test_an_odd_iri_is_written_in_every_syntax(save, suffix, odd):
    text = json.dumps([{"@id": EX + odd, "@type": SKOS + "Concept"}])
    changed = read_taxonomy(save("t.jsonld", text)).changed(add={"b": "b"}, link=[(EX + odd, "b")])
    again = read_taxonomy(save(f"again{suffix}", changed.to_bytes(suffix).decode()))
    assert list(again.graph.edges) == [(EX + odd, "b")]


@pytest.mark.parametrize("predicate", ["http://example.org/1", "urn:x/", "http://e.org/a%20b"])
def test_a_property_that_rdf_xml_cannot_name_is_refused_in_one_line(read, predicate):
    with pytest.raises(NSCError, match=r"^RDF/XML cannot hold [^\n]*such as \.ttl\.$"):
        read(f':a a s:Concept ; <{predicate}> "x" .').to_bytes(".rdf")


def iris(taxonomy, suffix=".owl"):
    graph = rdflib.Graph().parse(data=taxonomy.to_bytes(suffix), format="xml")
    return {str(label): str(node) for node, label in graph[: rdflib.RDFS.label]}


def test_only_obo_ids_get_obo_iris(save):
    obo = "http://purl.obolibrary.org/obo/"
    expected = {
        "DOID:4": obo + "DOID_4",
        "NCIT:C12": obo + "NCIT_C12",
        "SKU:12345": "urn:nsc:concept:SKU%3A12345",
        "ISBN:0000001": "urn:nsc:concept:ISBN%3A0000001",
    }
    taxonomy = Taxonomy([Concept(f"of {id_}", id=id_) for id_ in expected])
    assert iris(taxonomy) == {f"of {id_}": iri for id_, iri in expected.items()}
    again = read_taxonomy(save("t.owl", taxonomy.to_bytes(".owl").decode()))
    assert set(again.graph) == set(expected)
    own = {"MY:4": obo + "MY_4", "MY:a_b": obo + "MY_#a_b", "EFO:1": EX + "EFO_1"}
    text = f"idspace: EFO {EX}EFO_\n" + "".join(f"[Term]\nid: {id_}\n" for id_ in own)
    assert iris(read_taxonomy(save("t.obo", text))) == own


def test_a_new_id_gets_an_iri_like_those_of_its_prefix_and_never_one_in_use(read, check):
    kept = ':EFO_7 a owl:Class ; oio:id "EFO:7" . obo:GO_0009 a owl:Class .'
    after = ':EFO_8 a owl:Class ; oio:id "EFO:8" ; rdfs:label "new" .'
    check(kept, "", {"add": {"EFO:8": "new"}}, after)
    assert read(kept).ids_for(["new"], "GO:") == ["GO:0010"]


@pytest.mark.parametrize("name", ["t.n3", "t.owl", "t.rdf"])
def test_turtle_is_read_and_edited_under_other_suffixes(save, name):
    taxonomy = read_taxonomy(save(name, HEAD + CHAINS))
    written = taxonomy.changed(link=arcs("d>e")).to_bytes(taxonomy.suffix).decode()
    assert written == f"{HEAD}{CHAINS}\n\n:e s:broader :d .\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.owl", f"# a\nPrefix(:=<{EX}>)\nOntology(SubClassOf(:b :a))", "functional syntax"),
        ("t.txt", f"Ontology(<{EX}>\nSubClassOf(<b> <a>))", "functional syntax"),
        ("t.ofn", "Ontology(\nSubClassOf(<b> <a>))", "functional syntax"),
        ("t.owl", f"Prefix: : <{EX}>\nClass: b\n    SubClassOf: a", "Manchester syntax"),
        (
            "t.owl",
            '<?xml version="1.0"?><!-- a --><Ontology xmlns="http://www.w3.org/2002/07/owl#"/>',
            "OWL/XML, which NSC does not read; save it as RDF/XML or Turtle",
        ),
        ("t.trig", HEAD + ":g { :b s:broader :a }", "TriG"),
        ("t.n3", HEAD + "{ ?a s:broader ?b } => { ?b s:narrower ?a } .", "part of N3 .*line 7"),
    ],
    ids=lambda value: value[:10],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_syntax_that_is_not_read_is_named(save, name, text, message, encoding):
    for reader in (read_taxonomy, read_concepts):
        with pytest.raises(NSCError, match=f"^[^\n]*{message}[^\n]*$"):
            reader(save(name, text, encoding))


def test_terms_that_look_like_another_syntax_are_terms(save):
    terms = ["Ontology (philosophy)", "Prefix (linguistics)"]
    for listed in (terms, terms[::-1]):
        assert [c.label for c in read_concepts(save("t.txt", "\n".join(listed)))] == listed
