"""A log of decisions means the same on the page, in the downloads and in a later run."""

import json
import random
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nsc
from nsc.placing.extension import as_result
from tests.pages.review.drafts import TERMS, drafted, shop
from tests.pages.review.reviewer import Reviewer, parents_in
from tests.taxonomy.test_workbooks import computed, saved, workbook

# Old names are among the new ones, and "S4" is apple's id.
NAMES = ["goods", "hatchet", "stone fruit", "S4", "apple", "saw", "thing", "axe", "Food"]
LEAVES = "guitar violin piano flute drum car automobile truck bicycle dog cat horse".split()  # noqa: SIM905
FOODS = ["food\t", "fruit\t1", "vegetable\t1", "apple\t2", "onion\t3", "law\t"]


def shop_file(folder, ids=True):
    path = folder / "shop.csv"
    rows = [f"{f'S{place},' * ids}{term},,kept\n" for place, term in enumerate(TERMS) if place]
    path.write_text(f"{'id,' * ids}term,parent,note\n" + "".join(rows))
    return path


def rerun(source, log, more=("kiwi",), **constraints):
    """A later run on states that know nothing, so that only the decisions hold its graph."""
    rng = np.random.default_rng(0)
    states = {name: rng.normal(size=(4, 3)) for name in dict.fromkeys([*TERMS, *NAMES, *more])}
    result = nsc.discover(
        [*nsc.read_taxonomy(source).concepts.values(), *more],
        states=states,
        gold=constraints.pop("gold", None),
        constraints=nsc.Constraints(decisions=log, **constraints),
        solver=nsc.Anneal(steps=200),
        resamples=0,
    )
    result.config["terms"]["file"] = str(source)
    return result


def misfits(result):
    return [note for note in result.notes if "decisions" in note]


def play(reviewer, rng, steps, names=NAMES):
    actions = [
        "rename",
        "merge",
        "dissolve",
        "move",
        "undo",
        "add",
        "omit",
        "reject",
        "top",
        "also",
    ]
    for _ in range(steps):
        action = rng.choices(actions, [4, 2, 2, 4, 2, 2, 0.5, 1, 1, 1])[0]
        term, other = rng.sample(sorted(reviewer.terms), 2)
        if action == "dissolve":
            term = rng.choice(
                [term, *sorted(reviewer.named("dissolvable") & reviewer.terms.keys())]
            )
        if action == "reject":
            other = min(reviewer.parents[term], default=other)
        if action in ("merge", "dissolve", "omit") and len(reviewer.terms) < 6:
            continue
        before = reviewer.parents
        refusal = reviewer.attempt(action, term, other, name=rng.choice(names))
        assert "does not fit" not in (refusal or "") and not reviewer.state["misfits"]
        if action in ("dissolve", "omit") and not refusal:
            risen = {c: ps - {term} | before[term] for c, ps in before.items() if term in ps}
            assert reviewer.parents == {c: ps for c, ps in (before | risen).items() if c != term}


def assert_agreement(reviewer, later, more):
    page, run = reviewer.parents, parents_in(later.graph)
    assert reviewer.downloaded(".csv") == reviewer.downloaded(".ttl") == page
    assert not misfits(later)
    invented = {term for term, flag in later.graph.nodes(data="proposed") if flag}
    named = {cell for row in later.constraints.decisions or () for cell in row[1:3]}
    assert run.keys() - invented - set(more) == page.keys() - (reviewer.named("invented") - named)
    assert invented.isdisjoint(named)
    for term in reviewer.named("settled") | reviewer.named("kept"):
        assert run[term] == page[term]
    for change, term, _, new, _ in reviewer.changes():
        if change in ("moved", "added"):
            assert set(filter(None, new.split(" | "))) == page[term]
        elif change in ("merged", "renamed"):
            assert new in page


@pytest.mark.parametrize("seed", range(12))
def test_random_reviews_agree_with_their_downloads_and_later_runs(seed, tmp_path):
    rng, source = random.Random(seed), shop_file(tmp_path, ids=seed % 2)
    result = shop(config={"terms": {"file": str(source)}})
    if not seed % 2:
        for _, facts in result.graph.nodes(data=True):
            facts.pop("id", None)
    for turn in range(2):
        reviewer = Reviewer(result, tmp_path / str(turn))
        assert reviewer.parents == parents_in(result.graph)
        play(reviewer, rng, 14)
        reviewer.do("top", min(reviewer.terms))
        more = ["kiwi"] if turn else []
        # The download already shows the decisions, so they change nothing more in it.
        again = rerun(reviewer.download("reviewed.csv"), reviewer.log, [])
        assert parents_in(again.graph).keys() == reviewer.terms.keys() and not misfits(again)
        result = rerun(source, reviewer.log, more)
        assert_agreement(reviewer, result, more)


@pytest.fixture(scope="module")
def leaves(tmp_path_factory):
    source = tmp_path_factory.mktemp("leaves") / "leaves.csv"
    source.write_text("id,term\n" + "".join(f"L{n},{term}\n" for n, term in enumerate(LEAVES)))
    terms = [nsc.Concept(term, id=f"L{n}") for n, term in enumerate(LEAVES)]

    def run(log=None, more=()):
        how = {"solver": nsc.Anneal(steps=2000), "resamples": 0, "propose": True}
        result = nsc.discover([*terms, *more], constraints=nsc.Constraints(decisions=log), **how)
        result.config["terms"]["file"] = str(source)
        return result

    return run(), run


@pytest.mark.parametrize("seed", range(3))
def test_random_reviews_agree_with_a_later_run_that_invents_parents(leaves, seed, tmp_path):
    draft, run = leaves
    reviewer = Reviewer(draft, tmp_path / "first")
    play(reviewer, random.Random(seed), 15, ["noise maker", "wheels", "car", "instrument"])
    later = run(reviewer.log, ["trumpet", "bus"])
    assert_agreement(reviewer, later, ["trumpet", "bus"])
    second = Reviewer(later, tmp_path / "second")
    assert second.downloaded() == second.parents == parents_in(later.graph)


def test_a_renamed_invention_is_one_concept_with_its_children(leaves, tmp_path):
    draft, run = leaves
    reviewer = Reviewer(draft, tmp_path)
    members = set(draft.graph["instrument"])
    reviewer.do("rename", "instrument", name="noise maker")
    assert members <= reviewer.named("queue")
    later = run(reviewer.log)
    assert "instrument" not in later.graph and members <= set(later.graph["noise maker"])


def extension(folder, terms, **options):
    source = folder / "foods.tsv"
    source.write_text(
        "id\tterm\tparent\n" + "".join(f"{n}\t{row}\n" for n, row in enumerate(FOODS, 1))
    )
    placed = nsc.place(terms, source, **options)
    (folder / "out").mkdir(exist_ok=True)
    placed.extended().write(folder / "out" / "taxonomy.tsv")
    return Reviewer(as_result(placed, {"taxonomy": str(source), **options}), folder / "out")


@pytest.mark.parametrize("prefix", [None, "SKU-"])
def test_a_decision_does_not_follow_an_id_that_was_issued_again(prefix, tmp_path):
    ids = [f"{prefix or 'NSC:'}{number}" for number in (1, 2)]
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "decisions.tsv").write_text(
        "action\tterm\tother\tterm_id\tother_id\tstep\n"
        f"accept\tbanana\tfruit\t{ids[0]}\t2\t1\nrename\tleek\tgarden leek\t{ids[1]}\t\t2\n"
        "merge\tmango\tfruit\t\t2\t3\n"
    )
    reviewer = extension(tmp_path, ["potato", "cherry"], id_prefix=prefix)
    assert len(reviewer.state["misfits"]) == 3 and not reviewer.changes()
    assert "mango" not in reviewer.download("reviewed.tsv").read_text()
    reviewer.do("move", "potato", "vegetable")
    assert reviewer.log.read_text().splitlines()[-1].startswith("move\tpotato\tvegetable\t\t3\t")


def test_a_concept_that_was_added_among_other_terms_stays_out(tmp_path):
    Reviewer(shop(), tmp_path).do("rename", "thing", name="goods")
    other = Reviewer(drafted({"bird": {}, "owl": {}}, {("bird", "owl"): 3.0}), tmp_path)
    assert other.downloaded().keys() == {"bird", "owl"} and len(other.state["misfits"]) == 4
    assert Reviewer(drafted({"food": {}, "owl": {}}, {}), tmp_path).parents["food"] == {"goods"}


def test_an_extension_offers_only_its_new_terms_and_leaves_out_the_unplaced(tmp_path):
    reviewer = extension(tmp_path, ["cherry", "zzkx blorf", "qqvx wuzzle"])
    assert reviewer.named("queue") == {"cherry", "zzkx blorf", "qqvx wuzzle"}
    assert "fixed" in reviewer.attempt("move", "law", "food")
    assert "fixed" in reviewer.attempt("merge", "law", "food")
    assert reviewer.downloaded(".tsv").keys() == reviewer.terms.keys() - {
        "zzkx blorf",
        "qqvx wuzzle",
    }
    reviewer.do("accept", "zzkx blorf")
    reviewer.do("omit", "cherry")
    assert reviewer.downloaded(".tsv").keys() == reviewer.terms.keys() - {"qqvx wuzzle"}
    assert [(row[:2], row[-1]) for row in reviewer.changes()] == [
        (("left out", "cherry"), "reviewer"),
        (("added", "zzkx blorf"), "reviewer"),
    ]


def test_a_run_that_extends_a_taxonomy_leaves_its_childless_tops_alone(tmp_path):
    (source := tmp_path / "old.csv").write_text("id,term,parent\nS1,food,\nS3,fruit,S1\nS8,axe,\n")
    result = shop().solve(nsc.Constraints(taxonomy=source))
    result.config["constraints"]["taxonomy"] = str(source)
    reviewer = Reviewer(result, tmp_path)
    assert reviewer.named("fixed") == {"food", "fruit", "axe"} and not reviewer.parents["axe"]
    assert reviewer.downloaded().keys() == set(TERMS) - {"rock"}


def test_the_review_of_a_later_run_downloads_what_it_draws_and_refuses_a_false_undo(tmp_path):
    source = shop_file(tmp_path, ids=False)
    first = Reviewer(shop(), tmp_path / "first")
    first.do("merge", "saws", "saw")
    first.do("rename", "axe", name="hatchet")
    later = rerun(source, first.log, gold=["tool>axe", "tool>saws"], require=["tool>axe"])
    assert later.gold.arcs == (("tool", "hatchet"), ("tool", "saw"))
    second = Reviewer(later, tmp_path / "second")
    assert second.downloaded() == second.parents and second.parents["hatchet"] == {"tool"}
    assert "cannot be undone" in second.attempt("undo")


def test_a_merge_keeps_the_placement_unless_the_synonym_stands_above(tmp_path):
    reviewer = Reviewer(shop(), tmp_path)
    reviewer.do("move", "saws", "rock")
    assert reviewer.do("merge", "saws", "saw")["saw"] == {"rock"}
    reviewer.do("move", "apple", "fruit")
    assert reviewer.do("merge", "apple", "food")["food"] == {"thing"}


def test_a_concept_named_like_an_id_or_a_former_name_is_new(tmp_path):
    reviewer = Reviewer(shop(), tmp_path)
    parents = reviewer.do("add", other="rock", name="S4")
    assert (parents["S4"], parents["apple"]) == ({"rock"}, {"food"})
    reviewer.do("rename", "axe", name="hatchet")
    assert reviewer.state["other_names"] == {str(reviewer.terms["hatchet"]): ["axe"]}
    parents = reviewer.do("add", other="tool", name="axe")
    assert (parents["axe"], parents["hatchet"]) == ({"tool"}, {"food"})


def test_dissolving_moves_only_the_children(tmp_path):
    odds = {("object", "vehicle"): 3.0, ("vehicle", "car"): 9.0, ("vehicle", "bus"): 9.0}
    odds |= {("animal", "dog"): 3.0, ("object", "dog"): 2.0}
    concepts = {name: {"proposed": name == "vehicle"} for arc in odds for name in arc}
    reviewer = Reviewer(drafted(concepts, odds, ["car", "bus", "dog"]), tmp_path)
    parents = reviewer.do("dissolve", "vehicle")
    assert [parents[term] for term in ("car", "bus", "dog")] == [{"object"}, {"object"}, {"animal"}]
    assert {"car", "bus"} <= reviewer.named("queue")


def test_changes_use_present_names_and_credit_the_reviewer(tmp_path):
    reviewer = Reviewer(shop(), tmp_path, follow=False)
    reviewer.do("merge", "saws", "saw")
    reviewer.do("merge", "saw", "axe")
    reviewer.do("rename", "axe", name="hatchet")
    reviewer.do("dissolve", "thing")
    assert reviewer.changes() == [
        ("dissolved", "thing", "", "", "reviewer"),
        ("moved", "food", "thing", "", "reviewer"),
        ("moved", "tool", "thing", "", "reviewer"),
        ("merged", "saw", "", "hatchet", "reviewer"),
        ("renamed", "hatchet", "axe", "hatchet", "reviewer"),
        ("merged", "saws", "", "hatchet", "reviewer"),
    ]


@pytest.mark.parametrize(("typed", "parent"), [("rock", "rock"), ("garden tool", "food")])
def test_a_name_retyped_in_the_file_loses_its_id(typed, parent, tmp_path):
    reviewer = Reviewer(shop(), tmp_path)
    reviewer.do("move", "axe", "tool")
    reviewer.log.write_text(reviewer.log.read_text().replace("\ttool\t", f"\t{typed}\t"))
    reviewer = Reviewer(shop(), tmp_path)
    assert reviewer.do("top", "pear")["axe"] == {parent}
    assert len(reviewer.state["misfits"]) == (typed != parent)
    assert "S2" not in reviewer.log.read_text()


def test_accepting_all_takes_an_arc_as_it_is_shown(tmp_path):
    odds = {("tool", "saw"): 4.5, ("tool", "axe"): 4.0}
    reviewer = Reviewer(drafted({name: {} for name in ("tool", "saw", "axe")}, odds), tmp_path)
    assert 0.985 < reviewer.state["sure"][1][0] < 0.99
    reviewer.do("accept_above", probability=0.99)
    assert reviewer.named("settled") == {"saw"}


def test_a_stale_tab_gets_no_download_and_finishing_twice_records_once(tmp_path):
    records = []
    reviewer = Reviewer(shop(), tmp_path, lambda *_: records.append(1) or "Recorded.")
    stale = reviewer.state["revision"]
    for step in [("finish",), ("finish",), ("top", "axe"), ("finish",)]:
        reviewer.do(*step)
    assert len(records) == 2
    assert reviewer.client.get(f"/api/files/reviewed.ttl?revision={stale}").status_code == 409


def test_terms_that_the_model_calls_kinds_of_each_other_are_suggested_as_synonyms(tmp_path):
    up = {"TV": ["television"], "television": ["media", "tv"], "radio": ["television"]}
    words = {term: {"up": [(word, 0.1) for word in said]} for term, said in up.items()}
    result = replace(drafted({term: {} for term in up}, {}), slot_words=words)
    assert [pair[:2] for pair in Reviewer(result, tmp_path).state["synonyms"]] == [[0, 1]]


def test_a_file_that_cannot_take_the_changes_gives_a_table_of_them(tmp_path):
    rows = [["id", "term", "parent"], [1, "thing", None], [2, "food", "=A2"]]
    source, recorded = saved(workbook(rows), tmp_path / "shop.xlsx", computed("A2", 1)), []
    result = shop(config={"terms": {"file": str(source)}})
    reviewer = Reviewer(result, tmp_path, lambda _, files: recorded.extend(files) or "Recorded.")
    reviewer.do("move", "food", "rock")
    refusal = reviewer.client.get("/api/files/reviewed.xlsx").json()
    assert (
        "formula" in refusal["detail"]
        and "rock" in reviewer.download(refusal["instead"]).read_text()
    )
    reviewer.do("finish")
    assert recorded[-1].name == refusal["instead"] and "formula" in reviewer.state["message"]


def test_the_decisions_of_the_last_release_give_the_graphs_that_they_gave(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[2] / "fixtures" / "release-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    for name, arcs in json.loads(Path("answers.json").read_text())["reviews"].items():
        reviewer = Reviewer(nsc.load(name), tmp_path / name, follow=False)
        drawn = {
            (parent, child) for child, parents in reviewer.parents.items() for parent in parents
        }
        assert drawn == set(map(tuple, arcs)) and not reviewer.state["misfits"]
    later = Reviewer(nsc.load("decided"), tmp_path / "decided")
    assert later.downloaded(".tsv") == later.parents and not later.state["misfits"]
