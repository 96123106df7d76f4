import numpy as np
import pytest

from nsc.clouds.cache import Cache
from nsc.concept import Concept
from nsc.conceptor import Conceptor
from nsc.errors import NSCError
from nsc.placing import adapting, descriptions, extension, ranker
from nsc.placing.descriptions import describe
from nsc.placing.evidence import APERTURE, family_fits, gather_evidence
from nsc.placing.index import Index
from nsc.placing.marks import answers_in, calibration_error, held_out, mark
from nsc.placing.placements import place
from nsc.placing.ranker import Ranker
from nsc.placing.ranking import index_of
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


def test_a_term_that_is_already_there_keeps_its_place(placed, goods):
    first = placed["Violin"][0]
    assert (first.parent, first.probability, first.attached) == ("musical instrument", 1, False)
    added = set(placed.extended().graph.edges) - set(goods.graph.edges)
    assert added == {(parent, child) for child, parent in NEW.items()}


def test_a_term_is_placed_alike_in_any_company_and_from_the_cache(placed, goods, monkeypatch):
    monkeypatch.setattr(adapting, "lessons_of", None)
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


def test_marks_by_hand(placed, goods):
    gold = [("musical instrument", "cello"), ("vegetable", "peach"), ("chair", "folding chair")]
    gold += [("musical instrument", "Violin"), ("food", "fruit")]
    metrics = mark(placed, answers_in(gold, placed.concepts, goods), Cache(), 0).metrics
    assert metrics["judged"] == 3 and metrics["top1"] == pytest.approx(2 / 3)
    # Fruit and vegetable are at depth 3, and meet at depth 2.
    assert metrics["wu_palmer"] == pytest.approx((1 + 2 / 3 + 1) / 3)
    assert metrics["baseline_ends_in_parent_mrr"] == pytest.approx(1 / 3)
    assert calibration_error(np.full(10, 0.9), np.tile([1, 0], 5)) == pytest.approx(0.4)
    with pytest.raises(NSCError, match="'fruits and nuts'"):
        answers_in([("fruits and nuts", "peach")], placed.concepts, goods)


def test_held_out_leaves_are_gone(goods):
    concepts, rest, answers = held_out(goods, 6, seed=0)
    assert len(rest.graph) == len(goods.graph) - 6 and not set(concepts) & set(rest.graph)
    restored = {(parent, key) for key, parents in answers.items() for parent in parents}
    assert restored | set(rest.graph.edges) == set(goods.graph.edges)


def test_a_lesson_has_the_evidence_of_a_truly_new_term(goods):
    index = index_of(goods, Cache())
    leaf = index.leaves[:1]
    new = index.known.take(leaf)
    fresh = index_of(goods.changed(remove=[new.concepts[0].label]), Cache())
    taught, real = (gather_evidence(one, new) for one in (index.without(leaf)[0], fresh))
    np.testing.assert_allclose(taught.features, real.features, atol=1e-4)


def test_adapting_grows_sure_of_an_odd_habit():
    """Here a term belongs under its first word, and never under the one that it ends in."""
    makers = ["oak", "steel", "glass", "wool", "clay", "paper"]
    things = ["box", "lamp", "bowl", "frame", "tray", "door", "mat", "ring", "cup", "bench"]
    labels = [*makers, *things, *(f"{maker} {thing}" for maker in makers for thing in things)]
    arcs = [(labels.index(label.split()[0]), at) for at, label in enumerate(labels) if " " in label]
    whole = Index(describe([*map(Concept, labels)], Cache()), np.array(arcs))
    rest, parents = whole.without(whole.leaves[::7])
    evidence = gather_evidence(rest, whole.known.take(whole.leaves[::7]))
    prior = Ranker.load()
    tuned = adapting.tuned(prior, adapting.lessons_of(rest, Cache(), 100))
    before, after = (r.probabilities(evidence)[evidence.marks(parents)] for r in (prior, tuned))
    assert 1 - after.mean() < (1 - before.mean()) / 10


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".obo", ".rdf", ".graphml", ".txt"])
def test_a_taxonomy_that_has_grown_a_little_is_not_tuned_on_again(
    goods, tmp_path, monkeypatch, suffix
):
    monkeypatch.setattr(adapting, "_ALWAYS_WHOLE", 0)
    monkeypatch.setattr(adapting, "_SIZE_BITS", 3)
    sizes, file = [], tmp_path / f"goods{suffix}"

    def note_size(index, *_, left_out, **__):
        sizes.append(index.size - len(left_out))

    monkeypatch.setattr(adapting, "lessons_of", note_size)
    monkeypatch.setattr(adapting, "tuned", lambda prior, _: prior)
    goods.write(file)
    for parent, terms in [("tool", []), ("saw", ["adze", "axe"]), ("axe", ["maul", "awl", "pick"])]:
        old = read_taxonomy(file)
        new = dict(zip(old.ids_for(terms), terms, strict=True))
        old.changed(add=new, link=[(old.find(parent), id_) for id_ in new]).write(file)
        adapting.adapted(Ranker.load(), index_of(read_taxonomy(file), Cache()), Cache(tmp_path))
    assert sizes == [32, 40]


def test_concepts_left_out_of_the_lessons_might_never_have_been_there(goods):
    index = index_of(goods, Cache())
    family = min((index.children[row] for row in index.parents.of(index.leaves)[1]), key=len)
    assert np.isin(family, index.leaves).all()
    lessons = adapting.lessons_of(index, Cache(), 100, left_out=family)
    expected = adapting.lessons_of(index.without(family)[0], Cache(), 100)
    assert lessons.right.any() and np.array_equal(lessons.right, expected.right)
    assert np.array_equal(lessons.evidence.features, expected.evidence.features)


def test_tokens_are_the_same_from_cached_blocks(goods, tmp_path, monkeypatch):
    concepts = list(goods.concepts.values())
    whole = describe(concepts, Cache()).tokens
    monkeypatch.setattr(descriptions, "_BLOCK", 8)
    descriptions._tokens(concepts[:-5], Cache(tmp_path))
    for kind, counts in descriptions._tokens(concepts, Cache(tmp_path)).items():
        assert counts.indices.tolist() == whole[kind].indices.tolist()
        assert counts.sum(axis=1).tolist() == whole[kind].sum(axis=1).tolist()
    assert len(list(tmp_path.rglob("*.safetensors"))) == len(concepts) // 8


def test_parts_sum_to_the_gaps_between_logits(goods):
    evidence = gather_evidence(index_of(goods, Cache()), describe([Concept("cello")], Cache()))
    prior = Ranker.load()
    sums = prior.parts(evidence, np.arange(10)[None]).sum(axis=2)[0]
    np.testing.assert_allclose(np.diff(sums), np.diff(prior.logits(evidence)[0, :10]), atol=1e-3)


def test_gradients_are_those_of_the_likelihood():
    rng = np.random.default_rng(0)
    shapes = {"hidden": (4, 3), "bias": 3, "out": 3, "direct": 4, "elsewhere": 1}
    w, step = ({name: rng.normal(size=shape) for name, shape in shapes.items()} for _ in range(2))
    inputs, closed = rng.normal(size=(2, 3, 4)), np.array([[0, 0, 0, 0], [0, 0, 1, 1]], bool)
    right = np.array([[1, 0, 1, 0], [0, 1, 0, 0]], bool)

    def loss(size):
        odds = np.exp(ranker._forward({n: w[n] + size * step[n] for n in w}, inputs, closed)[0])
        return -np.log((odds * right).sum(axis=1) / odds.sum(axis=1)).sum() / ranker._BATCH

    slopes = ranker._gradients(w, inputs, closed, right)
    expected = (loss(1e-6) - loss(-1e-6)) / 2e-6
    assert sum((slopes[n] * step[n]).sum() for n in w) == pytest.approx(expected, rel=1e-4)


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
    assert set(result.solve().graph.edges) == set(result.graph.edges)
    table = result.pairs
    scored = np.isfinite(table.order)
    np.testing.assert_allclose(sum(table.odds_parts.values())[scored], table.log_odds[scored])
