"""Member clouds, on the default model and on GPT-2."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.errors import NSCError
from nsc.pages.report.page import render_report
from nsc.scoring.nesting import project_pair, spectrum_of
from nsc.storage.run_config import upgraded
from nsc.text.passage import Passage
from nsc.text.statements import stated_members

TERMS = ["fruit", "vegetable", "banana", "carrot", "orange juice", "juice", "galaxy"]


@pytest.fixture(scope="module")
def clouds():
    return nsc.Encoder().clouds(TERMS, contexts="members")


@pytest.fixture(scope="module")
def result():
    return nsc.discover(TERMS, heuristic="median", resamples=2)


def test_a_broad_term_has_members_and_a_narrow_one_hardly_any(clouds):
    fruit = clouds["fruit"].members
    assert min(fruit["mango"], fruit["pear"]) > 0.5
    assert list(fruit.values()) == sorted(fruit.values(), reverse=True)
    assert sum(clouds["carrot"].members.values()) < 1 < 10 < sum(fruit.values())
    assert not {"juice", "orange"} & clouds["orange juice"].members.keys()
    assert_allclose(np.square(clouds["fruit"].states).sum(axis=1), [1, *fruit.values()], rtol=1e-4)


def test_the_median_is_that_of_the_plain_eigenvalues_of_summed_correlations(clouds, result):
    def conceptor(term):
        states = clouds[term].states.astype(float)
        return np.eye(768) - np.linalg.inv(states.T @ states + np.eye(768))

    eigenvalues = np.linalg.eigvalsh(conceptor("fruit") - conceptor("banana"))
    expected = np.median(eigenvalues[abs(eigenvalues) > 1e-5])
    assert result.pairs.order[result.pairs.find(0, 2)] == pytest.approx(expected, rel=1e-4)
    assert expected > 0


def test_a_pairs_score_depends_on_no_other_term(result):
    alone = nsc.score_pairs([("fruit", "banana")], heuristic="median")
    assert_allclose(alone, result.scores[0, 2], rtol=1e-3)


def test_the_graph_nests_and_says_what_it_read(result, tmp_path):
    assert {("fruit", "banana"), ("vegetable", "carrot")} <= set(result.graph.edges)
    assert not result.graph.degree("galaxy")
    facts = result.provenance
    assert (facts["heuristic"], facts["shares"]) == ("median", "members 100%")
    assert facts["clouds"].startswith("members, ")
    result.save(tmp_path / "run")
    assert nsc.load(tmp_path / "run").clouds["fruit"].members == result.clouds["fruit"].members
    assert facts["position"] in render_report(result)


@pytest.mark.parametrize("heuristic", ["mean", "median", "sign_ratio", "k_ba", "k_e"])
def test_the_figures_spectrum_gives_the_score(clouds, heuristic):
    scores = clouds.score(heuristic=heuristic, relatedness=False)
    both = clouds["vegetable"].conceptor(), clouds["carrot"].conceptor()
    spectrum = spectrum_of(*both, heuristic, plain=True)
    assert spectrum.value == pytest.approx(scores["vegetable", "carrot"])
    assert spectrum.middle.any() == (heuristic == "median")


def test_a_childs_ellipse_lies_in_its_parents_and_not_in_a_strangers(clouds, result):
    def overhang(parent):
        pair = clouds[parent], clouds["carrot"]
        shapes = []
        for one in project_pair((parent, "carrot"), pair, [cloud.conceptor() for cloud in pair]):
            turn = np.radians(one.angle)
            axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
            shapes.append(axes * one.radii**2 @ axes.T)
        return np.linalg.eigvalsh(shapes[1] - shapes[0]).max()

    assert overhang("vegetable") < 0.02 < 0.2 < overhang("galaxy")
    figure = result.plot("nesting", terms=["vegetable", "carrot", "galaxy"])
    assert "potato" in {text.get_text() for text in figure.axes[0].texts}


def test_the_tops_of_two_domains_stay_apart():
    terms = ["animal", "emotion", "metal", "beverage", "anger", "copper", "beer"]
    graph = nsc.discover(terms, heuristic="median", resamples=0).graph
    assert set(graph.edges) == {("emotion", "anger"), ("metal", "copper"), ("beverage", "beer")}


@pytest.mark.parametrize(("correlation", "noise"), [("pearson", True), ("uncentered", False)])
def test_scores_of_saturated_conceptors_are_called_noise(caplog, correlation, noise):
    keys = {"aperture": 20, "correlation": correlation, "breadth": True, "layer": -1}
    nsc.discover(TERMS, heuristic="mean", resamples=0, **keys)
    assert ("the arcs are noise" in caplog.text) == noise


def test_layer_0_is_refused():
    with pytest.raises(NSCError, match="layer=0 no state has seen its context"):
        nsc.discover(["carrot", "banana"], heuristic="median", layer=0)


def test_a_corpus_states_members_whatever_else_is_listed(tmp_path):
    corpus = tmp_path / "fruit.txt"
    corpus.write_text("We sell fruits such as durians and star apples. Fruits rot near crates.")
    result = nsc.discover(["fruit", "carrot"], contexts="members", corpus=corpus, resamples=0)
    members = result.clouds["fruit"].members
    assert min(members["durian"], members["star apple"]) >= 0.5
    assert "crate" not in members
    assert "corpus" in result.provenance["shares"]


@pytest.mark.parametrize(
    ("text", "members"),
    [
        ("Fruits, including the fig, dates and pears, are dried.", {"fig", "date", "pear"}),
        ("He grew figs, dates and other fruits.", {"fig", "date"}),
        ("Pests of fruits such as weevils are many.", set()),
        ("Grapefruits such as the ruby are red.", set()),
    ],
)
def test_stated_members(text, members):
    assert set(stated_members("fruit", [Passage(text, ((0, 1),))])) == members


def test_a_left_to_right_model_names_members():
    clouds = nsc.Encoder("openai-community/gpt2").clouds(["fruit", "apple"], contexts="members")
    assert clouds["fruit"].members["mango"] > 0.5 > clouds["apple"].members.get("mango", 0)


def test_a_model_without_words_reads_frames_and_breadth_is_named(tiny_model):
    options = {"model": str(tiny_model), "heuristic": "median", "resamples": 0}
    plain, broad = (nsc.discover(TERMS, **options, breadth=on) for on in (False, True))
    assert (plain.name, broad.name) == ("median", "median with breadth")
    assert (plain.provenance["shares"], broad.provenance["heuristic"]) == (
        "frames 100%",
        broad.name,
    )
    with pytest.raises(NSCError, match="no whole words"):
        nsc.discover(TERMS, **options, contexts="members")
    with pytest.raises(NSCError, match="clouds are the same"):
        nsc.discover(TERMS, **options, layer=0)


def test_a_config_from_before_members_still_reads_frames():
    old = {"contexts": {"name": "auto"}, "corpus": {}, "relatedness": True, "tracking": {}}
    assert upgraded(old)["breadth"]
    assert upgraded(old | {"breadth": False})["contexts"] == {"name": "frames"}
    today = old | {"breadth": False, "sheet": None}
    assert upgraded(today) == today
