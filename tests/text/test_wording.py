import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.concept import Concept
from nsc.text.wording import FEATURES, Wording, pair_features, wording_features


def read(parent, child, definition=None, synonyms=()):
    pair = (
        Wording(Concept(parent, synonyms=synonyms)),
        Wording(Concept(child, definition=definition)),
    )
    return dict(zip(FEATURES, pair_features(*pair), strict=True))


def test_endings_ignore_case_number_and_underscores():
    assert read("Galaxies", "spiral_galaxy")["ends_in_label"]
    assert not read("spiral galaxy", "Galaxies")["ends_in_label"]
    assert not read("ant", "plant")["ends_in_label"]
    assert read("chemistry", "biochemistry")["ends_in_letters"]


def test_a_synonym_or_a_listed_thing_counts_as_a_name():
    assert read("Pots & Pans", "flower pot")["ends_in_name"]
    assert read("automobile", "sports car", synonyms=["car"])["ends_in_name"]
    assert read("history", "history of art")["same_head"]
    assert not read("art", "history of art")["same_head"]


def test_the_genus_is_named_earlier_than_the_rest():
    text = "A sloop is a kind of boat with one mast."
    boat, mast, sloop = (read(name, "sloop", text) for name in ("Boats", "mast", "sloop"))
    assert boat["named_early"] == 1 > mast["named_early"] > 0
    assert boat["named_as_kind"] and not mast["named_as_kind"]
    assert not sloop["named"]


def test_a_definition_that_does_not_repeat_its_term_is_read_whole():
    assert read("star", "dwarf star", "A dwarf star that is faint")["named"]
    assert read("dog", "pug", "a small dog whose face is flat")["named"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=4, max_size=4))
def test_any_text_gives_shares(texts):
    both = [Wording(Concept(texts[at], definition=texts[at + 1])) for at in (0, 2)]
    values = wording_features(both, np.array([0, 1]), np.array([1, 0]))
    assert values.shape == (2, len(FEATURES))
    assert ((values >= 0) & (values <= 1)).all()
