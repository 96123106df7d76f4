"""Decisions, the graph that they give, and what is taken home."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from fastapi.testclient import TestClient

import nsc
from nsc.errors import NSCError
from nsc.graph.decisions.log import read_decisions
from nsc.pages.review.extensions import with_whole_taxonomy
from nsc.pages.review.outcome import Outcome, changes
from nsc.pages.review.routes import review_app
from nsc.pages.review.session import Review
from nsc.pages.review.steps import CycleError, Steps
from nsc.pages.review.synonyms import likely_synonyms
from nsc.pages.review.views import Views
from tests.pages.report.planted import spectral
from tests.pages.review.drafts import (
    APPLE,
    AXE,
    FOOD,
    FRUIT,
    PEAR,
    PLUM,
    ROCK,
    SAW,
    SAWS,
    TERMS,
    THING,
    TOOL,
    drafted,
    shop,
)  # fmt: skip


@pytest.fixture
def review(tmp_path):
    return Review(shop(), tmp_path)


def do(review, action, *arguments):
    review.take(getattr(Steps(review), action)(*arguments))
    return review.now.parents


def test_a_corrected_child_pulls_its_siblings_but_not_one_that_was_accepted(review):
    assert review.now.parents == review.draft
    do(review, "accept", PLUM)
    parents = do(review, "move", APPLE, FRUIT)
    assert [parents[term] for term in (APPLE, PEAR, PLUM, AXE)] == [
        [FRUIT],
        [FRUIT],
        [FOOD],
        [FOOD],
    ]
    assert [(c.term, c.by) for _, c in changes(review)] == [
        ("apple", "reviewer"),
        ("pear", "solver"),
    ]
    assert Views(review).state()["moved"] == [(APPLE, [FOOD]), (PEAR, [FOOD])]
    choice, row = review.now.choice, review.result.pairs.find(FRUIT, PEAR)
    assert choice.parts["known"][row] > 1
    assert sum(choice.parts.values()) == pytest.approx(choice.odds)


def test_new_terms_that_were_never_paired_follow_by_their_like_odds(tmp_path):
    table = (result := shop()).pairs
    fruits = [APPLE, PEAR, PLUM]
    apart = np.flatnonzero(~(np.isin(table.parents, fruits) & np.isin(table.children, fruits)))
    review = Review(replace(result, pairs=replace(table.take(apart), readings={})), tmp_path)
    parents = do(review, "move", APPLE, FRUIT)
    assert [parents[term] for term in (PEAR, PLUM, AXE)] == [[FRUIT], [FRUIT], [FOOD]]


def test_many_placements_under_one_parent_keep_their_probabilities(tmp_path):
    names = [f"new {number}" for number in range(30)]
    result = drafted({name: {} for name in ["old", *names]}, {("old", name): 2.0 for name in names})
    shares = np.exp(2) / (1 + np.exp(2) + 29 * np.exp(-6))
    sure = Views(Review(result, tmp_path)).state()["sure"][1:]
    assert np.ravel(sure) == pytest.approx([shares] * 30, abs=1e-3)


def test_a_terms_own_child_is_not_pulled_as_its_sibling(tmp_path):
    odds = {("fruit", "juice"): 3.0, ("juice", "cider"): 3.0, ("fruit", "cider"): 2.7}
    result = drafted({name: {} for name in ("drink", "fruit", "juice", "cider")}, odds)
    related = np.full(len(result.pairs.order), 0.9)
    result.pairs = replace(result.pairs, readings={}, relatedness=related)
    assert do(Review(result, tmp_path), "move", 2, 0) == [[], [], [0], [2]]


def test_without_following_only_the_decided_term_moves(tmp_path):
    review = Review(shop(), tmp_path, follow=False)
    do(review, "move", APPLE, FRUIT)
    assert [change.term for _, change in changes(review)] == ["apple"]


def test_a_rejected_arc_leaves_the_runner_up_and_undo_survives_a_restart(review, tmp_path):
    assert do(review, "reject", AXE, FOOD)[AXE] == [TOOL]
    do(review, "top", PEAR)
    again = Review(review.result, tmp_path)
    assert again.now.parents == review.now.parents
    again.undo()
    again.undo()
    assert again.now.parents == again.draft
    again.redo()
    assert [row[:3] for row in read_decisions(again.path, "")] == [("reject", "axe", "food")]
    with pytest.raises(NSCError, match="Another program changed"):
        do(review, "top", SAW)


def test_a_cycle_is_refused_with_its_path_and_only_undecided_arcs_give_way(review):
    with pytest.raises(CycleError, match=r"thing > food > fruit > thing\.") as refusal:
        do(review, "move", THING, FRUIT)
    assert refusal.value.yields
    do(review, "accept", FRUIT)
    with pytest.raises(CycleError, match="food > fruit > food") as refusal:
        do(review, "move", FOOD, FRUIT, True)
    assert not refusal.value.yields
    parents = do(review, "move", THING, FRUIT, True)
    assert (parents[THING], parents[FRUIT], parents[FOOD]) == ([FRUIT], [FOOD], [])


@pytest.mark.parametrize("seed", range(6))
def test_any_decisions_leave_an_acyclic_graph_that_keeps_them(seed, tmp_path):
    rng = np.random.default_rng(seed)
    result = drafted(
        {t: {} for t in TERMS}, {(a, b): rng.normal(0, 3) for a in TERMS for b in TERMS}
    )
    if seed == 1:
        result = result.solve(nsc.Constraints(root="thing"))
    result = spectral(result).solve() if seed == 2 else result
    order = list(nx.topological_sort(result.graph))
    result.graph.add_edges_from([(order[0], order[-1]), (order[1], order[-2])])
    review = Review(result, tmp_path)
    assert list(map(set, review.now.parents)) == list(map(set, review.draft))
    for _ in range(30):
        live = [term for term in range(len(TERMS)) if not review.now.is_gone(term)]
        action = rng.choice(["move", "also", "reject", "merge"], p=[0.3, 0.3, 0.3, 0.1])
        ends = rng.choice(live, 2, replace=False).tolist()
        try:
            parents = do(review, action, *ends, *[True] * (action in ("move", "also")))
        except NSCError as error:
            assert isinstance(error, CycleError) or "root" in str(error)
            continue
        arcs = {(TERMS[p], TERMS[c]) for c, drawn in enumerate(parents) for p in drawn}
        decided = review.now.decided
        assert nx.is_directed_acyclic_graph(nx.DiGraph(arcs)) and arcs.isdisjoint(decided.rejected)
        assert {end for arc in arcs for end in arc} <= decided.concepts.keys()
        for child, wanted in decided.parents.items():
            assert {parent for parent, other in arcs if other == child} == set(wanted)


def test_the_queue_leads_with_doubt_and_accepting_all_takes_only_the_sure(review):
    state = Views(review).state()
    assert state["queue"][:3] == [THING, AXE, ROCK] and state["below"][THING] == 9
    do(review, "accept_above", 0.9)
    assert review.now.settled == {FOOD, TOOL, FRUIT, SAW, SAWS}
    assert review.now.parents == review.draft


def reshape(review):
    do(review, "move", SAW, TOOL)
    do(review, "move", SAWS, FOOD)
    do(review, "merge", SAWS, SAW)
    do(review, "add", "=stone fruit", FRUIT)
    do(review, "move", PLUM, len(TERMS))
    do(review, "accept", FOOD)
    do(review, "rename", THING, "goods")
    do(review, "top", AXE)


def test_the_download_is_the_terms_own_file_with_the_changes(tmp_path):
    source = tmp_path / "shop.csv"
    rows = [f"S{place},{term},,shelf {place}\n" for place, term in enumerate(TERMS) if place]
    source.write_text("id,term,parent,where\n" + "".join(rows))
    review = Review(shop(config={"terms": {"file": str(source)}}), tmp_path, follow=False)
    reshape(review)
    outcome = Outcome(review)
    for suffix in (outcome.suffix, ".ttl"):
        outcome.taxonomy().write(tmp_path / f"out{suffix}")
        taxonomy = nsc.read_taxonomy(tmp_path / f"out{suffix}")
        paths = [taxonomy.path(taxonomy.find(name)) for name in ("plum", "axe", "saws")]
        assert [[taxonomy.concepts[id_].label for id_ in path] for path in paths] == [
            ["goods", "food", "fruit", "=stone fruit", "plum"],
            ["axe"],
            ["goods", "tool", "saw"],
        ]
        assert taxonomy.find("plum").endswith("S6")
    assert "shelf 6" in (tmp_path / "out.csv").read_text()


def test_decisions_apply_to_a_later_run_and_name_what_no_longer_fits(review, tmp_path):
    reshape(review)
    do(review, "reject", PEAR, FOOD)
    rng = np.random.default_rng(0)
    names = ["food", "tool", "fruit", "plum", "saw", "saws", "axe", "kiwi", "goods", "=stone fruit"]
    states = {name: rng.normal(size=(8, 6)) for name in names}
    constraints = nsc.Constraints(decisions=review.path)
    terms = [nsc.Concept(name) for name in names[:-2]]
    later = nsc.discover(terms, states=states, constraints=constraints, solver="tree", resamples=0)
    assert set(later.terms) == set(names) - {"saws"}
    assert nx.shortest_path(later.graph, "goods", "food") == ["goods", "food"]
    assert nx.shortest_path(later.graph, "fruit", "plum") == ["fruit", "=stone fruit", "plum"]
    assert [list(later.graph.pred[term]) for term in ("saw", "axe")] == [["tool"], []]
    assert later.graph.nodes["saw"]["synonyms"] == ("saws",)
    assert [note for note in later.notes if "decisions" in note] == [
        "constraints.decisions: “reject pear / food” does not fit: 'pear' is not among the terms."
    ]

    later.save(tmp_path / "later")
    review.path.unlink()
    second = Review(nsc.load(tmp_path / "later"), tmp_path / "later")
    assert second.now.parents == second.draft and second.index["plum"] in second.now.settled
    assert do(second, "move", second.index["axe"], second.index["tool"])
    assert read_decisions(second.path, "")[:-1] == review.decisions


def test_a_concept_is_found_by_its_id_after_its_label_changed(review):
    do(review, "move", AXE, TOOL)
    concepts = {"hatchet": {"id": "S8"}, "tool": {}, "food": {}}
    later = drafted(concepts, {("food", "hatchet"): 4.0})
    assert list(later.solve(nsc.Constraints(decisions=review.path)).graph.edges) == [
        ("tool", "hatchet")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("parent\tchild\na\tb\n", "no columns action and term"),
        ("action\tterm\nbless\taxe\n", "line 2: 'bless' is no action"),
        ("Action;Term;Other\r\nmove;axe;\r\n", "line 2: move needs other"),
        ("action\tterm\tversion\ntop\taxe\t2\n", "format version 2"),
        ("action\tterm\tnote\ntop\taxe\tmine\n", "column 'note', which would be lost"),
    ],
)
def test_a_file_that_is_not_decisions_is_refused_and_kept(tmp_path, text, cause):
    (tmp_path / "decisions.tsv").write_bytes(text.encode())
    with pytest.raises(NSCError, match=cause):
        Review(shop(), tmp_path)
    assert (tmp_path / "decisions.tsv").read_bytes() == text.encode()


def test_only_an_invented_node_dissolves_and_its_children_rise(review):
    with pytest.raises(NSCError, match="Only an invented"):
        do(review, "dissolve", FOOD)
    with pytest.raises(NSCError, match="is taken"):
        do(review, "rename", THING, "Food")
    do(review, "move", THING, ROCK)
    parents = do(review, "dissolve", THING)
    assert (parents[FOOD], parents[TOOL], parents[THING]) == ([ROCK], [ROCK], [])
    assert "thing" not in Outcome(review).taxonomy().graph


def test_an_existing_taxonomy_is_not_the_reviewers_to_change(tmp_path):
    result = shop().solve(nsc.Constraints(taxonomy=["food>fruit"], require=["food>axe"]))
    review = Review(result, tmp_path)
    assert {FOOD, FRUIT, AXE}.isdisjoint(Views(review).state()["queue"])
    with pytest.raises(NSCError, match="'fruit' is fixed"):
        do(review, "move", FRUIT, TOOL)
    assert do(review, "move", AXE, TOOL)[AXE] == [TOOL]
    with pytest.raises(NSCError, match="has cycles"):
        Review(replace(result, graph=nx.DiGraph([("food", "tool"), ("tool", "food")])), tmp_path)


def test_synonyms_are_suggested_by_name_and_by_mutual_odds():
    names = ["X-ray stars", "xray star", "AGN", "active galactic nuclei", "car", "auto", "C", "C++"]
    result = drafted({name: {} for name in names}, {("car", "auto"): 2.0, ("auto", "car"): 2.0})
    assert sorted(likely_synonyms(result)) == [(0, 1), (2, 3), (4, 5)]


def test_only_the_page_that_is_up_to_date_can_change_anything(review):
    client = TestClient(review_app(review, None), base_url="http://127.0.0.1")
    asked = {"revision": client.get("/api/state").json()["revision"], "action": "top", "term": AXE}
    for header, status in [({"Origin": "http://example.org"}, 403), ({"Host": "example.org"}, 400)]:
        assert client.post("/api/act", json=asked, headers=header).status_code == status
    for wrong in [
        {"term": 99},
        {"term": -1},
        {"action": "move"},
        {"action": "add"},
        {"action": "x"},
    ]:
        assert client.post("/api/act", json=asked | wrong).status_code == 400
    assert not review.path.exists()
    assert client.post("/api/act", json=asked).status_code == 200
    assert client.post("/api/act", json=asked | {"term": SAW}).status_code == 409
    assert [row.term for row in read_decisions(review.path, "")] == ["axe"]
    assert client.get("/api/files/changes.tsv").text.splitlines()[1:] == [
        "moved\taxe\tS8\tfood\t\treviewer"
    ]
    assert client.get("/api/files/result.json").status_code == 404


def test_a_new_term_can_go_anywhere_in_a_taxonomy_that_its_result_holds_a_part_of(tmp_path):
    rows = [
        "id,term,parent,note",
        "1,food,,",
        "2,fruit,food,sweet",
        "3,nut,food,",
        "4,pecan,fruit,",
    ]
    (tmp_path / "taxonomy.csv").write_text("\n".join(rows) + "\n")
    concepts = {"pecan": {"id": "4"}, "food": {"id": "1"}, "fruit": {"id": "2"}}
    result = drafted(concepts, {("fruit", "pecan"): 2.0}, config={"taxonomy": "old/foods.CSV"})
    result = result.solve(nsc.Constraints(taxonomy=["food>fruit"]))
    review = Review(with_whole_taxonomy(result, tmp_path), tmp_path)
    assert Views(review).state()["queue"] == [0]
    do(review, "move", 0, review.index["nut"])
    written = Outcome(review).taxonomy().to_bytes(".csv").decode()
    assert written.splitlines() == [*rows[:-1], "4,pecan,nut,"]
