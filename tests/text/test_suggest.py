import pytest

from nsc.errors import NSCError
from nsc.options.contexts import Corpus
from nsc.text import suggest
from nsc.text.suggest import suggest_terms

TEXT = """The kiln was hot, and the potters waited for a time. A potter lifted the lid of the kiln.
The salt glaze was on the jugs, as Marta had hoped. She sold a jug in the Harbour.
The glaze is thin.
"""


def test_nouns_and_phrases_are_kept_and_names_verbs_and_general_words_are_not(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT * 5)
    terms = suggest_terms(Corpus(tmp_path), 20)
    assert {"kiln", "jug", "glaze", "salt glaze", "lid"} <= set(terms)
    assert not {"jugs", "time", "marta", "harbour", "waited", "hot", "hoped"} & set(terms)
    assert suggest_terms(Corpus(tmp_path), 2) == terms[:2]


def test_a_text_with_no_english_nouns_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("Der Hund bellt. " * 9)
    with pytest.raises(NSCError, match=r"found 0 .*terms\.file"):
        suggest_terms(Corpus(tmp_path), 20)


def test_a_real_book_gives_its_subject_even_when_memory_is_short(shared_data, monkeypatch):
    monkeypatch.setattr(suggest, "MOST_CANDIDATES", 3000)
    book = Corpus(shared_data / "gutenberg" / "scottish-cathedrals-and-abbeys.txt.gz")
    assert {"church", "nave", "transept", "abbey", "parish church"} <= set(suggest_terms(book, 25))
