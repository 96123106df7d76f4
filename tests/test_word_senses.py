from dataclasses import replace

import numpy as np
import pytest

from nsc.clouds.cloud import Cloud
from nsc.clouds.senses import WordSenses, best_substitutes
from nsc.pages.report.senses_page import render_senses


def senses_of(term, *groups):
    lines = tuple(line for group in groups for line in group)
    spans = tuple((line.index(term), line.index(term) + len(term)) for line in lines)
    cloud = Cloud(np.random.default_rng(0).normal(size=(len(lines), 4)), lines, spans)
    members = np.split(np.arange(len(lines)), np.cumsum(list(map(len, groups)))[:-1])
    return WordSenses(term, cloud, members, len(lines), {"model": "m", "layer": "1"})


WATER = ["Then the great old hot spring gave water.", "That spring, then, was all water."] * 6
FROST = ["In spring the spring frost ends.", "A spring frost came."] * 4
SENSES = senses_of("spring", WATER, FROST)


def test_telling_words_are_neither_function_words_nor_the_term():
    assert SENSES.telling_words() == [["water"], ["frost"]]


def test_a_lone_sense_gets_its_commonest_words():
    assert senses_of("spring", WATER + FROST).telling_words()[0][:2] == ["water", "frost"]
    assert senses_of("spring", ["spring"]).telling_words() == [[]]


def test_a_general_word_tells_only_beside_the_term():
    side = ["In his left hand was a great key."] * 10
    gone = ["She left at a good time."] * 10
    assert senses_of("left", side, gone).telling_words() == [["hand", "key"], []]


def test_senses_that_differ_by_chance_seldom_get_a_word():
    rng = np.random.default_rng(0)
    words = [a + b + "z" for a in "bcdfghjklmnp" for b in "aeiou"]
    told = 0
    for _ in range(20):
        lines = [" ".join(["left", *rng.choice(words, 6)]) for _ in range(50)]
        told += sum(map(len, senses_of("left", lines[:30], lines[30:]).telling_words()))
    assert told < 10, "of 200 places"


def test_a_substitute_names_the_sense_that_it_fits_best():
    words = ["springs", "the", "Summer", "summers", "well", "winter", "..."]
    fits = np.array([[9, 8, 7, 6, 5, 4, 3], [9, 8, 0, 0, 6, 0, 8]])
    assert best_substitutes("spring", words, fits) == [["summer", "winter"], ["well"]]


@pytest.mark.parametrize(
    ("substitutes", "labels"),
    [((), ["spring#1", "spring#2"]), ([["well"], []], ["spring#1 (well)", "spring#2"])],
)
def test_a_sense_without_substitutes_keeps_its_number(substitutes, labels):
    assert replace(SENSES, substitutes=substitutes).labels == labels


def test_only_a_chosen_number_of_senses_is_called_a_guess():
    assert "k=2, is a guess" in render_senses(replace(SENSES, guessed=True))
    assert "is a guess" not in render_senses(SENSES)
