"""Published ontologies and random ones, against what rdflib reads in them."""

import gzip
import random
from collections import Counter
from functools import cache
from itertools import combinations

import networkx as nx
import pytest
import rdflib
from rdflib import OWL, RDF, RDFS, SKOS, BNode, Literal, URIRef

from nsc.concept import Concept
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy

pytestmark = pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")

EX = rdflib.Namespace("http://example.org/")
XL = rdflib.Namespace("http://www.w3.org/2008/05/skos-xl#")
D3FEND = rdflib.Namespace("http://d3fend.mitre.org/ontologies/d3fend.owl#")
PUBLISHED = {
    "anzsrc_seo.n3": ("turtle", SKOS.broader, SKOS.definition, (988, 983, 0)),
    "physh.rdf.gz": ("xml", SKOS.broader, SKOS.scopeNote, (3847, 3629, 47)),
    "dbpedia.ttl": ("turtle", RDFS.subClassOf, RDFS.comment, (793, 727, 282)),
    "d3fend.ttl": ("turtle", RDFS.subClassOf, D3FEND.definition, (3352, 3683, 3222)),
}
SYNTAXES = {".ttl": "turtle", ".nt": "nt", ".rdf": "xml", ".jsonld": "json-ld"}


def parsed(data, syntax):
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    return rdflib.Graph("default" if syntax == "json-ld" else "SimpleMemory").parse(
        data=data, format=syntax
    )


def statements(graph):
    """A blank node stands as what is said of it, which is far quicker than rdflib's comparison."""

    @cache
    def plain(node):
        is_blank = isinstance(node, BNode)
        return frozenset((p, plain(value)) for p, value in graph[node]) if is_blank else node

    return Counter(tuple(map(plain, triple)) for triple in graph)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_file_is_what_rdflib_reads_and_gains_only_the_new_term(shared_data, name):
    syntax, up, defines, counts = PUBLISHED[name]
    file = shared_data / "layouts" / name
    graph, taxonomy = parsed(file.read_bytes(), syntax), read_taxonomy(file)
    if up == SKOS.broader:
        nodes = set(graph.subjects(SKOS.prefLabel)) - set(graph[: RDF.type : SKOS.ConceptScheme])
    else:
        described = (node for node in graph.objects(None, up) if (node, None, None) in graph)
        nodes = {*graph[: RDF.type : OWL.Class], *graph.subjects(up), *described} - {OWL.Thing}
    nodes = {n for n in nodes if isinstance(n, URIRef) and not graph.value(n, OWL.deprecated)}
    arcs = {(str(p), str(c)) for c, p in graph[:up] if p in nodes and c in nodes}
    defined = {
        str(node)
        for node, text in graph[:defines]
        if node in nodes and text.strip() and text.language in (None, "en")
    }
    assert set(taxonomy.graph) == set(map(str, nodes))
    assert set(taxonomy.graph.edges) == arcs
    assert {id_ for id_, own in taxonomy.graph.nodes.data("definition") if own} == defined
    assert (len(nodes), len(arcs), len(defined)) == counts

    parent, (new,) = min(arcs)[0], taxonomy.ids_for(["moonlet"], str(EX))
    changed = taxonomy.changed(add={new: "moonlet"}, link=[(parent, new)])
    written = changed.to_bytes(taxonomy.suffix)
    assert written.startswith(b"\x1f\x8b") == name.endswith(".gz")
    before, after = statements(graph), statements(parsed(written, syntax))
    assert not before - after
    assert all(URIRef(new) in triple for triple in after - before)
    assert (URIRef(new), up, URIRef(parent)) in after


def random_thesaurus(chance):
    """Eight concepts, stated in one of the many manners that SKOS allows."""
    nodes, graph = [EX[f"c{n}"] for n in range(8)], rdflib.Graph()
    order = nx.DiGraph(chance.sample(list(combinations(nodes, 2)), 7))
    order.add_nodes_from(nodes)
    ways = chance.choice([(True, False), (False, True), (True, True)])
    xl, tags = chance.choice(["", "blank", "named"]), chance.choice([[None], ["en-GB", "en-US"]])
    is_transitive = chance.random() < 0.5
    for n, node in enumerate(nodes):
        graph.add((node, RDF.type, SKOS.Concept))
        graph.add((node, SKOS.inScheme, scheme := chance.choice([EX.A, EX.B])))
        for k, tag in enumerate(tags):
            graph.add((node, SKOS.prefLabel, text := Literal(f'"{n}" <é{k}> #', lang=tag)))
            if xl:
                label = BNode() if xl == "blank" else EX[f"label{n}_{k}"]
                graph.add((node, XL.prefLabel, label))
                graph.add((label, XL.literalForm, text))
        if not order.pred[node]:
            graph.add((node, SKOS.topConceptOf, scheme))
        for parent in order.pred[node]:
            both = [(node, SKOS.broader, parent), (parent, SKOS.narrower, node)]
            graph += [triple for triple, used in zip(both, ways, strict=True) if used]
        for above in nx.ancestors(order, node) if is_transitive else ():
            graph.add((node, SKOS.broaderTransitive, above))
    apart = [pair for pair in combinations(nodes, 2) if not nx.has_path(order, *pair)]
    graph += [(a, SKOS.related, b) for a, b in chance.sample(apart, 4)]
    return graph


def randomly_changed(taxonomy, chance):
    ids = sorted(taxonomy.graph)
    pairs = list(combinations([*ids, str(EX.new)], 2))
    return taxonomy.changed(
        add={str(EX.new): Concept("new } ! &", definition='a "b"\\', synonyms=["c"])},
        link=chance.sample(pairs, 5),
        unlink=chance.sample(pairs, 12),
        rename={id_: f"name {id_[-1]} {{a=b}}" for id_ in chance.sample(ids, 2)},
        synonyms={chance.choice(ids): ["other"]},
        remove=chance.sample(ids, chance.randrange(3)),
    )


def said(taxonomy):
    facts = {i: (c.label, c.definition, set(c.synonyms)) for i, c in taxonomy.concepts.items()}
    return facts, set(taxonomy.graph.edges)


@pytest.mark.parametrize("suffix", SYNTAXES)
@pytest.mark.parametrize("seed", range(12))
def test_a_changed_thesaurus_reads_back_and_keeps_skos_s_conditions(save, suffix, seed):
    chance, syntax = random.Random(seed), SYNTAXES[suffix]
    original = random_thesaurus(chance)
    note = {".rdf": "<!-- CC BY -->", ".jsonld": ""}.get(suffix, "# CC BY")
    context = {"context": {"@vocab": str(SKOS), "ex": str(EX)}} if suffix == ".jsonld" else {}
    file = save(f"t{suffix}", original.serialize(format=syntax, **context) + note)
    changed = randomly_changed(read_taxonomy(file), chance)
    assert changed.write(file) == file and note in file.read_text("utf-8")
    assert said(read_taxonomy(file)) == said(changed)

    graph = parsed(file.read_bytes(), syntax)
    above = {(URIRef(c), URIRef(p)) for p, c in nx.transitive_closure(changed.graph).edges}
    assert not any(pair in above or pair[::-1] in above for pair in graph[: SKOS.related])
    has_transitive = (None, SKOS.broaderTransitive, None) in original
    assert set(graph[: SKOS.broaderTransitive]) == (above if has_transitive else set())
    roots = {URIRef(id_) for id_, parents in changed.graph.pred.items() if not parents}
    assert set(graph.subjects(SKOS.topConceptOf)) == roots
    assert set(graph.subjects(XL.literalForm)) == {
        *graph.objects(None, XL.prefLabel),
        *graph.objects(None, XL.altLabel),
    }
    for node in map(URIRef, changed.graph):
        plain = list(graph[node : SKOS.prefLabel])
        assert len(plain) == len({text.language for text in plain})
        assert set(graph[node : XL.prefLabel / XL.literalForm]) in (set(), set(plain))


@pytest.mark.parametrize("suffix", [".obo", ".graphml", ".owl", ".n3.gz", ".json"])
@pytest.mark.parametrize("seed", range(8))
def test_random_changes_read_back(tmp_path, suffix, seed):
    chance, ids = random.Random(seed), [f"GO:{n}" for n in range(8)]
    concepts = [Concept(f"a ! {{{id_}}}", id=id_, synonyms=['"b"']) for id_ in ids]
    file = Taxonomy(concepts, chance.sample(list(combinations(ids, 2)), 9)).write(
        tmp_path / f"t{suffix}"
    )
    changed = randomly_changed(read_taxonomy(file), chance)
    assert said(read_taxonomy(changed.write(file))) == said(changed)
