"""The numbers that the report carries."""

from dataclasses import replace

import numpy as np
import pytest

import nsc
from nsc.clouds.cloud import Cloud
from nsc.pages.report import cloud_details
from nsc.pages.report.arcs import arc_kinds, candidate_parents
from nsc.pages.report.page import render_report
from nsc.result import Coverage
from nsc.taxonomy.gold import Gold
from tests.pages.report.planted import page_data, planted, planted_tree

TERMS = ["food", "fruit", "apple", "pear", "galaxy"]
ARCS = [("food", "fruit"), ("fruit", "apple"), ("food", "pear")]


def test_the_spectrum_is_that_of_the_dense_difference():
    result = planted(TERMS, ARCS, states=6)
    arc = page_data(render_report(result))["arcs"][0]
    difference = result.conceptors["food"].matrix - result.conceptors["fruit"].matrix
    dense = np.linalg.eigvalsh(difference)[::-1]
    assert arc["spectrum"]["values"] == pytest.approx(dense[np.abs(dense) > 1e-6], rel=6e-3)
    assert arc["spectrum"]["value"] is None


@pytest.mark.parametrize("heuristic", ["mean", "median", "sign_ratio", "k_ba", "k_e"])
def test_the_drawn_spectrum_gives_the_arcs_own_value_at_unequal_sizes(heuristic):
    rng = np.random.default_rng(0)
    basis = rng.normal(size=(30, 48))
    states = {
        "wide": rng.normal(size=(90, 30)) @ basis,
        "narrow": rng.normal(size=(21, 8)) @ basis[:8],
    }
    result = nsc.discover(states, heuristic=heuristic, gold=["wide>narrow"], resamples=0)
    arc = page_data(render_report(result))["arcs"][0]
    assert arc["order"] != 0
    assert arc["spectrum"]["value"] == pytest.approx(arc["order"], rel=1e-3)


def test_candidates_and_the_matrix_equal_the_dense_scores():
    result = planted_tree(30)
    scores = result.scores.copy()
    np.fill_diagonal(scores, -np.inf)
    for child, candidates in enumerate(candidate_parents(result)):
        assert [parent for parent, _ in candidates] == np.argsort(-scores[:, child])[:5].tolist()
    matrix = page_data(render_report(result))["matrix"]
    shown = np.array([-np.inf if value is None else value for value in matrix["values"]])
    assert shown == pytest.approx(scores[np.ix_(matrix["terms"], matrix["terms"])].ravel(), 6e-3)
    assert matrix["terms"][:3] == [0, 1, 5]


def test_a_sense_is_judged_as_its_term_and_a_dropped_term_is_named():
    gold = Gold((("plant", "oak"), ("plant", "rose"), ("plant", "fern")))
    result = planted(["plant#1", "plant#2", "oak", "rose"], [("plant#2", "oak")], gold=gold)
    kinds = arc_kinds(result.graph, gold)
    assert kinds == {("plant#2", "oak"): "hit", ("plant#1", "rose"): "miss"}
    assert "Relations of dropped terms (1) cannot be drawn" in render_report(result)


def test_a_frame_cloud_is_not_set_against_a_corpus_cloud():
    result = planted(TERMS, ARCS)
    result.coverage[2] = Coverage("apple", 0, 12, "frames")
    arcs = page_data(render_report(result))["arcs"]
    assert {arc["child"]: "spectrum" in arc for arc in arcs} == {1: True, 2: False, 3: True}


def test_typical_contexts_lie_nearest_the_centre_and_keep_their_mark_after_an_emoji():
    result = planted(TERMS, ARCS)
    states = np.random.default_rng(0).normal(size=(230, 16))
    states[225] = states.mean(axis=0)
    texts = tuple(f"{'so ' * 50}🍎 food {row}" for row in range(230))
    result.clouds["food"] = Cloud(states, texts, ((152, 156),) * 230)
    cloud = page_data(render_report(result))["clouds"]["0"]
    before, word, after = cloud["contexts"][cloud["senses"][0]["typical"][0]]
    assert (before[:4], before[-2:], word, after) == ("…so ", "🍎 ", "food", " 225")


def test_clouds_without_spread_still_render():
    result = planted(TERMS, ARCS, correlations=dict.fromkeys(TERMS, "pearson"))
    flat = replace(result, clouds=dict.fromkeys(TERMS, Cloud(np.ones((2, 4), np.float32))))
    assert page_data(render_report(flat))["arcs"][0]["spectrum"]["count"] == 0


def test_a_long_list_is_bounded_and_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(cloud_details, "WORK", cloud_details.WORK // 6)
    monkeypatch.setattr(cloud_details, "MOST_TERMS", 100)
    html = render_report(planted_tree(1200, states=4))
    data = page_data(html)
    assert (len(data["terms"]), len(data["arcs"])) == (1200, 1199)
    assert sorted(map(int, data["clouds"])) == list(range(100))
    for cut in ("clouds for 100 of", "spectra for 99 of", "matrix for 150 of", "for 1,000 of"):
        assert cut in html
    assert "To bound its size" not in render_report(planted(TERMS, ARCS))
