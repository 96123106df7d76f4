"""Each interaction of the report, in Chromium."""

import html
import re
from dataclasses import replace
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nsc.clouds.cloud import Cloud
from nsc.pages.report.document import numbers
from nsc.pages.report.page import render_report
from nsc.result import Coverage
from nsc.taxonomy.export import to_dot, to_turtle
from nsc.taxonomy.gold import Gold
from tests.pages.report.planted import planted, planted_tree, spectral

TERMS = ["food", "fruit", "apple", "pear", "galaxy", "crème"]
ARCS = [("food", "fruit"), ("fruit", "apple"), ("food", "pear"), ("food", "crème")]
COLUMNS = (
    "temperature",
    "objective",
    "abstraction",
    "arc_density",
    "children_error",
    "parent_error",
)
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def result():
    steps = np.arange(1000)
    found = planted(
        TERMS,
        ARCS,
        states=40,
        gold=Gold((("food", "fruit"), ("fruit", "apple"), ("fruit", "pear"))),
        metrics={"edge_f1": 0.667, "objective": 0.5},
        baselines={"cosine": {"edge_f1": 0.25}, "random": {"edge_f1": 0.125}},
        curve={"step": steps} | dict.fromkeys(COLUMNS, steps / 1000),
        notes=["Galaxy fell back on frames."],
        provenance={"model": "tiny", "layer": "0"},
        quotes={"pear": {"food": ["Pears and other food."]}},
    )
    found.slot_words = {"pear": {"up": [("fruit", 0.5), ("foods", 0.25)], "down": []}}
    found.graph.nodes["pear"]["definition"] = "A sweet fruit."
    found.graph.nodes["fruit"].update(proposed=True, other_names=("produce",))
    found.clouds["apple"].states[:16] += 8
    return found


@pytest.fixture(scope="module")
def report(result):
    return render_report(result)


def node(page, index):
    return page.locator(f'[data-node="{index}"] rect')


def part(page, name):
    return page.locator(f'#evidence [data-part="{name}"]')


def saved(page, name):
    with page.expect_download() as download:
        page.get_by_title(f"Save {name}").click()
    assert download.value.suggested_filename == name
    return download.value.path()


def boxes(page):
    return page.locator(".node rect").evaluate_all(
        "rects => rects.map(rect => rect.getBoundingClientRect().toJSON())"
    )


def assert_apart(page):
    for a, b in combinations(boxes(page), 2):
        across = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert across or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_the_page_shows_the_graph_in_layers_with_its_verdicts_and_tables(show, report):
    page = show(report)
    left = [node(page, index).bounding_box()["x"] for index in range(4)]
    assert left[0] < left[1] == left[3] < left[2]
    looks = set()
    for kind, count in {"hit": 2, "extra": 1, "miss": 1, "unjudged": 1}.items():
        arcs = page.locator(f".arc.{kind}")
        expect(arcs).to_have_count(count)
        dash = arcs.first.locator(".line").get_attribute("stroke-dasharray")
        looks.add((dash, arcs.first.locator(".mark > *").count()))
    assert len(looks) == 4, "kinds must differ without their colours"
    page.get_by_label("gold, missed").uncheck()
    expect(page.locator(".arc.miss")).to_have_count(0)

    rows = ["containment0.667", "cosine (baseline)0.250", "random (baseline)0.125"]
    expect(page.locator("#metrics tbody tr")).to_have_text(rows)
    expect(page.locator(".tile").last).to_contain_text("best baseline 0.25 (cosine)")
    expect(page.locator("#curve .trace")).to_have_count(6)
    expect(page.locator("#notes")).to_have_text("Galaxy fell back on frames.")
    expect(page.locator("#coverage tbody tr")).to_have_count(6)
    expect(page.locator("#provenance")).to_contain_text("Layer0")


def test_an_arc_shows_its_evidence(show, report, result):
    page = show(report)
    page.locator(".arc.extra .mark").click()
    expect(page.locator("#evidence h2")).to_have_text("food > pear")
    rows = np.flatnonzero(result.pairs.children == 3)
    ranked = rows[np.argsort(-result.choice.odds[rows])]
    names = [TERMS[parent] for parent in result.pairs.parents[ranked]]
    best = f"{result.choice.probabilities[ranked[0]]:.0%}"
    expect(page.locator(".verdict")).to_have_text(
        f"“food” is drawn as the parent of “pear” (probability {best}): "
        f"it beat “{names[1]}” (<1%), chiefly on containment."
    )
    cells = part(page, "parts").locator("td:nth-child(2)").all_text_contents()
    *parts, probability, total, _ = cells
    *parts, total = (float(cell.replace("−", "-")) for cell in (*parts, total))
    assert probability == best
    assert sum(parts) == pytest.approx(total) == 2.15
    expect(part(page, "parts")).to_contain_text("novelty")
    expect(part(page, "words").locator(".named")).to_have_text("foods 25%")
    quotes = part(page, "quotes").locator("q")
    expect(quotes).to_have_text(["Pears and other food.", "A sweet fruit."])
    expect(part(page, "facts")).to_be_hidden()
    page.get_by_text("Figures that did not decide").click()
    expect(part(page, "facts")).to_contain_text("Score1.03")
    expect(part(page, "clouds").locator(".point")).to_have_count(80)
    expect(part(page, "contexts").locator("mark")).to_have_text(["food"] * 3 + ["pear"] * 3)
    part(page, "clouds").locator(".point").last.hover()
    expect(page.get_by_role("tooltip")).to_have_text("We saw pear on day 39.")

    expect(part(page, "candidates").locator("button")).to_have_text(["food (drawn)", *names[1:]])
    part(page, "candidates").get_by_role("button", name="galaxy").click()
    expect(page.locator(".verdict")).to_contain_text(f"it lost to “food” ({best}), chiefly on")


def test_any_pair_opens_has_a_link_and_closes(show, report):
    page = show(report)
    node(page, 1).click(force=True)
    expect(page.locator("#evidence .notice")).to_contain_text("Other names for it: produce")
    expect(page.locator(".node.proposed")).to_have_text("fruit")
    expect(part(page, "misses").locator("button")).to_have_text("fruit > pear")
    page.get_by_label("Try another parent").fill("creme")
    page.keyboard.press("Enter")
    link = page.get_by_role("link", name="Link").evaluate("link => link.href")
    page.keyboard.press("Escape")
    expect(page.locator("#evidence h2")).to_have_text("Evidence")
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#evidence h2")).to_have_text("crème > fruit")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#evidence h2")).to_have_text("Evidence")

    page.set_viewport_size({"width": 700, "height": 500})
    node(page, 2).click(force=True)
    expect(page.locator("#evidence h2")).to_be_in_viewport()


def test_a_spectral_heuristic_shows_its_gain_and_its_spectrum_and_no_probability(show, result):
    page = show(render_report(spectral(result)))
    page.locator(".arc.extra .mark").click()
    expect(page.locator(".verdict")).to_contain_text("parent of “pear” (gain ")
    expect(part(page, "spectrum").locator(".eigenvalue")).to_have_count(16)
    expect(part(page, "spectrum").locator(".counted")).to_have_count(16)
    expect(part(page, "rival-spectrum")).to_contain_text("16 bars count")
    assert "robab" not in page.locator("main").inner_text()
    page.go_back()
    expect(page.locator("#evidence h2")).to_have_text("Evidence")
    page.goto(f"{page.url.split('#')[0]}#parent=pear&child=food")
    expect(page.locator(".verdict")).to_contain_text("the reverse arc is drawn instead")


def test_a_term_shows_its_senses_and_the_matrix_leads_to_arcs(show, report):
    page = show(report)
    node(page, 2).click(force=True)
    expect(part(page, "contexts").locator("h3")).to_have_text(
        ["Typical of sense 1 (60%)", "Typical of sense 2 (40%)"]
    )
    days = re.findall(r"day (\d+)", part(page, "contexts").last.inner_text())
    assert len(days) == 3 and all(int(day) < 16 for day in days)

    cells = page.locator("#matrix .cells")
    cell = cells.bounding_box()["width"] / 6
    cells.click(position={"x": 1.5 * cell, "y": 0.5 * cell})
    expect(page.locator("#evidence h2")).to_have_text("food > fruit")
    cells.click(position={"x": 0.5 * cell, "y": 2.5 * cell})
    expect(page.locator("#evidence h2")).to_have_text("apple > food")


def test_pan_zoom_fold_search_and_keys(show, report):
    page = show(report)
    start = node(page, 0).bounding_box()
    view = page.locator(".graph-view").bounding_box()
    page.mouse.move(view["x"] + 10, view["y"] + 10)
    page.mouse.down()
    page.mouse.move(view["x"] + 70, view["y"] + 40)
    page.mouse.up()
    assert node(page, 0).bounding_box()["x"] == pytest.approx(start["x"] + 60, abs=1)
    page.mouse.wheel(0, 500)
    page.wait_for_function("() => d3.zoomTransform(d3.select('.graph svg').node()).k < 1")
    small = node(page, 0).bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert small < node(page, 0).bounding_box()["width"] < start["width"]
    page.get_by_label("Fit the whole graph").click()
    assert node(page, 0).bounding_box() == pytest.approx(start, abs=1)

    page.locator('[data-node="0"] .fold circle').click(force=True)
    expect(page.locator(".node")).to_have_text(["food4", "galaxy"])
    page.get_by_label("Search the graph").fill("CREME")
    expect(page.locator(".node.match")).to_have_text("crème")
    page.keyboard.press("Enter")
    expect(page.locator("#evidence h2")).to_have_text("crème")
    page.get_by_label("Search the graph").fill("(")
    expect(page.locator(".found")).to_have_text("none found")

    page.get_by_role("application").focus()
    for key, term in [("ArrowLeft", "food"), ("ArrowRight", "fruit"), ("ArrowDown", "apple")]:
        page.keyboard.press(key)
        expect(page.locator("#evidence h2")).to_have_text(term)
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(node(page, 2)).to_have_count(0)


def test_exports_hold_the_whole_figure(show, report, result):
    page = show(report)
    assert saved(page, "graph.dot").read_text("utf-8") == to_dot(result.graph)
    assert saved(page, "graph.ttl").read_text("utf-8") == to_turtle(result.graph)
    before = saved(page, "graph.svg").read_bytes()
    drawing = ElementTree.fromstring(before)
    assert {*TERMS, "in the gold (2)"} <= {text.text for text in drawing.iter(f"{SVG}text")}
    page.get_by_label("Zoom out").click()
    with Image.open(saved(page, "graph.png")) as picture:
        assert picture.width == pytest.approx(3 * float(drawing.get("width")), rel=0.02)
        assert {(255, 255, 255), (0x17, 0x72, 0x4F)} <= {
            colour for _, colour in picture.convert("RGB").getcolors(2**24)
        }
    page.get_by_label("Search the graph").fill("pear")
    page.keyboard.press("Enter")
    assert saved(page, "graph.svg").read_bytes() == before
    page.locator('[data-node="1"] .fold circle').click(force=True)
    assert b"in the gold (1)" in saved(page, "graph.svg").read_bytes()
    page.locator(".arc.extra .mark").click()
    page.get_by_text("Figures that did not decide").click()
    for name, word in [("scores", "drawn arc"), ("annealing", "Arc density"), ("clouds", "pear")]:
        assert word in ElementTree.parse(saved(page, f"{name}.svg")).getroot().itertext()


def test_markup_stays_text(show):
    terms = ["</script><b>x", "<img src=x onerror=alert(1)>", "<!--<script>", "{{ 7*7 }}&lt;\x01"]
    terms.append("a name that is too long for the graph on the page")
    result = planted(
        terms,
        list(pairwise(terms)),
        notes=[terms[1]],
        provenance={"model": terms[1], terms[0]: terms[2]},
        config={"terms": terms},
    )
    report = render_report(result)
    page = show(report)
    assert page.locator(".node > text").all_text_contents()[:4] == terms[:4]
    page.locator('[data-arc="0"]').dispatch_event("click")
    assert part(page, "contexts").locator("mark").all_text_contents()[2:4] == terms[:2]
    node(page, 1).hover(force=True)
    expect(page.get_by_role("tooltip")).to_have_text(terms[1])
    expect(page.locator("img, :not(.tile) > b")).to_have_count(0)
    assert html.escape(terms[1]) in report
    exported = ElementTree.parse(saved(page, "graph.svg")).getroot().itertext()
    assert {terms[1], terms[4]} <= set(exported)


def test_images_show_as_thumbnails_and_a_missing_one_is_counted(show, tmp_path):
    paths = [tmp_path / "shoes" / f"{number}.png" for number in range(5)]
    paths[0].parent.mkdir()
    for path in paths[1:]:
        Image.new("RGBA", (300, 150), "red").save(path)
    result = planted(["shoe", "boot"], [("shoe", "boot")], states=5)
    names = tuple(map(str, paths))
    result.clouds = {term: Cloud(cloud.states, names) for term, cloud in result.clouds.items()}
    result.coverage = [Coverage(term, 0, 5, "image") for term in result.terms]
    report = render_report(result)
    assert str(tmp_path) not in report
    page = show(report)
    node(page, 0).click(force=True)
    sizes = page.locator(".thumbnails img").evaluate_all(
        "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth)))"
    )
    assert sizes == [64] * 4
    expect(page.locator(".contexts li")).to_have_text("shoes/0.png")
    expect(page.locator("#omissions")).to_contain_text("2 images could not be read")


@pytest.mark.parametrize(
    "arcs",
    [[], ["ab", "ac", "bd", "cd", "ad", "ed"], ["ab", "bc", "ca", "cb", "de", "ed"]],
    ids=["no arcs", "several parents", "cycles"],
)
def test_any_graph_draws_without_gold_curve_confidence_or_contexts(show, arcs):
    result = planted(list("abcde"), [tuple(arc) for arc in arcs], confidence=False)
    bare = {term: Cloud(cloud.states) for term, cloud in result.clouds.items()}
    page = show(render_report(replace(result, clouds=bare)))
    expect(page.locator(".node")).to_have_count(5)
    expect(page.locator(".arc")).to_have_count(len(arcs))
    assert_apart(page)
    for target in [*page.locator(".arc").all()[:2], page.locator(".node").first]:
        target.dispatch_event("click")
        expect(page.locator("#evidence .point").first).to_be_attached()
        assert not re.search("Confidence|NaN|undefined|null", page.locator("main").inner_text())


def test_five_hundred_terms_open_legibly_and_search_reaches_any(show):
    page = show(render_report(planted_tree(500, states=4)))
    assert min(box["height"] for box in boxes(page)) >= 14
    assert 15 < page.locator(".node").count() < 150
    expect(page.locator(".status")).to_contain_text("folded away")
    page.get_by_role("button", name="Show all 499").click()
    expect(part(page, "doubtful").locator("tbody tr")).to_have_count(499)
    page.get_by_label("Search the graph").fill("term 499")
    expect(page.locator(".node.match")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(part(page, "cloud").locator(".point")).to_have_count(4)
    page.get_by_label("Unfold everything").click()
    expect(page.locator(".node")).to_have_count(500)
    expect(page.locator(".status")).to_contain_text("out of view")
    assert_apart(page)
    page.get_by_label("Fold the deepest open layer").click()
    expect(page.locator(".node")).to_have_count(341)
    page.get_by_role("button", name="Label every term").click()
    expect(page.locator("#matrix text", has_text="term ")).to_have_count(300)
    page.locator(".matrix").scroll_into_view_if_needed()
    page.locator(".matrix").evaluate("matrix => matrix.scrollTo(5000, 5000)")
    for side in (0, 1):
        expect(page.locator("#matrix .labels").nth(side).locator("text").last).to_be_in_viewport()


def test_closing_a_panel_or_going_back_returns_to_the_place_in_the_list(show):
    page = show(render_report(planted_tree(60, states=4)))
    page.get_by_role("button", name="Show all 59").click()
    link = part(page, "doubtful").get_by_role("button").nth(40)
    link.scroll_into_view_if_needed()
    top = page.locator("#evidence").evaluate("panel => panel.scrollTop")
    assert top > 0
    for leave in (page.get_by_role("button", name="Close").click, page.go_back):
        link.click()
        expect(page.locator(".verdict")).to_be_in_viewport()
        leave()
        expect(link).to_be_focused()
        assert page.locator("#evidence").evaluate("panel => panel.scrollTop") == top


def test_a_hundred_terms_open_legibly_and_each_missed_arc_takes_a_click(show):
    result = planted_tree(98, states=4)
    missed = [(f"term {child // 7}", f"term {child}") for child in range(30, 98, 6)]
    missed += [("term 30", "term 31"), ("term 40", "term 31"), ("term 5", "term 1")]
    page = show(render_report(replace(result, gold=Gold((*missed, ("term 0", "term 2"))))))
    sizes = page.locator(".node > text").evaluate_all(
        "texts => texts.map(text => text.getAttribute('font-size') * text.getScreenCTM().a)"
    )
    assert len(sizes) == 98 and min(sizes) >= 10.99
    expect(page.locator(".graph .legend")).to_be_in_viewport(ratio=1)
    opened = set()
    for mark in page.locator(".arc.miss .mark").all():
        page.get_by_label("Fit the whole graph").click()
        mark.click()
        opened.add(tuple(page.locator("#evidence h2").inner_text().split(" > ")))
    assert opened == set(missed)


def test_a_wide_family_takes_two_columns_rather_than_leave_the_view(show):
    page = show(render_report(planted_tree(41, branching=40, states=4)))
    expect(page.locator(".status")).to_have_text("")
    assert len({round(box["left"]) for box in boxes(page)}) == 3
    assert_apart(page)


def test_a_share_is_rounded_as_on_the_console(show, result):
    shares = [0.4045, 0.404999, 0.405, 0.125, 0.375, 0.285, 0.575, 0.99499]
    page = show(render_report(result))
    shown = page.evaluate("shares => shares.map(NSC.probability)", numbers(shares))
    assert shown == [f"{share:.0%}" for share in shares]
