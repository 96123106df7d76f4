import pytest

import nsc
from nsc.text.frames import example_frames

CAPITALS = [("france", "paris"), ("japan", "tokyo"), ("italy", "rome")]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Fewer reference nouns than the built-in ones, so that new frames are quick."""
    path = tmp_path_factory.mktemp("reference") / "nouns.txt"
    nouns = "thing event otter kettle ladder meadow nephew elbow envy treaty comet velvet tax dance"
    path.write_text("\n".join(nouns.split()))
    return nsc.Contexts(reference=path)


def test_part_of_puts_the_whole_above_its_parts(reference):
    terms = ["car", "wheel", "house", "kitchen"]
    graph = nsc.discover(terms, relation="part_of", contexts=reference, resamples=0).graph
    assert {("car", "wheel"), ("house", "kitchen")} <= set(graph.edges)


def test_examples_define_a_relation(reference):
    pairs = [("spain", "madrid"), ("germany", "madrid"), ("madrid", "spain")]
    right, *wrong = nsc.score_pairs(pairs, examples=CAPITALS, contexts=reference)
    assert right > max(wrong)


def test_a_left_to_right_model_gets_the_open_pair_last():
    up, down, *_ = example_frames(CAPITALS[:2], "next")
    assert up.text == "paris : france, tokyo : japan, {term} : [MASK]."
    assert down.text == "france : paris, japan : tokyo, {term} : [MASK]."


@pytest.mark.parametrize("examples", [CAPITALS[:1], [*CAPITALS, ("{term}", "x")]])
def test_unusable_examples_are_refused(examples):
    with pytest.raises(nsc.NSCError, match="example"):
        example_frames(examples)


def test_a_causal_model_knows_direction(reference):
    pairs = [("animal", "dog"), ("fruit", "banana"), ("tool", "hammer")]
    both = [*pairs, *(pair[::-1] for pair in pairs)]
    scores = nsc.score_pairs(both, model="openai-community/gpt2", contexts=reference)
    assert (scores[:3] > scores[3:]).all()


def test_frames_that_cannot_tell_direction_get_a_warning(reference, tmp_path):
    (tmp_path / "frames.tsv").write_text("kind\tframe\nneutral\tthis is {a term}.")
    contexts = nsc.Contexts(frames=tmp_path / "frames.tsv", reference=reference.reference)
    slots, nouns = nsc.discover(["fruit", "apple"], contexts=contexts, resamples=0).notes
    assert "no up or down slot" in slots
    assert "reference nouns" in nouns
