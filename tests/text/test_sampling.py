import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.options.contexts import Contexts, Corpus
from nsc.text import sampling, scanner
from nsc.text.cleaning import clean_blocks
from nsc.text.corpus import corpus_files
from nsc.text.lexicon import Lexicon
from nsc.text.samples import Sample, merge, sample_warnings
from nsc.text.sampling import sample_contexts, sample_files, sample_key

ALL = Contexts(max=None)
PUBLISHED = Contexts(max=None, unit="characters", window=300, match="verbatim")


@pytest.fixture
def sample(tmp_path):
    def sample(text, terms, contexts=ALL, seed=0):
        path = tmp_path / "corpus.txt"
        path.write_bytes(text.encode())
        return sample_files([path], Corpus(path), terms, contexts, seed)

    return sample


def marked(sample):
    return sorted(
        f"{p.text[:start]}[{p.text[start:end]}]{p.text[end:]}"
        for p in sample.passages
        for start, end in p.spans
    )


def scan(blocks, terms, contexts, seed=0):
    reader = scanner.Scanner(Lexicon({term: Concept(term) for term in terms}), contexts, seed)
    reader.scan(blocks)
    return reader.samples()


def test_the_second_occurrence_is_not_the_first(sample):
    found = sample("Educate the cat, said the cat.", ["cat"])["cat"]
    assert marked(found) == ["Educate the [cat], said the cat.", "Educate the cat, said the [cat]."]


@pytest.mark.parametrize(
    "written", ["hot  dog", "hot\r\ndog", "hot-dog", "hot-\ndog", "hot\xa0dog"]
)
def test_a_phrase_may_be_wrapped_or_hyphenated_and_keeps_its_words(sample, written):
    found = sample(f"A {written} fell. The dog ate it.", ["hot dog", "dog"])
    assert found["hot dog"].occurrences == 1
    assert marked(found["dog"]) == ["The [dog] ate it."]


def test_a_phrase_does_not_cross_a_paragraph_or_a_dash(sample):
    found = sample("It was hot\n\nDog days. So hot--dog days. Hot, dog.", ["hot dog", "dog"])
    assert (found["hot dog"].occurrences, found["dog"].occurrences) == (0, 3)


@pytest.mark.parametrize("term", ["caf\xe9", "cafe\u0301"])
def test_accents_and_invisible_marks_do_not_shift_a_span(sample, term):
    found = sample("E\u0301le\u0300ve İ 😀 \u200bCAFE\u0301\u200b ca\xadf\xe9s", [term, "cafe"])
    assert marked(found[term]) == ["Élève İ 😀 CAFÉ [cafés]", "Élève İ 😀 [CAFÉ] cafés"]
    assert found["cafe"].occurrences == 0


def test_a_word_window_has_its_width_and_stays_in_its_sentence(sample):
    text = 'He said "no." Then Mr. Hill saw e.g. a cat run off to the far hills. A cat! Gone.'
    assert marked(sample(text, ["cat"], Contexts(window=5))["cat"]) == [
        "A [cat]!",
        "Mr. Hill saw e.g. a [cat] run off to the far",
    ]


def test_a_character_window_keeps_the_whole_sentences_in_reach(sample):
    sentences = [f"Sentence {n:02} runs on for fifty characters in all." for n in range(20)]
    text = " ".join(sentences[:10]) + "\n\nThe cat sat.\n\n" + " ".join(sentences[10:])
    expected = " ".join([*sentences[4:10], "The [cat] sat.", *sentences[10:16]])
    assert marked(sample(text, ["cat"], PUBLISHED)["cat"]) == [expected]


def test_a_character_window_in_an_endless_sentence_keeps_whole_words(sample):
    [context] = marked(sample("abcdef " * 99 + "cat" + " abcdef" * 99, ["cat"], PUBLISHED)["cat"])
    assert context == "abcdef " * 42 + "[cat]" + " abcdef" * 42


def test_a_context_stays_inside_its_document(sample):
    text = (
        '<doc id="1">\nOne.\n</doc>\n<doc id="2">\nA cat.\n</doc>\n<doc id="3">\nThree.\n</doc>\n'
    )
    assert marked(sample(text, ["cat"], PUBLISHED)["cat"]) == ["A [cat]."]


def test_a_repeated_sentence_counts_once_whatever_its_neighbours(sample):
    text = "".join(f"Line {n} ends here. The cat sat.\n" for n in range(9000)) + "A cat ran."
    found = sample(text, ["cat"], Contexts())["cat"]
    assert (found.occurrences, marked(found)) == (9001, ["A [cat] ran.", "The [cat] sat."])


def test_every_context_is_equally_likely(tmp_path):
    blocks = ["".join(f"A cat is number {n:03}. " for n in range(200))]
    drawn = Counter()
    for seed in range(300):
        found = scan(blocks, ["cat"], Contexts(max=20), seed)["cat"]
        drawn.update(passage.text for passage in found.passages)
    assert len(drawn) == 200
    chi_square = sum((count - 30) ** 2 / 27 for count in drawn.values())
    assert 140 < chi_square < 270  # 199 degrees of freedom


def test_a_sample_is_the_start_of_a_larger_one_and_depends_on_the_seed_alone(sample):
    text = "".join(f"A cat and {n} dogs met. " for n in range(20_000))
    few = sample(text, ["cat"], Contexts(max=10))["cat"]
    assert few.passages == sample(text, ["dog", "cat"])["cat"].passages[:10]
    assert few.passages != sample(text, ["cat"], Contexts(max=10), seed=1)["cat"].passages


def test_shards_and_cores_merge_to_the_sample_of_one_pass(tmp_path, monkeypatch):
    for part in range(3):
        lines = (
            f"The cat saw {n} mice and other cats, é. " for n in range(50 * part, 50 * part + 80)
        )
        (tmp_path / f"{part}.txt").write_text("".join(lines), "latin-1" if part else "utf-8")
    corpus, terms, contexts = Corpus(tmp_path), ["cat", "mouse", "absent"], Contexts(max=30)
    shards = [sample_files([file], corpus, terms, contexts, 0) for file in corpus_files(corpus)]
    whole = sample_contexts(corpus, terms, contexts, 0)
    assert merge(shards, contexts) == merge(shards[::-1], contexts) == whole
    monkeypatch.setattr(sampling, "reading_seconds", lambda _: 60)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    assert sample_contexts(corpus, terms, contexts, 0) == whole
    [warning] = sample_warnings(whole)
    assert "2 corpus files ('1.txt', '2.txt') is not Unicode" in warning
    assert (whole["mouse"].occurrences, len(whole["mouse"].passages)) == (240, 30)


def test_a_hyphenated_word_is_joined_and_a_ligature_opened(sample):
    text = "A car-\r\npet, a vege\xad\ntable, a T-\ncell, a ﬁsh, son-in-\nlaw, dog-\nand catnap."
    terms = ["carpet", "vegetable", "T-cell", "fish", "son-in-law", "dog", "car", "pet", "table"]
    assert [found.occurrences for found in sample(text, terms).values()] == [1] * 6 + [0] * 3


def test_chinese_is_joined_across_lines_and_cut_into_sentences(sample):
    found = sample("天很冷。他说：“好！”我吃了一个西\n瓜，很甜。天黑了。", ["西瓜"])
    assert marked(found["西瓜"]) == ["我吃了一个[西瓜]，很甜。"]


@pytest.mark.parametrize(
    ("term", "text", "cause"),
    [
        ("포도", "포도는 달다. 포도를 샀다. 이 포도.", "Korean attaches particles"),
        ("חתול", "החתול ישן. לחתול יש זנב. חָתוּל", "Hebrew attaches prefixes"),
        ("قمر", "القمر جميل. وقمر آخر. قَمَر", "Arabic script attaches"),
    ],
)
def test_attached_words_are_warned_of_and_can_be_matched(sample, term, text, cause):
    found = sample(text, [term])
    [warning] = sample_warnings(found)
    assert found[term].occurrences == 1
    assert cause in warning and term in warning and "contexts.match=substring" in warning
    found = sample(text, [term], Contexts(match="substring"))
    assert (found[term].occurrences, sample_warnings(found)) == (3, [])


def test_an_acronym_seen_only_in_another_case_is_named(sample):
    [warning] = sample_warnings(sample("dna tells us of the US", ["DNA", "US", "RNA"]))
    assert "has 'DNA' only" in warning


def test_spellings_are_counted_and_survive_the_cache(sample):
    concepts = {"cat": Concept("cat", synonyms=["moggy"]), "pet": Concept("pet")}
    found = sample("Cats, cats, cats and other pets. A moggy.", concepts)["cat"]
    assert list(found.spellings.items()) == [("cats", 2), ("Cats", 1), ("moggy", 1)]
    assert found.occurrences == 4 and found.statements
    assert Sample.from_json(json.loads(json.dumps(found.to_json()))) == found


def test_a_qualifier_or_a_definition_picks_the_contexts(sample):
    concepts = {
        "bird": Concept("crane (bird)"),
        "machine": Concept("crane", id="m", definition="A machine that lifts a load."),
    }
    plain = "".join(f"I saw crane {n}.\f" for n in range(50))
    text = plain + "A crane flew. Birds do.\fThe crane dropped its load.\fI saw crane 1. A bird!"
    few, every = sample(text, concepts, Contexts(min=1, max=2)), sample(text, concepts)
    assert marked(few["bird"]) == ["A [crane] flew.", "I saw [crane] 1."]
    assert few["machine"].passages[0].text == "The crane dropped its load."
    assert [(found.occurrences, len(found.passages)) for found in every.values()] == [(53, 51)] * 2


def test_the_key_follows_all_that_decides_a_sample(tmp_path):
    (tmp_path / "a.txt").write_text("A cat.")
    corpus = Corpus(tmp_path)
    keys = [
        sample_key(corpus, ["cat", "dog"], ALL, 0),
        sample_key(
            corpus, {"dog": Concept("dog"), "cat": Concept("cat", synonyms="moggy")}, ALL, 0
        ),
        sample_key(Corpus(tmp_path, language="de"), ["cat", "dog"], ALL, 0),
        sample_key(corpus, ["cat", "dog"], Contexts(max=None, match="substring"), 0),
    ]
    assert len(set(keys)) == 4 and sample_key(corpus, ["dog", "cat"], ALL, 0) == keys[0]


def test_an_empty_corpus_is_refused(tmp_path):
    (tmp_path / "empty.txt").write_text(" \n")
    with pytest.raises(NSCError, match="holds no text"):
        sample_contexts(Corpus(tmp_path), ["cat"], ALL, 0)


@pytest.mark.parametrize("unit", ["hot dog ", "hot-dog,"])
def test_one_endless_line_loses_no_occurrence_between_blocks(sample, unit):
    found = sample(unit * 50_000, ["hot dog", "dog"], Contexts())
    assert (found["hot dog"].occurrences, found["dog"].occurrences) == (50_000, 0)
    assert max(len(passage.text) for passage in found["hot dog"].passages) < 300


WORDS = ["cat", "Cats", "hot dog", "dog", "Mr.", "end.", '"so!"', "\n", "\n\n", "\f", "é", "x" * 90]
WORDS += ["such as", "and other", "is a"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=40),
    st.integers(1, 500),
    st.sampled_from([Contexts(window=2, max=9), Contexts(unit="characters", window=40, max=None)]),
)
def test_the_cuts_between_blocks_change_nothing(words, size, contexts):
    text = "".join(clean_blocks([" ".join(f"{' '.join(words)} {n}" for n in range(30))]))
    terms = ["cat", "dog (end)", "dog (so)", "hot dog"]
    whole = scan([text], terms, contexts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanner, "_BATCH", 0)
        assert scan(re.findall(f"(?s).{{1,{size}}}", text), terms, contexts) == whole
    for passage in whole["cat"].passages:
        assert passage.text[slice(*passage.spans[0])] in ("cat", "Cats")
        assert "\n" not in passage.text
