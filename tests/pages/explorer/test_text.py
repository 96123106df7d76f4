import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.errors import NSCError
from nsc.options.contexts import Corpus
from nsc.pages.explorer import text as module
from nsc.pages.explorer.text import fold, read_text, split_text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("The whale's tail--gone...", ["The", "whale", "'s", "tail", "--", "gone", "..."]),
        ("‘Don’t,’ O’Neil said", ["‘", "Don", "’t", ",", "’", "O", "’", "Neil", "said"]),
        ("<b>x</b>", ["<", "b", ">", "x", "<", "/", "b", ">"]),
        ("cafe\u0301 हिन्दी 白鲸 1851", ["cafe\u0301", "हिन्दी", "白", "鲸", "1851"]),
        ("a\u200b \ufffd \x07b", ["a", "b"]),
    ],
)
def test_words_and_marks(content, words):
    assert split_text(content).forms == words


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Starbuck met J. R. Smith at St. Giles.", "He left!", "“Why?” she asked."],
        ['"It rests on caps."[325]', "The arch is round, i.e. not pointed."],
        ["It weighs 3.5 tons.", "Étienne saw it."],
        ["白鲸来了。", "船沉了。"],
    ],
)
def test_sentences(sentences):
    assert list(split_text(" ".join(sentences)).sentences) == sentences


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    assert split_text("A title\r\n\r\nwrapped\r\nline").sentences == ("A title", "wrapped line")


def test_identity_ignores_case_accent_coding_and_apostrophe_shape():
    text = split_text("Café CAFE\u0301 cafe it's it’s")
    assert text.words.tolist() == [0, 0, 1, 2, 3, 2, 3]
    assert text.vocabulary[fold("CAFÉ")] == 0


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.sampled_from("aB1 .!?\n\"'-é鲸。<") | st.characters(codec="utf-8")))
def test_no_letter_is_lost_and_passages_point_at_the_words(content):
    text = split_text(content + " z")
    ascii_letters = [c for c in content + "z" if c.isascii() and c.isalnum()]
    assert [c for c in "".join(text.forms) if c.isascii() and c.isalnum()] == ascii_letters
    passages = map(text.passage, range(len(text.sentences)))
    assert [p.text[start:end] for p in passages for start, end in p.spans] == text.forms


def test_an_endless_sentence_is_cut_and_the_user_is_told(caplog):
    text = split_text("word " * 2500)
    assert len(text) == 2500
    assert len(text.sentences) == 3
    assert "read in parts" in caplog.text


def test_files_do_not_run_together(tmp_path):
    (tmp_path / "a.txt").write_text("one two")
    (tmp_path / "b.txt").write_text("three")
    assert read_text(Corpus(tmp_path)).sentences == ("one two", "three")


@pytest.mark.parametrize("limit", ["MAX_WORDS", "MAX_CHARACTERS"])
def test_a_text_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(module, limit, 10)
    (tmp_path / "long.txt").write_text("one two three. " * 4)
    with pytest.raises(NSCError, match="limit of 10"):
        read_text(Corpus(tmp_path))


STORY = split_text(
    "Mr. Henry took the jewel-case. Don’t, Mr Henry! I don't know the jewel. Case closed, we do."
)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("jewel case", ["jewel - case"]),
        ("Mr Henry", ["Mr . Henry", "Mr Henry"]),
        ("Mr. Henry", ["Mr . Henry"]),
        ("don't", ["Don ’t", "don 't"]),
        ("don'", ["Don", "don"]),
        ("closed we", ["closed , we"]),
        ("!", ["!"]),
        ("took jewel", []),
        ("?", []),
    ],
)
def test_a_search_passes_over_marks_but_not_over_words_or_sentences(query, found):
    places = STORY.find(query)
    spans = zip(places.starts, places.stops, strict=True)
    assert [" ".join(STORY.forms[start:stop]) for start, stop in spans] == found


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("don'", ["don't"]),
        ("JEWEL-", ["jewel-case"]),
        ("jewel c", ["jewel case"]),
        ("Mr H", ["Mr henry"]),
        ("the ", ["the jewel-case", "the jewel"]),
        ("zebra c", []),
    ],
)
def test_suggestions_go_on_past_marks_and_spaces(typed, offered):
    assert STORY.completions(typed) == offered
    assert all(len(STORY.find(phrase).starts) for phrase in offered)
