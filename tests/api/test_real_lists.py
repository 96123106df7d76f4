"""Lists as people bring them: flat ones, and ones with names that only their corpus explains."""

import networkx as nx
import pytest

import nsc
from nsc.text.terms import builtin_terms

LEAVES = ["apple", "banana", "pear", "owl", "sparrow", "eagle", "hammer", "chisel", "spade"]
LEAVES += ["violin", "flute", "piano", "salmon", "trout", "shark", "rose", "lily", "daisy"]
SENTENCES = {
    "blorvik": [
        "the {} flew to its nest",
        "a {} sang in the tree",
        "the {} laid three eggs",
        "the {} spread its wings",
    ],
    "snudeg": [
        "she ate a ripe {}",
        "he peeled the sweet {}",
        "the {} grows in our orchard",
        "a juicy {} fell from the tree",
    ],
}


@pytest.fixture(scope="module")
def leaves():
    return nsc.Encoder(resamples=0).clouds(LEAVES)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    lines = [f"{line.format(name)}." for name, lines in SENTENCES.items() for line in lines]
    file = tmp_path_factory.mktemp("corpus") / "notes.txt"
    file.write_text("\n\n".join([*lines, "They kept birds such as blorviks."]))
    return file


def test_a_flat_list_gets_next_to_no_arcs_and_is_told_how_to_go_on(leaves):
    result = leaves.score().solve()
    assert result.graph.size() <= 3
    assert "propose=true" in result.notes[-1]


def test_propose_names_the_groups_and_marks_its_inventions(leaves, tmp_path):
    leaves.score(propose=True).solve().save(tmp_path)
    result = nsc.load(tmp_path)
    graph = result.graph
    invented = {node for node, proposed in graph.nodes(data="proposed") if proposed}
    assert invented == set(graph) - set(LEAVES) >= {"fruit", "bird", "tool", "instrument"}
    assert {"owl", "sparrow", "eagle"} <= nx.descendants(graph, "bird")
    assert all(graph.out_degree(node) >= 2 for node in invented)
    assert "animal" in {*graph.nodes["bird"]["other_names"], *graph}
    assert result.config["terms"]["list"] == LEAVES
    assert "bird\t3\t" in (tmp_path / "proposals.tsv").read_text()
    assert "\tparent\n" in (tmp_path / "graph.tsv").read_text()


def test_propose_is_refused_where_it_cannot_work():
    with pytest.raises(nsc.NSCError, match="propose=true"):
        nsc.discover(LEAVES, propose=True, heuristic="median")


def test_made_up_names_are_placed_by_their_sentences(corpus):
    terms = ["bird", "fruit", "tool", *SENTENCES]
    scores = (
        nsc.Encoder(resamples=2).clouds(terms, corpus=corpus, contexts=nsc.Contexts(min=4)).score()
    )
    result = scores.solve()
    assert list(result.graph.in_edges(SENTENCES)) == [("bird", "blorvik"), ("fruit", "snudeg")]
    assert scores["bird", "blorvik"] > 5 * max(scores["blorvik", "bird"], scores["tool", "blorvik"])
    assert scores.readings["known"][scores.pairs.index(("bird", "blorvik"))] < 0.5
    assert result.quotes == {"blorvik": {"bird": ["They kept birds such as blorviks."]}}
    assert sum(result.choice.parts.values()) == pytest.approx(result.choice.odds, abs=1e-4)


def test_learned_reads_the_sentences_and_what_they_state(corpus):
    options = {"corpus": corpus, "contexts": nsc.Contexts(min=4), "resamples": 0}
    result = nsc.discover(["bird", "fruit", "tool", *SENTENCES], heuristic="learned", **options)
    assert list(result.graph.in_edges(SENTENCES)) == [("bird", "blorvik"), ("fruit", "snudeg")]
    assert result.choice.parts["statements"].nonzero()[0].tolist() == [result.pairs.find(0, 3)]
    assert sum(result.choice.parts.values()) == pytest.approx(result.choice.odds, abs=1e-3)


def test_masked_clouds_do_not_depend_on_the_name(corpus, tmp_path):
    (tmp_path / "other.txt").write_text(corpus.read_text().replace("snudeg", "pear"))
    encoder = nsc.Encoder(contexts=nsc.Contexts("masked", min=4))
    first = encoder.clouds(["snudeg", "blorvik"], corpus=corpus)["snudeg"]
    second = encoder.clouds(["pear", "blorvik"], corpus=tmp_path / "other.txt")["pear"]
    assert (first.kind, sorted(first.contexts)) == ("masked", sorted(second.contexts))
    assert first.states.mean(axis=0) == pytest.approx(second.states.mean(axis=0), abs=1e-4)


def test_probabilities_are_shown_only_where_they_were_calibrated():
    clouds = nsc.Encoder(resamples=0).clouds(builtin_terms("seed"))

    def probabilities(**options):
        return nx.get_edge_attributes(clouds.score(**options).solve().graph, "probability")

    known = probabilities()
    assert known["vegetable", "carrot"] > 0.6 > known["fruit", "juice"] > 0
    assert probabilities(heuristic="median") == probabilities(aperture=5) == {}


def test_the_slot_words_are_the_heads_own():
    words = nsc.discover(["carrot", "vegetable"], resamples=0).slot_words
    assert "vegetables" in [word for word, _ in words["carrot"]["up"][:3]]
    assert 0.3 < sum(chance for _, chance in words["carrot"]["up"]) < 1


def test_auto_is_learned_only_with_the_users_own_evidence():
    def chosen(terms, **options):
        return nsc.discover(terms, resamples=0, **options).provenance["heuristic"]

    defined = ["fruit", nsc.Concept("apple", definition="a round fruit")]
    assert chosen(defined) == "learned"
    assert chosen(["apple"], constraints=nsc.Constraints(taxonomy=["food>fruit"])) == "learned"
    assert chosen(["fruit", "apple"]) == chosen(defined, aperture=2) == "containment"
