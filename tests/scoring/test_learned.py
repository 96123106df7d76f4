from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import measure
from nsc.evaluation.rules import ends_in_or_root
from nsc.options.run import Options
from nsc.scoring.ranker import neighbourhoods
from nsc.taxonomy.gold import builtin_gold
from nsc.text.frames import load_reference
from nsc.text.terms import builtin_terms
from nsc.text.wording import genus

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
    assert_allclose(table.odds_parts["definition"][undefined], 0, atol=1e-4)


def test_a_topic_goes_under_its_field_though_it_is_no_kind_of_it():
    arcs = {("astronomy", "telescopes"), ("astronomy", "star catalogs")}
    arcs |= {("dentistry", "tooth decay"), ("dentistry", "root canals")}
    terms = sorted({term for arc in arcs for term in arc})
    result = nsc.discover(terms, heuristic="learned", resamples=0)
    assert set(result.graph.edges) == arcs


def test_a_pairs_score_does_not_depend_on_the_list(scores):
    few = ["fruit", "apple", DEFINED["fruit"]]
    rows = [SEED.index("fruit"), SEED.index("apple"), len(SEED)]
    for count in (2, 3):
        alone = nsc.Encoder().clouds(few[:count]).score(heuristic="learned").matrix
        assert_allclose(alone, scores.matrix[np.ix_(rows[:count], rows[:count])], atol=1e-4)


def test_it_works_beside_another_model_and_reads_only_its_own_frames(tmp_path):
    (tmp_path / "nouns.txt").write_text("\n".join(load_reference(None)[::4]))
    keys = {"model": "distilbert/distilbert-base-uncased", "resamples": 0}
    keys["contexts"] = nsc.Contexts(reference=tmp_path / "nouns.txt")
    result = nsc.discover(SEED, heuristic="learned", **keys)
    assert len(result.graph.edges & set(builtin_gold("seed").arcs)) >= 7
    assert len(result.clouds["fruit"].states) == 3


def test_clouds_made_for_one_heuristic_serve_the_other():
    few, every = (nsc.Encoder(heuristic=name).clouds(SEED) for name in ("learned", "containment"))
    for name in ("learned", "containment"):
        first, second = (clouds.score(heuristic=name).matrix for clouds in (few, every))
        assert_allclose(first, second, atol=1e-3)


def test_a_saved_result_is_solved_again_with_known_arcs(scores, tmp_path):
    scores.solve(resamples=0).save(tmp_path)
    known = nsc.Constraints(require=["food>carrot", "food>onion"])
    fresh, stored = scores.solve(known, resamples=0), nsc.load(tmp_path).solve(known)
    assert_allclose(stored.choice.probabilities, fresh.choice.probabilities, atol=1e-6)
    assert_allclose(sum(stored.choice.parts.values()), stored.choice.odds)


@pytest.mark.parametrize("heuristic", ["learned", "containment"])
def test_known_arcs_draw_a_sibling_along_and_not_a_stranger(heuristic):
    known = nsc.Constraints(require=["food>carrot", "food>onion"])
    result = nsc.discover(SEED, heuristic=heuristic, constraints=known, resamples=0)

    def added(parent, child):
        return result.choice.parts["known"][
            result.pairs.find(SEED.index(parent), SEED.index(child))
        ]

    assert added("food", "potato") - added("vegetable", "potato") > 0.5
    assert result.graph.degree("galaxy") == 0


def test_a_long_list_in_neighbourhoods_gets_nearly_the_whole_lists_graph(monkeypatch):
    options = {"heuristic": "learned", "solver": "tree", "resamples": 0}
    whole = nsc.discover(builtin_terms("everyday"), **options)
    for name, value in {"WHOLE_UP_TO": 10, "_TERMS": 60, "_CHILDREN": 20}.items():
        monkeypatch.setattr(neighbourhoods, name, value)
    parts = list(neighbourhoods.neighbourhoods(whole.pairs, None))
    assert sorted(t for part in parts for t in part.terms[: part.children]) == [*range(98)]
    assert max(len(part.terms) for part in parts) <= 60
    cut = nsc.discover(builtin_terms("everyday"), **options)
    assert len(cut.graph.edges & whole.graph.edges) > 0.85 * whole.graph.size()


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
    found = measure(predict(benchmark, gather(benchmark.terms, options), options))
    rule = ends_in_or_root(benchmark).metrics(np.ones(3))
    assert found["edge_f1"] > max(0.6, rule["edge_f1"])
