from dataclasses import replace

import numpy as np
import pytest
import transformers

from nsc.api.scores import Scores
from nsc.clouds.cache import Cache
from nsc.concept import Concept
from nsc.conceptor import Conceptor
from nsc.errors import NSCError
from nsc.evaluation.placing_gold import answers_in, held_out
from nsc.models.download import locate
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.placing import descriptions, extension, network, tuning
from nsc.placing.descriptions import describe
from nsc.placing.evaluation import evaluate_placements
from nsc.placing.features import APERTURE, family_fits, shortlists
from nsc.placing.index import Index, index_of
from nsc.placing.placements import place
from nsc.placing.ranking import WEIGHTS, Placer, Ranking
from nsc.scoring.candidates import Candidates
from nsc.scoring.ranker.weights import load_weights
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy

NEW = {
    "cello": "musical instrument",
    "peach": "fruit",
    "folding chair": "chair",
    "trousers": "clothing",
    "wrench": "tool",
}


@pytest.fixture(scope="module")
def placed(goods):
    return place([*NEW, "quantum chromodynamics", "Violin"], goods)


def test_terms_go_under_their_kind(placed):
    assert {term: placed[term][0].parent for term in NEW} == NEW
    assert placed["peach"][0].path == ("goods", "food", "fruit")
    for term in NEW:
        shares = [one.probability for one in placed[term]]
        assert len(shares) == 5 and shares == sorted(shares, reverse=True) and sum(shares) <= 1
        assert [one.attached for one in placed[term]] == [True] + [False] * 4


def test_a_stranger_is_ranked_but_not_attached(placed):
    assert len(placed["quantum chromodynamics"]) == 5
    assert not placed["quantum chromodynamics"][0].attached


def test_a_small_taxonomy_takes_its_own_kind_and_not_unrelated_words():
    families = {
        "vehicle": "car boat aircraft cycle",
        "car": "sedan taxi jeep limousine hatchback ambulance van",
        "boat": "canoe yacht ferry barge dinghy trawler tugboat",
        "aircraft": "jet glider helicopter airliner biplane airship",
        "cycle": "bicycle tricycle moped scooter tandem",
    }
    arcs = [(parent, child) for parent, row in families.items() for child in row.split()]
    known = Taxonomy(sorted({end for arc in arcs for end in arc}), arcs)
    own = "minivan coupe kayak sailboat catamaran seaplane bomber unicycle motorbike truck"
    others = (
        "democracy mortgage violin shampoo onion grammar kidney sorrow tulip pension chess sofa "
        "vitamin poem tiger algebra wedding qwertyuiop blorptastic zzxq"
    )
    assert len(known.graph) == 30
    assert place(own.split(), known).attached.mean() >= 0.9
    unrelated = place(others.split(), known)
    assert unrelated.attached.mean() <= 0.1
    # Solving the result again, as a review does, attaches no more of them.
    result = extension.as_result(unrelated, {})
    assert set(Scores.of(result).solve().graph.edges) == set(result.graph.edges)


def test_a_term_that_is_already_there_keeps_its_place(placed, goods):
    first = placed["Violin"][0]
    assert (first.parent, first.probability, first.attached) == ("musical instrument", 1, False)
    added = set(placed.extended().graph.edges) - set(goods.graph.edges)
    assert added == {(parent, child) for child, parent in NEW.items()}


def test_a_term_is_placed_alike_in_any_company_and_from_the_cache(placed, goods, monkeypatch):
    monkeypatch.setattr(tuning, "_examples", None)
    alone = place(["peach"], goods)["peach"]
    assert [one.parent for one in alone] == [one.parent for one in placed["peach"]]
    assert alone[0].probability == pytest.approx(placed["peach"][0].probability, abs=1e-4)


def test_definitions_place_an_unknown_name_and_tell_namesakes_apart(goods):
    terms = [
        Concept("zorble", id="z1", definition="a small sweet fruit that grows on vines"),
        Concept("zorble", id="z2", definition="a tool for cutting grooves in wood"),
    ]
    firsts = {key: parents[0].parent for key, parents in place(terms, goods).items()}
    assert firsts == {"zorble [z1]": "fruit", "zorble [z2]": "tool"}


@pytest.mark.parametrize(
    ("concepts", "arcs"),
    [
        (["animal", "dog", "cat", "fruit", "apple"], ["animal dog", "animal cat", "fruit apple"]),
        (["animal", "fruit", "vehicle"], []),
        (["animal"], []),
    ],
)
def test_tiny_and_flat_taxonomies(concepts, arcs):
    parents = place(["horse"], Taxonomy(concepts, map(str.split, arcs)))["horse"]
    assert parents[0].parent == "animal" and len(parents) == len(concepts)


def test_a_name_that_says_nothing_is_not_attached():
    arcs = [("animal", "dog"), ("animal", "cat"), ("fruit", "apple"), ("fruit", "pear")]
    made_up, told = ["zorble", "blenk", "florp", "asdfgh"], ["horse", "mango", "blenk apple"]
    terms = [*made_up, *told, Concept("glorbix", definition="a sour fruit")]
    placed = place(terms, Taxonomy(sorted({end for arc in arcs for end in arc}), arcs))
    assert placed.attached.tolist() == [False] * 4 + [True] * 4
    assert max(placed[name][0].probability for name in made_up) < 0.2
    assert "zorble" in placed.notes[0] and "mango" not in placed.notes[0]


@pytest.mark.parametrize(("terms", "k"), [([], 5), ("cello", 5), (["cello"], 0), (["cello"], 999)])
def test_bad_input_is_refused(goods, terms, k):
    with pytest.raises(NSCError):
        place(terms, goods, k=k)


def test_the_metrics_by_hand(placed, goods):
    gold = [("musical instrument", "cello"), ("vegetable", "peach"), ("chair", "folding chair")]
    gold += [("musical instrument", "Violin"), ("food", "fruit")]
    metrics = evaluate_placements(
        placed, answers_in(gold, placed.concepts, goods), Options()
    ).metrics
    assert metrics["judged"] == 3 and metrics["top1"] == pytest.approx(2 / 3)
    # Fruit and vegetable are at depth 3, and meet at depth 2.
    assert metrics["wu_palmer"] == pytest.approx((1 + 2 / 3 + 1) / 3)
    assert metrics["baseline_ends_in_parent_mrr"] == pytest.approx(1 / 3)
    with pytest.raises(NSCError, match="'fruits and nuts'"):
        answers_in([("fruits and nuts", "peach")], placed.concepts, goods)


def test_held_out_leaves_are_gone(goods):
    concepts, rest, answers = held_out(goods, 6, seed=0)
    assert len(rest.graph) == len(goods.graph) - 6 and not set(concepts) & set(rest.graph)
    restored = {(parent, key) for key, parents in answers.items() for parent in parents}
    assert restored | set(rest.graph.edges) == set(goods.graph.edges)


def test_a_training_example_has_the_features_of_a_truly_new_term(goods):
    index = index_of(goods, Options())
    leaf = index.leaves[:1]
    new = index.known.take(leaf)
    fresh = index_of(goods.changed(remove=[new.concepts[0].label]), Options())
    held, real = (shortlists(one, new) for one in (index.without(leaf)[0], fresh))
    np.testing.assert_allclose(held.features, real.features, atol=1e-4)


def test_tuning_learns_an_odd_convention_and_keeps_the_chance_of_no_parent():
    """Here a term belongs under its first word, and never under the one that it ends in."""
    makers = ["oak", "steel", "glass", "wool", "clay", "paper"]
    things = ["box", "lamp", "bowl", "frame", "tray", "door", "mat", "ring", "cup", "bench"]
    labels = [*makers, *things, *(f"{maker} {thing}" for maker in makers for thing in things)]
    arcs = [(labels.index(label.split()[0]), at) for at, label in enumerate(labels) if " " in label]
    whole = Index(describe([*map(Concept, labels)], Options()), np.array(arcs))
    rest, parents = whole.without(whole.leaves[::7])
    placer, new = Placer.of(rest, Options()), whole.known.take(whole.leaves[::7])
    rankings = replace(placer, tuned=placer.prior).rank(new), placer.rank(new)
    totals = [one.probabilities.sum(axis=1) for one in rankings]
    np.testing.assert_allclose(*totals, atol=1e-4)
    before, after = (one.probabilities[one.parents == parents] / totals[0] for one in rankings)
    assert 1 - after.mean() < (1 - before.mean()) / 2


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".obo", ".rdf", ".graphml", ".txt"])
def test_a_taxonomy_that_has_grown_a_little_is_not_tuned_on_again(
    goods, tmp_path, monkeypatch, suffix
):
    monkeypatch.setattr(tuning, "_ALWAYS_WHOLE", 0)
    monkeypatch.setattr(tuning, "_SIZE_BITS", 3)
    sizes, file, prior = [], tmp_path / f"goods{suffix}", load_weights(WEIGHTS)

    def note_size(index, _leaves, unused, _options):
        sizes.append(index.size - len(unused))
        return []

    monkeypatch.setattr(tuning, "_examples", note_size)
    monkeypatch.setattr(network.Examples, "joined", list)
    monkeypatch.setattr(network, "trained", lambda start, *_, **__: start)
    goods.write(file)
    for parent, terms in [("tool", []), ("saw", ["adze", "axe"]), ("axe", ["maul", "awl", "pick"])]:
        old = read_taxonomy(file)
        new = dict(zip(old.ids_for(terms), terms, strict=True))
        old.changed(add=new, link=[(old.find(parent), id_) for id_ in new]).write(file)
        tuning.tuned(prior, index_of(read_taxonomy(file), Options()), Options(cache_dir=tmp_path))
    assert sizes == [32, 40]


def test_tokens_are_the_same_from_cached_blocks(goods, tmp_path, monkeypatch):
    concepts = list(goods.concepts.values())
    whole = describe(concepts, Options()).tokens
    monkeypatch.setattr(descriptions, "_BLOCK", 8)
    descriptions._tokens(concepts[:-5], Cache(tmp_path))
    for kind, counts in descriptions._tokens(concepts, Cache(tmp_path)).items():
        assert counts.indices.tolist() == whole[kind].indices.tolist()
        assert counts.sum(axis=1).tolist() == whole[kind].sum(axis=1).tolist()
    assert len(list(tmp_path.rglob("*.safetensors"))) == len(concepts) // 8


def test_parts_sum_to_the_networks_log_odds(goods):
    placer = Placer.of(index_of(goods, Options()), Options())
    new = describe([Concept("cello")], Options())
    block, ranking = shortlists(placer.index, new), placer.rank(new)
    odds = network.log_odds(placer.tuned.network, block.features, block.labels).numpy()
    np.testing.assert_allclose(np.diff(ranking.odds[0]), np.diff(np.sort(odds[0])[::-1]), atol=1e-3)
    assert ranking.parts["children"][0, 0] > 0 == np.abs(ranking.parts["definition"]).max()


def test_a_revision_is_a_part_of_its_own():
    ranking = Ranking(np.array([[4, 7]]), {"fit": np.zeros((1, 2)), "shape": np.array([[2.0, 1]])})
    revised = ranking.revised("votes", np.array([[4, 9]]), np.array([[0.2, 0.7]]))
    assert revised.parents.tolist() == [[9, 4]] and revised.parts["shape"].tolist() == [[0, 2]]
    np.testing.assert_allclose(revised.probabilities, [[0.7, 0.2]])


def test_another_encoder_places_terms_with_a_note(goods, placed, tmp_path):
    source = locate(Model(Options().sentence_model))
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(tmp_path)
    transformers.AutoModel.from_pretrained(source, num_hidden_layers=2).save_pretrained(tmp_path)
    other = place(["folding chair"], goods, sentence_model=tmp_path, cache_dir=tmp_path / "cache")
    assert other["folding chair"][0].parent == "chair"
    assert other.provenance["sentence_model"] == str(tmp_path)
    assert "calibrated" in other.notes[-1] and "calibrated" not in " ".join(placed.notes)


def test_a_decided_term_draws_its_like_and_no_other(goods):
    table = extension.as_result(place(["kayak", "sea kayak", "peach"], goods), {}).pairs
    decided = np.flatnonzero(table.children == 0)[2]
    parent, given = table.parents[decided], np.arange(len(table.parents)) == decided
    candidates = Candidates(table.parents, table.children, table.size, table.reverse, given=given)
    gains = table.reranker.follow(table, candidates, table.log_odds)
    rises = candidates.chances(table.log_odds + gains) - candidates.chances(table.log_odds)
    rows = table.parents == parent
    assert rises[rows & (table.children == 1)].item() > 0.5
    assert not gains[~rows].any() and rises[table.children == 2].max() < 0.01


def test_a_family_fit_is_read_from_the_or_of_its_conceptors():
    rng = np.random.default_rng(0)
    states, term = rng.normal(size=(5, 8)), rng.normal(size=8)
    each = [Conceptor.fit(state[None], aperture=APERTURE) for state in states]
    joined = [each[0] | each[1] | each[2], each[3] | each[4]]
    fits = family_fits(states, np.array([0, 0, 0, 2, 2]), term, 3)
    first, last = (term @ conceptor.matrix @ term for conceptor in joined)
    np.testing.assert_allclose(fits, [first, 0, last], rtol=1e-6)


def test_a_corpus_places_made_up_names(goods, tmp_path):
    lines = [
        "She plays the blenk in the orchestra.",
        "He wrote a sonata for blenk and piano.",
        "The boy takes blenk lessons from a famous musician.",
        "They sell tools such as drovits.",
    ]
    (tmp_path / "notes.txt").write_text("\n\n".join(lines))
    placed = place(["blenk", "drovit", "peach"], goods, corpus=tmp_path)
    assert [parents[0].parent for parents in placed.values()] == [
        "musical instrument",
        "tool",
        "fruit",
    ]
    assert "violin" in placed.usages["blenk"].words and placed["blenk"][0].attached
    assert "peach" in placed.notes[-1]
    assert extension.as_result(placed, {}).quotes == {"drovit": {"tool": [lines[-1]]}}


@pytest.mark.parametrize("whole", [1000, 5])
@pytest.mark.parametrize("terms", [["peach", "violin"], ["violin"]])
def test_a_result_holds_what_a_review_needs(goods, monkeypatch, terms, whole):
    monkeypatch.setattr(extension, "WHOLE_RESULT", whole)
    result = extension.as_result(place(terms, goods), {})
    new = set(result.graph.edges) - set(goods.graph.edges)
    assert new == {("fruit", term) for term in terms if term == "peach"}
    assert (len(result.terms) < len(goods.graph)) == (whole == 5)
    assert set(Scores.of(result).solve().graph.edges) == set(result.graph.edges)
    table = result.pairs
    scored = np.isfinite(table.order)
    np.testing.assert_allclose(sum(table.odds_parts.values())[scored], table.log_odds[scored])
