from dataclasses import replace

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.word_senses import WordSenses
from nsc.pages.report.senses_page import render_senses

LINES = (
    "Then that great hot spring gave water.",
    "Then that great spring had hot water.",
    "That great spring, then, was all water.",
    "In spring the spring frost ends.",
    "A spring frost came, and spring rain.",
)
CLOUD = Cloud(
    np.random.default_rng(0).normal(size=(len(LINES), 4)),
    contexts=LINES,
    spans=tuple((line.index("spring"), line.index("spring") + 6) for line in LINES),
)
SENSES = WordSenses(
    "spring", CLOUD, [np.arange(3), np.arange(3, 5)], 5, {"model": "m", "layer": "1"}
)


def test_telling_words_are_neither_function_words_nor_the_term():
    assert SENSES.telling_words() == [["water", "hot"], ["frost"]]


def test_a_lone_sense_gets_its_commonest_words():
    assert replace(SENSES, members=[np.arange(5)]).telling_words() == [["water", "frost", "hot"]]


def test_only_a_chosen_number_of_senses_is_called_a_guess():
    assert "k=2, is a guess" in render_senses(replace(SENSES, guessed=True))
    assert "is a guess" not in render_senses(SENSES)
