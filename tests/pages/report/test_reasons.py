"""An arc's panel gives the true reason, and figures that a reader can work out again."""

import re
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect

import nsc
from nsc.pages.report.page import render_report
from nsc.placing.extension import as_result
from nsc.scoring.placing_reranker import PlacingReranker
from tests.pages.report.planted import planted, spectral

TERMS = ["animal", "fish", "shark", "trout", "food"]
ARCS = [("fish", "shark"), ("fish", "trout")]


def verdict(page, parent, child):
    page.goto(f"{page.url.split('#')[0]}#{urlencode({'parent': parent, 'child': child})}")
    expect(page.locator("#evidence h2")).to_have_text(f"{parent} > {child}")
    return page.locator(".verdict").inner_text()


def figures(page):
    """The evidence's rows, by their first line."""
    rows = page.locator('[data-part="parts"] > table tbody tr').evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.firstChild.textContent))"
    )
    return {name: cells for name, *cells in rows}


def number(text):
    return float(text.replace("−", "-"))


def by_pair(result, values, rest):
    pairs = zip(result.pairs.parents, result.pairs.children, strict=True)
    return np.array([values.get(f"{TERMS[p]}>{TERMS[c]}", rest) for p, c in pairs])


def with_odds(odds, **fields):
    result = planted(TERMS, ARCS)
    values = by_pair(result, {"fish>shark": 4, "fish>trout": 4, **odds}, -9.0)
    parts = {"log_odds": values, "odds_parts": {"containment": values}}
    return replace(result, pairs=replace(result.pairs, **parts, **fields))


def test_children_are_the_reason_only_where_they_raised_the_bar(show):
    page = show(render_report(with_odds({"animal>fish": -1})))
    assert "(probability 27%): it is not sure enough to place the children" in verdict(
        page, "animal", "fish"
    )
    assert "does not beat having no parent" in verdict(page, "food", "fish")
    assert not re.search(r"log-odds|\bgain", page.locator("#evidence").inner_text(), re.IGNORECASE)

    reranker = PlacingReranker(contrasts=np.zeros((0, 1)), totals=np.zeros(0))
    unrelated = np.full(20, 0.1)
    page = show(
        render_report(with_odds({"animal>fish": -1}, reranker=reranker, relatedness=unrelated))
    )
    assert "does not beat having no parent" in verdict(page, "animal", "fish")


def test_a_gain_has_its_parts_and_a_reversed_score_is_named_before_any_rival(show):
    result = spectral(planted(TERMS, ARCS))
    ahead = {"fish>shark": 0.2, "food>shark": 0.3, "fish>trout": 0.2, "shark>animal": 0.1}
    order = by_pair(result, ahead, 0.0)
    related = by_pair(result, {"fish>shark": 0.99, "shark>fish": 0.99}, 0.6)
    pairs = replace(result.pairs, order=order - order[result.pairs.reverse], relatedness=related)
    page = show(render_report(replace(result, pairs=pairs)))
    assert re.search(
        r"it beat “food” \(gain .*\), on relatedness\.", verdict(page, "fish", "shark")
    )
    rows = figures(page)
    for value, factor, score in zip(
        rows["Heuristic's value"], rows["Relatedness"], rows["Score"], strict=True
    ):
        assert number(value) * number(factor) == pytest.approx(number(score), abs=1e-3)
    assert rows["Heuristic's value"] == ["0.2", "0.3"]
    assert "scores no higher than its reverse" in verdict(page, "animal", "shark")
    assert "it lost to “fish”" in verdict(page, "food", "shark")


def test_a_chat_baseline_credits_the_votes_and_no_cloud(show):
    result = with_odds({}, heuristic="chat")
    result.pairs = replace(result.pairs, odds_parts={})
    result.provenance = {"clouds": "frames", "chat_model": "llama"}
    page = show(render_report(result))
    assert "chiefly on the chat model's votes" in verdict(page, "fish", "shark")
    expect(page.locator(".masthead")).to_contain_text("llama")
    expect(page.locator("#read")).not_to_contain_text("frames")


def test_an_objective_that_allows_cycles_never_blames_one(show):
    result = spectral(planted(TERMS, [("fish", "shark"), ("shark", "trout"), ("food", "fish")]))
    result.pairs = replace(result.pairs, order=by_pair(result, {"trout>fish": 2}, 0.1))
    assert "would close a cycle" in verdict(show(render_report(result)), "trout", "fish")
    result.config = {"objective": {"name": "published"}}
    assert "passed over by the search" in verdict(show(render_report(result)), "trout", "fish")


@pytest.mark.parametrize("heuristic", ["median", "sign_ratio"])
def test_the_marked_bars_of_a_spectrum_give_the_value(show, heuristic):
    rng = np.random.default_rng(0)
    states = {"wide": rng.normal(size=(8, 48)), "narrow": 0.7 * rng.normal(size=(8, 48))}
    result = nsc.discover(states, heuristic=heuristic, gold=["wide>narrow"], resamples=0)
    page = show(render_report(result))
    verdict(page, "wide", "narrow")
    spectrum = page.locator('[data-part="spectrum"]')
    counted = spectrum.locator(".counted").evaluate_all("bars => bars.map(bar => bar.__data__)")
    assert 0 < len(counted) < spectrum.locator(".eigenvalue").count()
    value = np.median(counted) if heuristic == "median" else np.mean(np.sign(counted))
    assert number(figures(page)["Heuristic's value"][0]) == pytest.approx(value, rel=6e-3)
    expect(spectrum).to_contain_text(f"Only the {len(counted)} longest bars count")
    expect(spectrum).to_contain_text(f" {value:.3g}.")


def test_an_extension_leads_with_its_new_terms(show):
    arcs = [("animal", "dog"), ("animal", "cat"), ("fruit", "apple"), ("fruit", "pear")]
    known = nsc.Taxonomy(["animal", "dog", "cat", "fruit", "apple", "pear", "law"], arcs)
    placed = nsc.place(["cherry", "zzkx blorf"], known)
    page = show(render_report(as_result(placed, {"taxonomy": "known.tsv"})))
    expect(page.locator(".tile b")).to_have_text(["2", "1", "7"])
    assert set(page.locator(".node.new").all_text_contents()) == {"cherry", "zzkx blorf"}
    expect(page.locator('[data-part="unplaced"] button')).to_have_text(["zzkx blorf"])
    expect(page.locator("#matrix, #metrics, #curve, #coverage")).to_have_count(0)
    shown = f"(probability {min(placed['cherry'][0].probability, 0.99):.0%})"
    assert shown in verdict(page, "fruit", "cherry").replace(">", "")
