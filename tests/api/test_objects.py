"""Encoder, Clouds and Scores, and the faults that their one road mends."""

import shutil
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.clouds.cloud import Cloud
from nsc.clouds.gather import SOURCES
from nsc.scoring import shortlist
from nsc.text.terms import builtin_terms

SEED = builtin_terms("seed")
OLD = [("food", "fruit"), ("food", "vegetable"), ("fruit", "banana"), ("vegetable", "onion")]


@pytest.fixture(scope="module")
def clouds():
    return nsc.Encoder(resamples=0).clouds(SEED)


def arrays(count, seed=0):
    rng = np.random.default_rng(seed)
    return {f"t{i}": rng.normal(i, 1 + i, (30, 4)) for i in range(count)}


def test_discover_is_the_three_steps(clouds):
    stepwise, whole = clouds.score().solve(), nsc.discover(SEED, resamples=0)
    assert list(stepwise.graph.edges(data=True)) == list(whole.graph.edges(data=True))
    assert_allclose(clouds["fruit"].conceptor().matrix, whole.conceptors["fruit"].matrix)


def test_a_cloud_says_what_it_is_and_how_breadth_scaled_it(clouds):
    fruit, plain = (
        clouds["fruit"],
        nsc.Encoder().clouds(SEED, heuristic="mean", contexts="frames")["fruit"],
    )
    assert (list(clouds), clouds.layer, fruit.kind, plain.breadth) == (SEED, 12, "down", 1)
    assert len(fruit.contexts) == len(fruit.states)
    assert 1 != fruit.breadth > clouds["carrot"].breadth
    assert_allclose(fruit.states, plain.states * fruit.breadth, rtol=1e-5)


def test_breadth_is_a_named_reading_that_can_stand_alone_or_be_left_out(clouds):
    alone = clouds.score(heuristic="breadth", relatedness=False)
    gap = np.log(clouds["fruit"].breadth / clouds["apple"].breadth)
    assert alone["fruit", "apple"] == pytest.approx(gap, rel=1e-5)
    scaled, plain = (clouds.score(heuristic="mean", breadth=on) for on in (True, False))
    assert_allclose(scaled.readings["breadth"], alone.values)
    assert "breadth" not in plain.readings
    assert not np.allclose(scaled.values, plain.values)


def test_an_option_of_an_earlier_step_is_refused(clouds):
    with pytest.raises(TypeError, match="layer has had its effect"):
        clouds.score(layer=3)
    with pytest.raises(TypeError, match="aperture has had its effect"):
        clouds.score().solve(aperture=3)


def test_candidates_are_any_parents_and_children(clouds):
    some = clouds.score(parents=["fruit", "vegetable"], children=["apple", "carrot", "food"])
    assert len(some.pairs) == 12
    assert some["fruit", "apple"] == pytest.approx(clouds.score()["fruit", "apple"], rel=1e-4)
    assert set(some.solve().graph.edges) == {("fruit", "apple"), ("vegetable", "carrot")}
    with pytest.raises(KeyError):
        some["apple", "carrot"]


@pytest.mark.parametrize("heuristic", ["containment", "learned", "median"])
def test_a_saved_result_is_solved_again_with_no_model_and_no_cache(
    clouds, heuristic, tmp_path, monkeypatch
):
    scores = clouds.score(heuristic=heuristic)
    first = scores.solve()
    first.save(tmp_path / "out")
    constraints = nsc.Constraints(forbid=[(next(first.graph.predecessors("carrot")), "carrot")])
    expected = scores.solve(constraints)
    monkeypatch.setenv("NSC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("nsc.clouds.gather.gather_layers", None)
    loaded = nsc.load(tmp_path / "out")
    assert set(loaded.solve().graph.edges) == set(first.graph.edges)
    again = loaded.solve(constraints)
    assert list(again.graph.edges(data=True)) == list(expected.graph.edges(data=True))
    assert again.graph.in_degree("carrot") == 1
    assert not again.graph.has_edge(*constraints.forbid[0])
    assert nsc.Scores.of(loaded).readings.keys() == scores.readings.keys()
    assert not (tmp_path / "cache").exists()


def test_a_required_arc_off_the_shortlist_is_drawn_without_a_score(clouds, monkeypatch, tmp_path):
    monkeypatch.setattr(shortlist, "ALL_PAIRS_UP_TO", 3)
    monkeypatch.setattr(shortlist, "CANDIDATES", 1)
    scores = clouds.score()
    arc = next((p, c) for p in SEED for c in SEED if p != c and (p, c) not in scores.pairs)
    constraints = nsc.Constraints(require=[arc])
    assert "score" in scores.solve(constraints).graph.edges[arc]
    scores.solve().solve(constraints).save(tmp_path)
    assert "score" not in nsc.load(tmp_path).graph.edges[arc]


def test_one_new_term_is_placed_in_a_taxonomy_file(tmp_path):
    file = tmp_path / "old.tsv"
    file.write_text("parent\tchild\n" + "".join(f"{p}\t{c}\n" for p, c in OLD))
    result = nsc.discover(["carrot"], constraints=nsc.Constraints(taxonomy=str(file)), resamples=0)
    assert set(result.graph.edges) == {*OLD, ("vegetable", "carrot")}


def test_only_new_arcs_are_judged():
    gold = nsc.Gold((*OLD, ("vegetable", "carrot"), ("vegetable", "apple")), complete=True)
    constraints = nsc.Constraints(taxonomy=OLD)
    result = nsc.discover(["carrot", "apple"], gold=gold, constraints=constraints, resamples=0)
    assert set(result.graph.edges) == {*OLD, ("vegetable", "carrot"), ("fruit", "apple")}
    assert result.metrics["edge_f1"] == 0.5


@pytest.mark.parametrize(
    ("options", "ignored"),
    [
        ({"correlation": "centered"}, "correlation"),
        ({"heuristic": "learned", "aperture": 3}, "aperture"),
        ({"heuristic": nsc.Heuristic("mean", evidence="head")}, "heuristic.evidence"),
        ({"heuristic": "mean", "correlation": "centered"}, None),
    ],
)
def test_a_key_that_the_heuristic_ignores_is_named(clouds, options, ignored, caplog):
    notes = clouds.score(**options).solve().notes
    assert [f"ignores {ignored}," in note for note in notes] == [True] * bool(ignored)
    assert ("ignores" in caplog.text) == bool(ignored)


@pytest.mark.parametrize("heuristic", ["k_ba", "cosine"])
def test_a_term_that_the_corpus_lacks_changes_no_other_pair(heuristic, tiny_model, tmp_path):
    lines = (f"the {term} was {'very ' * n}old" for term in ("ox", "cow") for n in range(8))
    (tmp_path / "corpus.txt").write_text(".\n\n".join(lines))
    (tmp_path / "nouns.txt").write_text("a\nb\nc\nd\n")
    contexts = nsc.Contexts("corpus", min=3, reference=tmp_path / "nouns.txt")
    options = {"corpus": tmp_path / "corpus.txt", "contexts": contexts, "heuristic": heuristic}
    options |= {"model": tiny_model, "cache_dir": tmp_path / "cache"}
    alone = nsc.score_pairs([("ox", "cow")], **options)
    assert nsc.score_pairs([("ox", "cow"), ("ox", "yak")], **options)[0] == pytest.approx(alone[0])


def test_under_a_kernel_one_more_pair_changes_no_other():
    options = {"states": arrays(4), "kernel": nsc.Kernel("rbf", features=64)}
    alone = nsc.score_pairs([("t1", "t0")], **options)
    together = nsc.score_pairs([("t3", "t2"), ("t1", "t0")], **options)
    assert together[1] == pytest.approx(alone[0], rel=1e-5)
    assert alone[0] != 0


@dataclass
class Spread:
    power: float = 1.0

    def score(self, clouds, pairs, options):
        spreads = np.array([clouds[term].states.std() for term in clouds]) ** self.power
        return spreads[pairs.parents] - spreads[pairs.children]


def test_a_heuristic_may_read_whole_clouds():
    result = nsc.discover(arrays(2), heuristic=Spread(2), relatedness=False)
    assert list(result.graph.edges) == [("t1", "t0")]


def test_a_source_is_one_function_and_its_registration(tiny_model, monkeypatch):
    def add(by_layer, options):
        sampled = tuple(Cloud(states) for states in arrays(2).values())
        return {layer: replace(clouds, sampled=sampled) for layer, clouds in by_layer.items()}

    monkeypatch.setitem(SOURCES, "noise", SimpleNamespace(add=add))
    result = nsc.discover(["a", "b"], model=tiny_model, contexts="noise", relatedness=False)
    assert list(result.graph.edges) == [("b", "a")]
    assert [row.source for row in result.coverage] == ["noise", "noise"]


def test_a_saved_config_repeats_a_heuristic_or_says_that_it_cannot():
    def config(heuristic):
        return nsc.discover(SEED[:2], heuristic=heuristic, resamples=0).config

    named = config(partial(gap, power=2))
    assert named["heuristic"]["_target_"].endswith(".gap")
    assert (named["heuristic"]["power"], named.get("unrepeatable")) == (2, None)
    assert "heuristic" in config(lambda a, b: a.quota)["unrepeatable"]
    assert "memory" in nsc.discover(arrays(2), resamples=0).config["unrepeatable"]


def gap(parent, child, power):
    return parent.quota**power - child.quota**power


def test_saving_never_replaces_the_users_files(tmp_path):
    result = nsc.discover(arrays(2), resamples=0)
    (tmp_path / "parents.tsv").write_text("mine")
    result.save(tmp_path)
    result.save(tmp_path)
    assert (tmp_path / "parents.tsv").read_text() == "mine"
    (tmp_path / "other").mkdir()
    shutil.copy(tmp_path / "parents.tsv", tmp_path / "other" / "metrics.json")
    with pytest.raises(nsc.NSCError, match=r"metrics\.json"):
        result.save(tmp_path / "other")
