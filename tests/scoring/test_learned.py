from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.predict import measure
from nsc.evaluation.rules import ends_in_or_root
from nsc.graph import list_rounds
from nsc.graph.chances import Contest
from nsc.options.run import Options
from nsc.scoring.learned.fitted import load_fitted
from nsc.taxonomy.gold import builtin_gold
from nsc.text.genus import genus
from nsc.text.terms import builtin_terms

SEED = builtin_terms("seed")
# No model knows these names, so only their definitions can place them.
DEFINED = {
    "fruit": nsc.Concept("quorbel", definition="A tropical fruit with a thick, waxy rind."),
    "vegetable": nsc.Concept("zindry", definition="A zindry is a bitter vegetable grown in bogs."),
    "juice": nsc.Concept("plovak", definition="juice pressed from unripe apples"),
}


@pytest.fixture(scope="module")
def scores():
    return nsc.Encoder().clouds([*SEED, *DEFINED.values()]).score(heuristic="learned")


def test_the_seed_list_keeps_its_arcs_and_its_stranger_apart():
    gold = builtin_gold("seed")
    result = nsc.discover(SEED, gold=gold, heuristic="learned", resamples=1)
    assert len(result.graph.edges & set(gold.arcs)) >= 8
    assert result.graph.degree("galaxy") == 0
    assert all(0 < sure < 1 for *_, sure in result.graph.edges(data="probability"))
    assert "MiniLM" in result.provenance["sentence_model"]


def test_leaves_are_no_parents_of_each_other():
    leaves = ["apple", "banana", "carrot", "onion", "potato", "orange juice", "galaxy"]
    assert not nsc.discover(leaves, heuristic="learned", resamples=0).graph.edges


def test_definitions_place_unknown_names_where_few_terms_have_one(scores):
    result = scores.solve(resamples=0)
    table, rows = result.pairs, {term: row for row, term in enumerate(result.terms)}
    assert_allclose(sum(table.odds_parts.values()), table.log_odds, atol=1e-4)
    for parent, concept in DEFINED.items():
        assert list(result.graph.pred[concept.label]) == [parent]
        assert table.odds_parts["definition"][table.find(rows[parent], rows[concept.label])] > 1
    undefined = (table.parents < len(SEED)) & (table.children < len(SEED))
    assert_allclose(table.odds_parts["definition"][undefined].std(), 0, atol=0.5)


def test_a_topic_goes_under_its_field_though_it_is_no_kind_of_it():
    arcs = {("astronomy", "telescopes"), ("astronomy", "star catalogs")}
    arcs |= {("dentistry", "tooth decay"), ("dentistry", "root canals")}
    terms = sorted({term for arc in arcs for term in arc})
    result = nsc.discover(terms, heuristic="learned", resamples=0)
    assert set(result.graph.edges) == arcs
    ends = np.array([[terms.index(term) for term in arc] for arc in arcs]).T
    topic, find = result.pairs.odds_parts["topic"], result.pairs.find
    assert topic[find(*ends)].mean() > topic[find(*ends[::-1])].mean()


def test_a_pairs_score_does_not_depend_on_the_list(scores):
    few = ["fruit", "apple", DEFINED["fruit"]]
    rows = [SEED.index("fruit"), SEED.index("apple"), len(SEED)]
    for count in (2, 3):
        alone = nsc.Encoder().clouds(few[:count]).score(heuristic="learned").matrix
        assert_allclose(alone, scores.matrix[np.ix_(rows[:count], rows[:count])], atol=1e-4)


def test_long_and_short_lists_get_the_same_rounds(monkeypatch):
    rng, size = np.random.default_rng(0), 14
    parents, children = np.nonzero(~np.eye(size, dtype=bool))
    contest = Contest(parents, children, size, np.lexsort((parents, children)))
    logits = rng.normal(-3, 3, (len(parents), 3))
    clues = rng.random((len(parents), len(list_rounds.CLUES)))
    rounds = load_fitted(None).rounds[2:]
    dense = list_rounds.revised(rounds, logits, clues, contest)
    monkeypatch.setattr("nsc.graph.chances._DENSE_TERMS", 0)
    assert_allclose(list_rounds.revised(rounds, logits, clues, contest), dense, atol=1e-3)


def test_a_child_whose_likely_parents_are_ruled_out_is_weighed_among_the_rest():
    size = list_rounds.CANDIDATES + 3
    parents, children = np.nonzero(~np.eye(size, dtype=bool))
    contest = Contest(parents, children, size, np.lexsort((parents, children)))
    logits = np.tile(-parents[:, None], 3).astype(float)
    last = (parents == size - 1) & (children == 0)
    assert not last[list_rounds.candidates(logits, contest)].any()
    narrowed = replace(contest, open=last | (children > 0))
    assert last[list_rounds.candidates(logits, narrowed)].any()


@pytest.mark.parametrize(
    ("label", "definition", "expected"),
    [
        ("pug", "any of a breed of small dog with a flat face", "small dog"),
        ("quasars", "A quasar is an active nucleus that outshines its host.", "active nucleus"),
        ("ace", "(cards) a playing card marked with one spot", "playing card"),
        ("oak table", "an oak table top that is planed", "oak table top"),
        ("x", None, ""),
    ],
)
def test_the_genus_of_a_definition(label, definition, expected):
    assert genus(nsc.Concept(label, definition=definition)) == expected


def test_accuracy_on_a_few_lists_that_it_was_not_fitted_to():
    path = Path(__file__).parents[2] / "experiments" / "data" / "common_test.tsv"
    benchmark = read_benchmark("trees", path, limit=3)
    options = Options(heuristic=nsc.Heuristic("learned"), solver="tree")
    found = measure(benchmark, gather(benchmark.terms, options), options)
    rule = ends_in_or_root(benchmark).metrics(np.ones(3))
    assert found["edge_f1"] > max(0.6, rule["edge_f1"])
