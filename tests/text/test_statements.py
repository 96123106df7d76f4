import pytest

from nsc.options.contexts import Contexts, Corpus
from nsc.text.sampling import sample_files

TERMS = ["animal", "dog", "cat", "mouse", "food", "pet"]


@pytest.fixture
def stated(tmp_path):
    def stated(text):
        path = tmp_path / "corpus.txt"
        path.write_text(text)
        samples = sample_files([path], Corpus(path), TERMS, Contexts(min=1, max=1), 0)
        return {f"{s.parent}>{key}": s for key, found in samples.items() for s in found.statements}

    return stated


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We keep animals such as dogs, okapis, cats and mice.", "dog cat mouse"),
        ("Many kinds of animals, including the wild dog, live here.", "dog"),
        ("He fears animals, especially mice that squeak at a cat.", "mouse"),
        ("Dogs, cats, okapis and other small animals panicked.", "dog cat"),
        ("Is a dog or any other animal in there?", "dog"),
        ("The cat is a small, furry animal with claws.", "cat"),
        ("A mouse is a kind of animal.", "mouse"),
        ("Dogs are animals.", "dog"),
    ],
)
def test_a_stated_relation_is_found_and_quoted(stated, text, expected):
    found = stated(f"It rained all day. {text} Then night fell.")
    assert set(found) == {f"animal>{child}" for child in expected.split()}
    assert {said.quotes for said in found.values()} == {(text,)}


@pytest.mark.parametrize(
    "text",
    [
        "They sell to animals such as dog owners.",
        "Enemies of animals such as cats abound.",
        "The bowl of the dog is a food.",
        "A dog is not an animal.",
        "The cat is an animal hater.",
        "The dog and the other animal left.",
        "Sea-dogs and other animals eat food.",
        "He saw the animals. Such as dogs are, they bite.",
        "Animals such as animals.",
    ],
)
def test_a_near_miss_states_nothing(stated, text):
    assert stated(text) == {}


def test_every_occurrence_counts_and_the_shortest_are_quoted(stated):
    said = stated("".join(f"Dogs and other pets, {'z' * n}. " for n in range(9, 1, -1)))["pet>dog"]
    assert said.count == 8
    assert said.quotes == tuple(f"Dogs and other pets, {'z' * n}." for n in (2, 3, 4))
