"""Round trips through every format, and writing back into the file that was read."""

import io

import networkx as nx
import obonet
import openpyxl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib.compare import isomorphic

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.formats import FORMATS
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy

PREFIXES = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix : <http://example.org/> .
"""
PIECES = [*"aAé果 ,;|>→-–#'\"\\=!{}[]&:/%0", " - ", " > ", "<b>", "&amp;", "]]>", "_x0020_", "term"]
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
TEXT = TEXT.map(lambda text: " ".join(text.split())).filter(bool)


@st.composite
def taxonomies(draw):
    labels = draw(st.lists(TEXT, min_size=1, max_size=6))
    if draw(st.booleans()):
        ids = draw(st.lists(TEXT, min_size=len(labels), max_size=len(labels), unique=True))
        concepts = [
            Concept(
                label,
                id=id_,
                definition=draw(st.none() | TEXT),
                synonyms=draw(st.lists(TEXT, max_size=2)),
            )
            for label, id_ in zip(labels, ids, strict=True)
        ]
    else:
        concepts = labels
    flat = Taxonomy(concepts)
    ids = list(flat.graph)
    pairs = [(parent, child) for at, child in enumerate(ids) for parent in ids[:at]]
    return flat.changed(link=[pair for pair in pairs if draw(st.integers(0, 2)) == 0])


def said(taxonomy, suffix):
    """All that the format can hold: a list of paths has no place for definitions or synonyms."""
    facts = {
        id_: c.label if suffix == ".txt" else (c.label, c.definition, set(c.synonyms))
        for id_, c in taxonomy.concepts.items()
    }
    return facts, set(taxonomy.graph.edges)


@pytest.mark.parametrize("suffix", sorted(FORMATS.keys() - {".xml", ".json", ".rdfs"}))
@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(taxonomy=taxonomies(), label=TEXT)
def test_any_taxonomy_reads_back_and_takes_a_change(tmp_path_factory, suffix, taxonomy, label):
    file = tmp_path_factory.getbasetemp() / f"trip{suffix}"
    taxonomy.write(file)
    read = read_taxonomy(file)
    assert said(read, suffix) == said(taxonomy, suffix)
    (new,) = read.ids_for([label])
    changed = read.changed(add={new: label}, link=[(new, next(iter(read.graph)))])
    changed.write(file)
    again = read_taxonomy(file)
    assert nx.is_isomorphic(again.graph, changed.graph, lambda a, b: a["label"] == b["label"])


def test_every_format_passes_through_every_other(tmp_path):
    concepts = [
        Concept("part", id="SO:0000001", definition="a piece", synonyms=["bit"]),
        Concept("part", id="http://example.org/a#b"),
        Concept("whole", id="150"),
        "bare term",
    ]
    arcs = [("150", "SO:0000001"), ("bare term", "SO:0000001"), ("150", "http://example.org/a#b")]
    taxonomy = Taxonomy(concepts, arcs)
    suffixes = [".ttl", ".rdf", ".jsonld", ".owl", ".obo", ".graphml", ".tsv", ".xlsx", ".txt"]
    for first in suffixes:
        taxonomy.write(tmp_path / f"a{first}")
        read = read_taxonomy(tmp_path / f"a{first}")
        for second in suffixes:
            read.write(tmp_path / f"b{second}")
            least = ".txt" if ".txt" in (first, second) else second
            assert said(read_taxonomy(tmp_path / f"b{second}"), least) == said(taxonomy, least)


def test_a_path_is_never_taken_for_a_header(tmp_path):
    Taxonomy(["term", "parent,child"]).write(tmp_path / "t.txt")
    assert list(read_taxonomy(tmp_path / "t.txt").graph) == ["term", "parent,child"]


def test_other_parsers_read_what_is_written():
    ids = ["GO:0001", "GO:0002"]
    taxonomy = Taxonomy([Concept("a ! b", id=ids[0]), Concept("c", id=ids[1])], [ids])
    obo = obonet.read_obo(io.StringIO(taxonomy.to_bytes(".obo").decode()))
    assert list(obo.edges) == [(ids[1], ids[0], "is_a")]
    owl = rdflib.Graph().parse(data=taxonomy.to_bytes(".owl"), format="xml")
    assert [(c[-7:], p[-7:]) for c, p in owl[: rdflib.RDFS.subClassOf]] == [("GO_0002", "GO_0001")]
    graphml = nx.parse_graphml(taxonomy.to_bytes(".graphml").decode())
    assert dict(graphml.nodes.data("label")) == {ids[0]: "a ! b", ids[1]: "c"}


def edited(taxonomy, prefix=None):
    """Adds kiwi under fruit, moves fig from nut to fruit, and renames nut."""
    fruit, nut, fig = map(taxonomy.find, ("fruit", "nut", "fig"))
    (kiwi,) = taxonomy.ids_for(["kiwi"], prefix)
    return taxonomy.changed(
        add={kiwi: "kiwi"},
        link=[(fruit, kiwi), (fruit, fig)],
        unlink=[(nut, fig)],
        rename={nut: "seed"},
    )


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "t.csv",
            'Menu\r\nID;Parent;Name;Note\r\n1;;fruit; "a\r\nb"\r\n# old\r\n'
            "2;;nut;x\r\n3;2;fig;=1\r\n",
            'Menu\r\nID;Parent;Name;Note\r\n1;;fruit; "a\r\nb"\r\n# old\r\n'
            "2;;seed;x\r\n3;1;fig;=1\r\n"
            "NSC:1;1;kiwi;\r\n",
        ),
        (
            "t.tsv",
            "parent\tchild\tby\nfood\tfruit\tA\nfood\tnut\tB\nnut\tfig\tC",
            "parent\tchild\tby\nfood\tfruit\tA\nfood\tseed\tB\nfruit\tfig\tC\nfruit\tkiwi\t\n",
        ),
        (
            "t.csv",
            "Tier 1,Tier 2,n\nfood,fruit,1\nnut,fig,2\n",
            "Tier 1,Tier 2,n,Tier 3\nfood,fruit,1,\nfood,fruit,2,fig\nseed,,,\nfood,fruit,,kiwi\n",
        ),
        (
            "t.txt",
            "# v1\n1 - fruit\n2 - nut\n3 - nut > fig\n4 - nut > fig > dry\n",
            "# v1\n1 - fruit\n2 - seed\n3 - fruit > fig\n4 - fruit > fig > dry\n"
            "NSC:1 - fruit > kiwi\n",
        ),
        (
            "t.csv",
            "L1,L2\nfruit,pear\nnut,fig\n,pecan\n",
            "L1,L2\nfruit,pear\nfruit,fig\nseed,pecan\nfruit,kiwi\n",
        ),
        (
            "t.txt",
            "food>fruit\nfood>nut\nnut>fig\n",
            "food>fruit\nfood>seed\nfruit>fig\nfruit>kiwi\n",
        ),
        (
            "t.md",
            "# Menu\n- fruit\n  * pear\n\n- nut\n  * fig\n",
            "# Menu\n- fruit\n  * pear\n  * fig\n  * kiwi\n\n- seed\n",
        ),
        (
            "t.obo",
            "remark: r\n\n[Term]\nid: F:1\nname: fruit\nxref: W:1\n\n[Term]\nid: F:2\nname: nut\n\n"
            "[Term]\nid: F:3\nname: fig\nis_a: F:2\nsubset: s\n\n[Typedef]\nid: near\n",
            "remark: r\n\n[Term]\nid: F:1\nname: fruit\nxref: W:1\n\n[Term]\n"
            "id: F:2\nname: seed\n\n"
            "[Term]\nid: F:3\nname: fig\nis_a: F:1 ! fruit\nsubset: s\n\n"
            "[Term]\nid: NSC:1\nname: kiwi\nis_a: F:1 ! fruit\n\n[Typedef]\nid: near\n",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_writing_back_changes_only_what_changed(save, name, before, after):
    taxonomy = read_taxonomy(save(name, before))
    assert taxonomy.to_bytes(taxonomy.suffix).decode() == before
    assert edited(taxonomy).to_bytes(taxonomy.suffix).decode() == after


@pytest.mark.parametrize(
    ("kept", "before", "after"),
    [
        (
            ":s a skos:ConceptScheme ; skos:hasTopConcept :1, :2 ; "
            ':size "0.123456789e0"^^xsd:double .'
            ':1 a skos:Concept ; skos:prefLabel "fruit"@en, "Obst"@de ; skos:related :2 .'
            ':2 a skos:Concept ; skos:prefLabel "Nuss"@de ; skos:note [ :by "A" ] .'
            ':3 a skos:Concept ; skos:prefLabel "fig"@en . :4 a skos:Concept ; '
            "owl:deprecated true .",
            ':2 skos:prefLabel "nut"@en ; skos:narrower :3 .',
            ':2 skos:prefLabel "seed"@en . :1 skos:narrower :3, :5 .'
            ':5 a skos:Concept ; skos:prefLabel "kiwi"@en .',
        ),
        (
            ':1 a owl:Class ; rdfs:label "fruit" . :2 a owl:Class . :4 a owl:ObjectProperty .'
            ':3 a owl:Class ; rdfs:label "fig" ; rdfs:subClassOf [ owl:onProperty :4 ] .',
            ':2 rdfs:label "nut" . :3 rdfs:subClassOf :2 . [] a owl:Axiom ; '
            "owl:annotatedSource :3 ;"
            "owl:annotatedProperty rdfs:subClassOf ; owl:annotatedTarget :2 .",
            ':2 rdfs:label "seed" . :3 rdfs:subClassOf :1 .'
            ':5 a owl:Class ; rdfs:label "kiwi" ; rdfs:subClassOf :1 .',
        ),
        (
            ':1 a skos:Concept ; xl:prefLabel [ xl:literalForm "fruit" ] . :2 a skos:Concept .'
            ':3 a skos:Concept ; xl:prefLabel :4 . :4 a xl:Label ; xl:literalForm "fig" .',
            ':3 skos:broader :2 . :2 xl:prefLabel [ xl:literalForm "nut" ] .',
            ':3 skos:broader :1 . :2 xl:prefLabel [ a xl:Label ; xl:literalForm "seed" ] .'
            ":5 a skos:Concept ; skos:broader :1 ;"
            'xl:prefLabel [ a xl:Label ; xl:literalForm "kiwi" ] .',
        ),
    ],
    ids=["skos", "owl", "skos-xl"],
)
def test_rdf_is_changed_in_its_own_manner(save, kept, before, after):
    changed = edited(read_taxonomy(save("t.ttl", PREFIXES + kept + before)), "http://example.org/")
    expected = rdflib.Graph().parse(data=PREFIXES + kept + after)
    for suffix, syntax in [(".ttl", "turtle"), (".rdf", "xml"), (".jsonld", "json-ld")]:
        written = rdflib.Graph().parse(data=changed.to_bytes(suffix), format=syntax)
        assert isomorphic(written, expected)


def test_graphml_keeps_its_other_attributes(tmp_path):
    graph = nx.DiGraph()
    graph.add_nodes_from(["fruit", "nut", "fig", "pear"], colour="red")
    graph.add_edges_from([("fruit", "pear"), ("nut", "fig")], weight=0.5)
    nx.write_graphml(graph, tmp_path / "t.graphml")
    edited(read_taxonomy(tmp_path / "t.graphml")).write(tmp_path / "t.graphml")
    read = nx.read_graphml(tmp_path / "t.graphml")
    assert read.nodes["nut"] == {"colour": "red", "label": "seed"}
    assert dict(read["fruit"]) == {"pear": {"weight": 0.5}, "fig": {}, "kiwi": {}}
    assert read.size() == 3


def test_a_workbook_keeps_its_other_sheets_and_gains_a_column(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["id", "term", "parent", "n"],
        [1, "fruit", None, "=1+1"],
        [2, "nut"],
        [3, "fig", 2],
    ]:
        book.active.append(row)
    book.create_sheet("Notes").append(["keep"])
    book.save(tmp_path / "t.xlsx")
    changed = edited(read_taxonomy(tmp_path / "t.xlsx"), "").changed(synonyms={"3": ["=x", "y"]})
    changed.write(tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert list(book.active.values) == [
        ("id", "term", "parent", "n", "synonyms"),
        (1, "fruit", None, "=1+1", None),
        (2, "seed", None, None, None),
        (3, "fig", 1, None, "=x|y"),
        (4, "kiwi", 1, None, None),
    ]
    assert book.active["E4"].data_type == "s" and book["Notes"]["A1"].value == "keep"


@pytest.mark.parametrize("suffix", [".ttl", ".obo", ".tsv", ".graphml", ".txt"])
def test_a_removed_concept_is_gone_and_its_id_is_not_reused(tmp_path, suffix):
    file = tmp_path / f"t{suffix}"
    Taxonomy([Concept("a", id="X:08"), Concept("b", id="X:09")], [("a", "b")]).write(file)
    changed = read_taxonomy(file).changed(remove=["X:09"])
    assert changed.ids_for(["c", "d"], "X:") == ["X:10", "X:11"]
    changed.write(file)
    assert list(read_taxonomy(file).graph) == ["X:08"]
    assert ("X:09" in file.read_text().replace("%3A", ":")) == (suffix in (".ttl", ".obo"))


def test_a_layout_that_cannot_hold_a_change_gives_way_with_a_warning(save, caplog):
    file = save("t.txt", "fruit>fig\ntree>oak\n")
    taxonomy = read_taxonomy(file)
    (new,) = taxonomy.ids_for(["fig"])
    taxonomy.changed(add={new: "fig"}, link=[("tree", new)]).write(file)
    assert set(read_taxonomy(file).graph.edges) == {
        ("fruit", "fig"),
        ("tree", "oak"),
        ("tree", new),
    }
    assert "cannot hold these changes" in caplog.text


@pytest.mark.parametrize(
    ("before", "label", "after"),
    [
        ("utf-16", "köln", "utf-16"),
        ("cp1252", "köln", "cp1252"),
        ("cp1252", "京都", "utf-8-sig"),
        ("utf-8", "京都", "utf-8"),
    ],
)
def test_a_table_keeps_its_encoding_where_that_holds_the_new_text(save, before, label, after):
    text = "term,parent\ncafé,\n"
    taxonomy = read_taxonomy(save("t.csv", text, before))
    changed = taxonomy.changed(add={label: label}, link=[("café", label)])
    assert changed.to_bytes(".csv") == f"{text}{label},café\n".encode(after)


def test_a_change_to_the_graph_is_written(save):
    taxonomy = read_taxonomy(save("t.txt", "a>b\n"))
    taxonomy.graph.add_edge("a", "c")
    assert taxonomy.to_bytes(".txt") == b"a>b\na>c\n"


def test_a_bad_change_is_refused(tmp_path):
    taxonomy = Taxonomy(["a", "b"], [("a", "b")])
    for change, message in [
        ({"link": [("b", "a")]}, "cycle: 'a' > 'b' > 'a'"),
        ({"link": [("a", "c")]}, "no concept with the id 'c'"),
        ({"add": {"a": "c"}}, "'a' is taken"),
    ]:
        with pytest.raises(NSCError, match=message):
            taxonomy.changed(**change)
    with pytest.raises(NSCError, match=r"suffix '\.doc'; use one of: \.tsv"):
        taxonomy.write(tmp_path / "t.doc")
    assert not list(tmp_path.iterdir())


def statements(data):
    """A blank node stands as what is said of it, which is far quicker than rdflib's comparison."""
    graph = rdflib.Graph("SimpleMemory").parse(data=data, format="xml")

    def plain(node):
        return frozenset(graph[node]) if isinstance(node, rdflib.BNode) else node

    return {tuple(map(plain, triple)) for triple in graph}


def test_the_astronomy_thesaurus_is_written_back_whole(shared_data):
    file = shared_data / "taxonomies/UAT.rdf"
    taxonomy, original = read_taxonomy(file), statements(file.read_bytes())
    assert taxonomy.to_bytes(".rdf") == file.read_bytes()
    (new,) = taxonomy.ids_for(["Moonlets"], "http://astrothesaurus.org/uat/")
    changed = taxonomy.changed(add={new: "Moonlets"}, link=[(taxonomy.find("Exoplanets"), new)])
    written = statements(changed.to_bytes(".rdf"))
    assert written > original and not any(rdflib.URIRef(new) in triple for triple in original)
    added = sorted(predicate.split("#")[1] for _, predicate, _ in written - original)
    assert added == ["broader", "narrower", "prefLabel", "type"]


@pytest.mark.parametrize("name", ["so.obo", "iab-content-3.1.tsv", "google-products.txt"])
def test_a_real_file_only_gains_lines(shared_data, name):
    file = shared_data / "taxonomies" / name
    taxonomy = read_taxonomy(file)
    changed = taxonomy.changed(add={"N:1": "moonlet"}, link=[(list(taxonomy.graph)[9], "N:1")])
    before, after = file.read_bytes().splitlines(), changed.to_bytes(file.suffix).splitlines()
    start = next(
        (at for at, pair in enumerate(zip(before, after, strict=False)) if len(set(pair)) > 1),
        len(before),
    )
    end = start + len(after) - len(before)
    assert after[:start] + after[end:] == before
    assert b"moonlet" in b"".join(after[start:end]) and end - start in (1, 5)
