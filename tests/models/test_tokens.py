import unicodedata
from functools import cache

import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.errors import NSCError
from nsc.models.download import locate
from nsc.models.states import ModelInfo
from nsc.models.tokens import Tokens
from nsc.options.model import Model

BERT, ROBERTA = "google-bert/bert-base-uncased", "FacebookAI/roberta-base"
GPT2, T5 = "openai-community/gpt2", "google-t5/t5-small"


@cache
def tokenizer(name):
    return transformers.AutoTokenizer.from_pretrained(locate(Model(name)))


def info(name):
    return ModelInfo(name, "", 1, 1, "next" if name == GPT2 else "mask", False)


@cache
def tokens(name, pooling="mean", limit=512):
    return Tokens(tokenizer(name), info(name), pooling, limit)


def targets(name, passage, **options):
    """For each state: the tokens that it averages, and their places."""
    rows, _ = tokens(name, **options).rows([passage])
    found = {n: (row.ids[t.start : t.stop], t) for row in rows for n, t in row.targets.items()}
    return [found[number] for number in range(len(found))]


@pytest.mark.parametrize("name", [BERT, ROBERTA, GPT2, T5])
@pytest.mark.parametrize(
    "marked",
    [
        "Educate the cat, then feed the {cat} again.",
        "{cat} food is dear.",
        'He said "{cat}" twice.',
        unicodedata.normalize("NFD", "Élodie née Müller crème: a {cat} sat."),
        "A zero\u200bwidth space, an emoji 🐈 and  two spaces,\r\nthen a {cat}.",
    ],
)
def test_a_span_maps_to_its_own_tokens(name, marked, passage):
    ((ids, _),) = targets(name, passage(marked))
    assert tokenizer(name).decode(ids).strip() == "cat"


def test_the_second_occurrence_is_not_the_first(passage):
    (_, first), (_, second) = targets(BERT, passage("the {cat} saw the {cat}"))
    assert (first, second) == (range(2, 3), range(5, 6))


@pytest.mark.parametrize(
    ("pooling", "expected"), [("mean", "ku ##m ##qua ##t"), ("first", "ku"), ("last", "##t")]
)
def test_pooling_chooses_the_subwords(pooling, expected, passage):
    ((ids, _),) = targets(BERT, passage("a {kumquat} tree"), pooling=pooling)
    assert tokenizer(BERT).convert_ids_to_tokens(ids) == expected.split()


@pytest.mark.parametrize(
    ("name", "special"),
    [(BERT, "[MASK] [SEP]"), (ROBERTA, "<mask> </s>"), (GPT2, "<|endoftext|>")],
)
def test_special_tokens_in_a_users_text_stay_text(name, special, passage):
    (row,), _ = tokens(name).rows([passage(f"She typed {special} near the {{cat}}.")])
    assert not set(row.ids[1:-1]) & set(tokenizer(name).all_special_ids)


def test_each_t5_slot_gets_a_sentinel_of_its_own(passage):
    _, first, second = targets(T5, passage("a {cat} is a {} or a {}."))
    assert tokenizer(T5).convert_ids_to_tokens(first[0] + second[0]) == [
        "<extra_id_0>",
        "<extra_id_1>",
    ]


def test_a_causal_slot_must_come_last(passage):
    with pytest.raises(NSCError, match="reads left to right"):
        tokens(GPT2).rows([passage("a {} is a kind of {cat}.")])


def test_a_causal_target_never_stands_first_and_changes_no_other_target(passage):
    both, _ = tokens(GPT2).rows([passage("{Dogs} chase {cats} all day")])
    (alone,), _ = tokens(GPT2).rows([passage("Dogs chase {cats} all day")])
    assert tokenizer(GPT2).decode(both[0].ids) == "<|endoftext|>Dogs"
    assert both[1].ids == alone.ids == tokenizer(GPT2)("Dogs chase cats")["input_ids"]


def test_a_span_with_no_token_is_refused_by_name(passage):
    with pytest.raises(NSCError, match=r"no token for '\\u200b'"):
        tokens(BERT).rows([passage("a {\u200b} here")])


@pytest.mark.parametrize("name", [BERT, GPT2])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(before=st.integers(0, 90), after=st.integers(0, 90), words=st.integers(1, 30))
def test_a_long_passage_is_windowed_round_its_target(name, passage, before, after, words):
    term = " ".join(["cat"] * words)
    (row,), _ = tokens(name, limit=32).rows(
        [passage(f"{'the ' * before}{{{term}}}{' and' * after}")]
    )
    (target,) = row.targets.values()
    assert len(row.ids) <= 32
    assert tokenizer(name).decode(row.ids[target.start : target.stop]).strip() == term
    if words == 1:
        assert target.start >= min(before, 8)
        assert name == GPT2 or len(row.ids) - target.stop >= min(after, 8)


def test_neighbouring_targets_of_a_long_passage_share_windows(passage):
    rows, _ = tokens(BERT).rows([passage("{cat} " * 2000)])
    assert sorted(number for row in rows for number in row.targets) == list(range(2000))
    assert len(rows) < 20


def test_a_term_longer_than_the_model_reads_is_refused(passage):
    with pytest.raises(NSCError, match="longer than"):
        tokens(BERT, limit=32).rows([passage("{" + "cat " * 40 + "}")])


def test_a_tokenizer_without_offsets_is_refused():
    with pytest.raises(NSCError, match="without character offsets"):
        Tokens(transformers.ByT5Tokenizer(), info(T5), "mean", 512)
