"""A person corrects a draft in Chromium, against the command itself."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import networkx as nx
import pytest
from playwright.sync_api import expect

import nsc
from nsc.graph.decisions.log import read_decisions
from nsc.pages.review.routes import review_app
from nsc.pages.review.session import Review
from nsc.pages.server import address, listen, quiet_server
from nsc.tracking.reviews import record_review
from nsc.tracking.runs import start_run
from tests.pages.review.drafts import AXE, drafted, shop

MISPLACED = ("Seyfert galaxies", "Barred spiral galaxies", "Blazars")


@pytest.fixture
def page(browser):
    problems = []
    opened = browser.new_page(viewport={"width": 1280, "height": 800})
    opened.set_default_timeout(120_000)
    opened.on("pageerror", lambda error: problems.append(error.stack))
    yield opened
    opened.close()
    assert not problems


def idle(page):
    page.wait_for_selector('body[aria-busy="false"]')
    return page.locator("#message")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        idle(page)
    return idle(page)


def answer(page, key, text):
    press(page, key)
    page.keyboard.type(text)
    return press(page, "Enter")


def find(page, label):
    page.get_by_label("Search the graph").fill(label)
    press(page, "Enter")
    expect(page.locator("#evidence h2")).to_contain_text(label)


def drag(page, label, target):
    ends = [page.locator(".node").get_by_text(name, exact=True) for name in (label, target)]
    ends[0].drag_to(ends[1], force=True)
    return idle(page)


def downloaded(page, name, folder):
    page.get_by_role("button", name="Download…").click()
    page.get_by_label("File").select_option(name)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    download.value.save_as(folder / name)
    return folder / name


@contextmanager
def command(*arguments):
    """The address of `nsc.review`, which is killed with no chance to tidy up."""
    line = [sys.executable, "-m", "nsc.review", *map(str, arguments), "port=0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def test_a_branch_of_uat_is_corrected_and_survives_a_kill(page, shared_data, tmp_path):
    source = shared_data / "taxonomies" / "UAT.rdf"
    uat = nsc.read_taxonomy(source)
    top, labels = uat.find("Galaxies"), dict(uat.graph.nodes(data="label"))
    ids = sorted({top, *nx.descendants(uat.graph, top)})
    true = {labels[c]: labels[p] for p, c in sorted(uat.graph.subgraph(ids).edges)}
    odds = {(parent, child): 3.0 for child, parent in true.items()}
    odds |= {("Ring galaxies", child): 4.0 for child in MISPLACED}
    concepts = {labels[id_]: {"id": id_} for id_ in ids}
    draft = drafted(concepts, odds, config={"terms": {"file": str(source)}})
    draft.save(tmp_path / "out")
    assert len(draft.terms) >= 100

    with command(tmp_path / "out") as url:
        page.goto(url)
        idle(page)
        find(page, MISPLACED[0])
        expect(press(page, "2")).to_contain_text(f"It is now under {true[MISPLACED[0]]}.")
        find(page, MISPLACED[1])
        expect(answer(page, "p", true[MISPLACED[1]])).to_contain_text("Saved: move Barred")
        page.get_by_label("Fit the whole graph").click()
        expect(drag(page, MISPLACED[2], true[MISPLACED[2]])).to_contain_text("Saved: move Blazars")
        reviewed = nsc.read_taxonomy(downloaded(page, "reviewed.rdf", tmp_path))
        expect(press(page, "j", "a")).to_contain_text("Saved")
    expect(press(page, "a")).to_contain_text("this was not confirmed")

    arcs = {(labels[p], labels[c]) for p, c in reviewed.graph.subgraph(ids).edges}
    wrong = {("Ring galaxies", child) for child in MISPLACED}
    assert arcs ^ set(draft.graph.edges) == wrong | {(true[child], child) for child in MISPLACED}
    assert dict(reviewed.concepts) == dict(uat.concepts)
    reopened = Review(nsc.load(tmp_path / "out"), tmp_path / "out")
    assert len(reopened.now.settled) == 4
    assert [(row.term, row.other) for row in reopened.decisions[:3]] == [
        (c, true[c]) for c in MISPLACED
    ]


def test_every_kind_of_decision_two_tabs_and_the_record(page, browser, tmp_path):
    store = f"sqlite:///{tmp_path}/mlflow.db"
    with start_run(store, "nsc", "draft", {"output_dir": "out"}, command="run") as source:
        pass
    result = shop(config={"output_dir": "out", "tracking": {"uri": store}})
    review = Review(result, tmp_path)
    server = quiet_server(review_app(review, lambda *done: record_review(None, None, *done)))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            _decide_everything(page, browser, address(listener))
        finally:
            server.should_exit = True
            thread.join()
    assert review.now.label(0) == "<b>goods" and AXE not in review.now.settled
    assert read_decisions(review.path, "") == review.decisions
    (run,) = source.client.search_runs([source.experiment_id], "tags.`nsc.command` = 'review'")
    assert (
        run.data.tags["mlflow.parentRunId"] == source.id and run.data.metrics["merged_terms"] == 1
    )
    assert run.data.tags["nsc.folder"] == str(tmp_path)
    kept = {file.path for file in source.client.list_artifacts(run.info.run_id)}
    assert kept == {"decisions.tsv", "changes.tsv", "reviewed.ttl"}


def _decide_everything(page, browser, url):
    other = browser.new_page()
    for tab in (other, page):
        tab.goto(url)
        idle(tab)
    expect(page.locator(".node.proposed")).to_have_text("thing")
    answer(page, "r", "<b>goods")
    expect(page.locator("#evidence h2")).to_have_text("<b>goods")
    expect(press(other, "a")).to_contain_text("Nothing was overwritten")
    expect(other.locator("#evidence h2")).to_have_text("<b>goods")
    page.get_by_label("Search the graph").fill("thing")
    expect(page.locator(".node.match")).to_have_text("<b>goods")
    press(page, "Enter")
    other.close()

    press(page, "j")
    expect(page.locator(".verdict")).to_contain_text(
        "“axe” (probability 49%): it beat “tool” (33%)"
    )
    expect(press(page, "x")).to_contain_text("It is now under tool. Nothing else moved.")
    expect(drag(page, "apple", "fruit")).to_contain_text("2 more moved:pear (food → fruit)")
    expect(page.locator(".node.moved")).to_have_count(2)
    expect(press(page, "z")).to_contain_text("Undone: move apple")
    expect(press(page, "y")).to_contain_text("Redone: move apple")
    expect(drag(page, "food", "apple")).to_contain_text("cycle: food > fruit > apple > food.")
    expect(press(page, "f")).to_contain_text("Saved: move food")
    press(page, "Control+z")

    page.get_by_role("tab", name="Synonyms").click()
    page.get_by_role("button", name="may be saws").click()
    page.get_by_role("button", name="Merge, and keep “saw”").click()
    expect(idle(page)).to_contain_text("Saved: merge saws")
    answer(page, "n", "hand saw")
    expect(page.locator("#evidence h2")).to_have_text("saw > hand saw")
    press(page, "d")
    expect(page.locator(".node")).to_have_count(10)

    page.get_by_role("button", name="Accept all…").click()
    expect(page.locator("#forecast")).to_contain_text("4. Errors to expect among them: 0.0")
    expect(press(page, "Enter")).to_contain_text("Saved: accept 4 terms")

    page.set_viewport_size({"width": 900, "height": 700})
    assert page.get_by_role("application").bounding_box()["width"] > 800
    find(page, "rock")
    page.get_by_role("button", name="Accept as a top").dblclick(delay=150)
    expect(idle(page)).to_contain_text("Saved: top rock")
    page.get_by_role("button", name="Finish").dblclick()
    expect(idle(page)).to_contain_text("under its run")
