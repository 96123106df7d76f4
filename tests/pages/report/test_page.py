"""The numbers that the report carries."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import nsc
from nsc.clouds.cloud import Cloud
from nsc.pages.report import cloud_figures, page
from nsc.pages.report.explanation import arc_kinds
from nsc.pages.report.page import render_report
from nsc.result import Coverage
from nsc.taxonomy.gold import Gold
from tests.pages.report.planted import page_data, planted, planted_tree, spectral

TERMS = ["food", "fruit", "apple", "pear", "galaxy"]
ARCS = [("food", "fruit"), ("fruit", "apple"), ("food", "pear")]


def test_the_spectrum_is_that_of_the_dense_difference():
    result = spectral(planted(TERMS, ARCS, states=6))
    arc = page_data(render_report(result))["arcs"][0]
    difference = result.conceptors["food"].matrix - result.conceptors["fruit"].matrix
    dense = np.linalg.eigvalsh(difference)[::-1]
    assert arc["spectrum"]["values"] == pytest.approx(dense[np.abs(dense) > 1e-6], rel=6e-3)


def test_a_heuristic_that_reads_no_spectrum_shows_none():
    assert not any(
        "spectrum" in arc for arc in page_data(render_report(planted(TERMS, ARCS)))["arcs"]
    )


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


def test_pairs_come_in_the_order_that_decided_with_parts_that_add_up():
    result = planted_tree(30)
    # The odds disagree with the scores, as they do between a parent and a grandparent.
    odds = dict(result.pairs.odds_parts, closeness=np.cos(np.arange(len(result.pairs.order))) * 9)
    result.pairs = replace(result.pairs, log_odds=sum(odds.values()), odds_parts=odds)
    data = page_data(render_report(result))
    columns, parts = data["pairs"].values()
    rows = result.pairs.find(columns["parent"], columns["child"])
    assert sorted(rows) == list(range(len(rows))) and data["allPairs"]
    assert np.sum(list(parts.values()), axis=0) / 100 == pytest.approx(
        result.choice.odds[rows], abs=0.0051
    )
    assert columns["probability"] == pytest.approx(result.choice.probabilities[rows], abs=6e-4)
    same_child = np.diff(columns["child"]) == 0
    assert (np.diff(result.choice.odds[rows])[same_child] <= 0).all()
    assert (np.diff(columns["score"])[same_child] > 0).any()
    assert data["matrix"][:3] == [0, 1, 5]


def test_a_result_of_the_first_release_shows_its_gains():
    result = nsc.load(Path(__file__).parents[2] / "fixtures" / "result-v1")
    data = page_data(render_report(result))
    assert data["by"] == "gain" and "probability" not in data["pairs"]["columns"]
    columns = data["pairs"]["columns"]
    rows = result.pairs.find(columns["parent"], columns["child"])
    assert columns["gain"] == pytest.approx(result.choice.gains[rows], rel=6e-3)


def test_the_parts_of_a_score_add_up_with_their_constant():
    result = planted(TERMS, ARCS)
    result.pairs = replace(result.pairs, order=expit(result.pairs.order - 4))
    arcs = page_data(render_report(result))["arcs"]
    assert [arc["parts"]["constant"] for arc in arcs] == [-400] * 3
    assert arcs[0]["order"] == pytest.approx(expit(sum(arcs[0]["parts"].values()) / 100), 1e-3)


def test_terms_without_clouds_or_coverage_still_get_a_report():
    result = planted(TERMS, ARCS, coverage=[])
    del result.clouds["fruit"]
    assert sorted(page_data(render_report(result))["clouds"]) == ["0", "2", "3", "4"]
    html = render_report(replace(result, clouds={}))
    assert len(page_data(html)["arcs"]) == 3 and "To bound its size" not in html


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
    assert {arc["child"]: "points" in arc for arc in arcs} == {1: True, 2: False, 3: True}


def test_typical_contexts_lie_nearest_the_centre_and_keep_their_mark_after_an_emoji():
    result = planted(TERMS, ARCS)
    states = np.random.default_rng(0).normal(size=(230, 16))
    states[225] = states.mean(axis=0)
    texts = tuple(f"{'so ' * 50}🍎 food {row}" for row in range(230))
    result.clouds["food"] = Cloud(states, texts, ((152, 156),) * 230)
    cloud = page_data(render_report(result))["clouds"]["0"]
    before, word, after = cloud["contexts"][cloud["senses"][0]["typical"][0]]
    assert (before[:4], before[-2:], word, after) == ("…so ", "🍎 ", "food", " 225")


def test_a_plural_is_no_sense():
    result = planted(TERMS, ARCS, states=60)
    states = result.clouds["pear"].states + 6 * (np.arange(60) % 2)[:, None]
    texts, spans = ("a pear", "a pears") * 30, ((2, 6), (2, 7)) * 30
    result.clouds |= {"pear": Cloud(states, texts, spans), "apple": Cloud(states)}
    clouds = page_data(render_report(result))["clouds"]
    assert [len(clouds[term]["senses"]) for term in "23"] == [2, 1]


def test_clouds_without_spread_still_render():
    result = planted(TERMS, ARCS, correlations=dict.fromkeys(TERMS, "pearson"))
    flat = replace(result, clouds=dict.fromkeys(TERMS, Cloud(np.ones((2, 4), np.float32))))
    flat = spectral(flat)
    assert page_data(render_report(flat))["arcs"][0]["spectrum"]["count"] == 0


def test_a_long_list_is_bounded_and_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(cloud_figures, "WORK", cloud_figures.WORK // 6)
    monkeypatch.setattr(cloud_figures, "MOST_TERMS", 100)
    monkeypatch.setattr(page, "PAIRS", 1000)
    html = render_report(planted_tree(1200, states=4))
    data = page_data(html)
    assert (len(data["terms"]), len(data["arcs"])) == (1200, 1199)
    assert sorted(map(int, data["clouds"])) == list(range(100))
    for cut in ("clouds for 100 of", "reasons for", "matrix for 150 of", "for 1,000 of"):
        assert cut in html
    assert "To bound its size" not in render_report(planted(TERMS, ARCS))
