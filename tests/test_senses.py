import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import nsc
from nsc import senses
from nsc.cli.launch import launch
from nsc.clouds.senses import split_senses

LEAFY = product(
    ["She watered the", "Bees visit the flowering", "He pruned the leafy", "Slugs ate the young"],
    ["in the garden.", "with its green leaves.", "and its roots.", "grown from seed.", "in a pot."],
)
INDUSTRIAL = product(
    ["Workers closed the steel", "The firm built a chemical", "Engineers run the nuclear power"],
    ["near the port.", "employing thousands.", "with new machinery.", "last year.", "in Ohio."],
)
LINES = [f"{before} plant {after}" for before, after in [*LEAFY, *INDUSTRIAL]]


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A file a sentence, so that no context reaches into the next.
    (tmp_path / "book").mkdir()
    for number, line in enumerate(LINES):
        (tmp_path / "book" / f"{number}.txt").write_text(line)
    return "book"


@pytest.mark.parametrize("sizes", [(150,), (140, 12), (100, 150, 100)])
@pytest.mark.parametrize("seed", range(3))
def test_planted_senses_are_counted_and_found(sizes, seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    states = rng.normal(size=(len(sizes), 64))[truth] + 0.6 * rng.normal(size=(len(truth), 64))
    for k in (None, len(sizes)):
        found = split_senses(states, k)
        assert adjusted_rand_score(truth, found) == 1
        assert np.bincount(found).argmax() == 0


def test_the_command_lists_each_senses_contexts(book, browser, tmp_path, capsys):
    launch(senses.main, ["term=plant", "corpus.path=book", "k=2", "output_dir=out"])
    table = pd.read_csv("out/senses.tsv", sep="\t")
    assert set(table.context[table.sense == "plant#1"]) == set(LINES[:20])
    assert set(table.context[table.sense == "plant#2"]) == set(LINES[20:])
    assert "20 of 35 contexts" in capsys.readouterr().out
    page = browser.new_page()
    page.goto((tmp_path / "out/senses.html").as_uri())
    assert table.context[0] in page.inner_text("body")
    leafy, industrial = (
        set(re.findall(r"\w+", one)) for one in page.locator(".sense h2").all_inner_texts()
    )
    assert leafy & {"tree", "shrub", "flowers"} and industrial & {"factory", "mill", "station"}
    assert not leafy & {"factory", "mill", "station"}

    page.get_by_role("slider").focus()
    page.keyboard.press("ArrowRight")
    assert page.get_by_role("tooltip").inner_text() == table.context[1]
    page.keyboard.press("End")
    assert page.get_by_role("tooltip").inner_text() == table.context.iloc[-1]
    assert page.locator(".point.reached").count() == 1


def test_a_word_that_the_corpus_lacks_is_named(book, capsys):
    with pytest.raises(SystemExit):
        launch(senses.main, ["term=zebra", "corpus.path=book"])
    assert "'zebra' has 0" in capsys.readouterr().err.strip().splitlines()[-1]


def test_each_sense_leans_to_its_own_parent(book):
    result = nsc.discover(["organism", "facility", "plant"], corpus=book, senses="auto")
    leafy = np.array([result.contexts[node][0] in LINES[:20] for node in result.terms[2:]])
    organism, facility = result.scores[:2, 2:]
    assert organism[leafy].min() > 1.5 * organism[~leafy].max()
    assert facility[~leafy].min() > 5 * facility[leafy].max()
    assert (result.scores[2, 3:] == -np.inf).all()


def test_plant_gets_two_parents_in_wikipedia(shared_data):
    terms = ["plant", "organism", "building"]
    graph = nsc.discover(terms, corpus=shared_data / "wikipedia", senses="auto", resamples=0).graph
    arcs = graph.in_edges(["plant#1", "plant#2"])
    assert {(graph.nodes[parent]["term"], child) for parent, child in arcs} == {
        ("organism", "plant#1"),
        ("building", "plant#2"),
    }
