"""The measures of a comparison, and its page in Chromium."""

import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from nsc.pages.report.comparison import agree, align
from nsc.pages.report.comparison_page import Comparison, render_comparison
from nsc.taxonomy.gold import Gold
from tests.pages.report.planted import page_data, planted

TERMS = ["food", "fruit", "apple", "pear", "<i>nut"]
BEFORE = [("food", "fruit"), ("fruit", "apple"), ("food", "pear"), ("food", "<i>nut")]
AFTER = [("fruit", "food"), ("fruit", "apple"), ("fruit", "pear")]


def between(first, second):
    return agree(*align([first, second])[1])


def rescored(result, order):
    return replace(result, pairs=replace(result.pairs, order=order))


def at(model, layer, f1, terms=TERMS, arcs=BEFORE):
    return planted(
        terms,
        arcs,
        gold=Gold((("fruit", "pear"),)),
        metrics={"edge_f1": f1},
        provenance={"model": model, "layer": str(layer), "model_revision": model * 9},
        config={"output_dir": f"out/{model}{layer}", "aperture": 1 if layer else 1.0},
    )


def test_agreement_equals_a_count_on_the_shared_terms_whatever_their_order_or_case():
    first = planted(TERMS, BEFORE)
    second = planted(["pear", "plum", "Apple", "fruit", "food"], [
        ("fruit", "food"), ("fruit", "Apple"), ("fruit", "pear"), ("fruit", "plum"),
    ])  # fmt: skip
    found = between(first, second)
    assert (found.shared_terms, found.kept, found.gained, found.lost) == (4, 1, 2, 2)
    assert found.arc_f1 == pytest.approx(1 / 3)

    a, b = first.scores[:4, :4], second.scores[np.ix_([4, 3, 2, 0], [4, 3, 2, 0])]
    off = ~np.eye(4, dtype=bool)
    ranks = [matrix[off].argsort().argsort() for matrix in (a, b)]
    assert found.pairs == 12
    assert found.spearman == pytest.approx(np.corrcoef(*ranks)[0, 1])
    assert found.direction == pytest.approx(((a > a.T) == (b > b.T))[off].mean())


def test_limit_cases():
    run = planted(TERMS, BEFORE)
    order = run.pairs.order
    same, opposite = between(run, rescored(run, np.exp(order))), between(run, rescored(run, -order))
    assert (same.spearman, same.direction, same.arc_f1) == pytest.approx((1, 1, 1))
    assert (opposite.spearman, opposite.direction) == pytest.approx((-1, 0))
    for other in (rescored(run, order * 0), planted(["sun", "star"], [("star", "sun")])):
        found = between(run, other)
        assert math.isnan(found.spearman) and math.isnan(found.direction)
        assert (found.gained, found.lost) == (0, 0)


def test_senses_count_as_their_term_with_their_best_score():
    split = planted(["plant#1", "plant#2", "oak"], [("plant#2", "oak"), ("plant#1", "plant#2")])
    terms, (aligned, whole) = align([split, planted(["plant", "oak"], [("plant", "oak")])])
    assert terms == ["plant", "oak"]
    assert aligned.scores(np.array([1]))[0] == split.scores[1, 2]
    assert agree(aligned, whole).arc_f1 == 1


def test_runs_are_named_by_what_differs_and_joined_by_layer():
    comparison = Comparison([at("a", 10, 0.5), at("b", 0, 0.1), at("a", 2, 0.25)], "xyz")
    assert comparison.labels == ["model=a layer=10", "model=b layer=0", "model=a layer=2"]
    assert not comparison.cautions
    layers = page_data(render_comparison(comparison))["layers"]
    assert layers["names"] == ["model=a", "model=b"]
    assert layers["panels"][0]["series"][0] == {"x": [2, 10], "y": [0.25, 0.5]}
    assert Comparison([at("a", 2, 0.5)] * 2, ["x", "y"]).labels == ["x", "y"]


def test_the_page_shows_changes_between_any_two_runs(show):
    runs = [at("a", 1, 0.2), at("a", 2, 0.8, TERMS[:4], AFTER), at("<u>b", 1, 0.4)]
    page = show(render_comparison(Comparison(runs, "xyz")))
    expect(page.locator("#cautions")).to_contain_text("4 of 5 terms are in every run")
    for kind, count in {"kept": 1, "gained": 2, "lost": 2, "apart": 1}.items():
        expect(page.locator(f".arc.{kind}")).to_have_count(count)
    gained = page.locator('[data-part="gained"] tr')
    expect(gained).to_have_text(["fruit > foodreversed", "fruit > pear✓ gold"])
    expect(page.locator("#scores .point")).to_have_count(12)
    gained.last.get_by_role("button").click()
    expect(page.locator("#changes td:nth-child(2)")).to_have_text(["no", "yes, 80%", "no"])
    page.locator('[data-node="4"]').dispatch_event("click")
    parents = page.locator("#changes td:nth-child(2)")
    expect(parents).to_have_text(["food", "not in this run", "food"])

    page.get_by_label("Measure").select_option("arc_f1")
    expect(page.locator('[data-runs="1,0"]')).to_have_text("0.33")
    page.locator('[data-runs="0,2"]').click()
    expect(page.locator(".arc")).to_have_count(4)
    expect(page.locator("#changes h3")).to_have_text(["Gained (0)", "Lost (0)"])
    page.locator("#first").select_option("1")
    expect(page.locator('[data-part="lost"] button')).to_have_text(["fruit > food", "fruit > pear"])
    page.get_by_label("overlay all runs").check()
    for kind, count in {"all": 1, "most": 3, "few": 2}.items():
        expect(page.locator(f".arc.{kind}")).to_have_count(count)
    expect(page.locator("#layers .panel").first.locator(".point")).to_have_count(3)
    expect(page.locator("i, u")).to_have_count(0)


def eight_runs():
    return [at(f"model-{n % 2}-" + "long" * 25, n // 2, n / 10) for n in range(8)]


def test_after_back_the_menus_name_the_runs_that_are_drawn(show):
    page = show(render_comparison(Comparison(eight_runs(), "abcdefgh")))
    page.locator("#second").select_option("5")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#changes h2")).to_have_text("From run 1 to run 6")
    expect(page.locator("#second")).to_have_value("5")
    page.get_by_label("overlay all runs").check()
    page.go_back()
    expect(page.locator("#changes h2")).to_have_text("From run 1 to run 6")
    expect(page.get_by_label("overlay all runs")).not_to_be_checked()


def test_a_panel_has_a_link_that_keeps_the_runs_and_escape_closes_it(show):
    runs = [at("a", 1, 0.2), at("a", 2, 0.2), at("a", 3, 0.8, arcs=AFTER)]
    page = show(render_comparison(Comparison(runs, "xyz")))
    page.locator("#second").select_option("2")
    page.get_by_role("button", name="fruit > pear").click()
    link = page.get_by_role("link", name="Link").evaluate("link => link.href")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="fruit > pear")).to_be_focused()
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#changes h2")).to_have_text("fruit > pear")
    expect(page.locator(".arc.gained.selected")).to_have_count(1)
    page.goto(f"{link.split('#')[0]}#from=9&to=x&measure=none&term=nobody")
    expect(page.locator("#changes h2")).to_have_text("From run 1 to run 2")


def test_a_list_of_terms_goes_by_its_name():
    def labels(*given):
        runs = [at("a", 1, 0.5, TERMS[: 5 - n], BEFORE[:2]) for n in range(len(given))]
        named = [replace(r, config={"terms": one}) for r, one in zip(runs, given, strict=True)]
        return Comparison(named, "xyz"[: len(given)]).labels

    assert labels({"name": "everyday"}, {"name": "food", "file": "lists/mine.csv"}, {}) == [
        "terms=everyday",
        "terms=mine.csv",
        "terms=[food,fruit,apple]",
    ]
    assert labels({"file": "a/t.txt"}, {"file": "b/t.txt"}) == ["terms=t.txt#1", "terms=t.txt#2"]


@pytest.mark.parametrize(
    ("second", "plotted"), [(("a", 2), True), (("a", 1), False), (("b", 2), False)]
)
def test_layers_are_plotted_only_if_a_model_has_several(second, plotted):
    page = render_comparison(Comparison([at("a", 1, 0.2), at(*second, 0.4)], "xy"))
    assert ('id="layers"' in page) == bool(page_data(page)["layers"]) == plotted


@pytest.mark.parametrize("width", [1280, 640])
def test_long_labels_leave_the_names_and_scores_readable(show, width):
    page = show(render_comparison(Comparison(eight_runs(), "abcdefgh")))
    page.set_viewport_size({"width": width, "height": 800})
    assert page.locator("#runs tbody th").first.bounding_box()["width"] >= 200
    page.locator(".arc").first.dispatch_event("click")
    score = page.locator("#changes td.number").first.bounding_box()
    panel = page.locator("#changes").bounding_box()
    assert score["x"] + score["width"] <= panel["x"] + panel["width"] <= width


def test_exports_name_their_runs_and_measure_and_eight_runs_get_numbers_and_a_scale(show):
    comparison = Comparison(eight_runs(), "abcdefgh")
    page = show(render_comparison(comparison))
    expect(page.locator("#agreement .cell text")).to_have_count(56)
    expect(page.locator("#agreement .scale text")).to_have_text(["−1", "0", "1"])
    titles = {
        "graph": "from run 1 to run 2",
        "agreement": "rank correlation",
        "scores": "Rank correlation 1.00",
        "layers": "Metrics by layer",
    }
    for name, title in titles.items():
        with page.expect_download() as saved:
            page.locator(f"#{name}").get_by_role("button", name="SVG").click()
        text = "".join(ElementTree.parse(saved.value.path()).getroot().itertext())
        assert title in text and f"Run 2: {comparison.labels[1]}" in text


def test_runs_with_no_term_in_common_still_get_a_page(show):
    runs = [planted(TERMS, BEFORE), planted(["sun", "star"], [])]
    page = show(render_comparison(Comparison(runs, "xy")))
    expect(page.locator("#scores .hint")).to_have_text("These two runs scored no pair in common.")
    expect(page.locator(".arc.apart")).to_have_count(4)
