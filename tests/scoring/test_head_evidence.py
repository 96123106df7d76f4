"""The head's readings on left-to-right models, against the model's own probabilities."""

import numpy as np
import pytest
import torch

import nsc
from nsc.clouds.gather import gather
from nsc.errors import NSCError
from nsc.models.text_encoder import TextEncoder
from nsc.scoring.head_evidence import HeadEvidence
from tests.models import tiny

# One token; a plural that extends the singular; and one that departs from it.
FORMS = {"cat": ["cat"], "fruit pie": ["fruit pie"], "woman": ["woman", "women"]}


@pytest.fixture
def made():
    return tiny.network("Gemma2ForCausalLM", **tiny.GROUPED, final_logit_softcapping=2.0)


@pytest.fixture
def encoder(made, tmp_path):
    (tmp_path / "frames.tsv").write_text("up\tthe {term} is a [MASK]\ndown\t{a term} of [MASK]\n")
    (tmp_path / "nouns.txt").write_text("dog\nkind\nox\nelm\n")
    contexts = nsc.Contexts(frames=tmp_path / "frames.tsv", reference=tmp_path / "nouns.txt")
    reader = tiny.tokenizer(False)
    return nsc.Encoder(made, tokenizer=reader, contexts=contexts, cache_dir=tmp_path / "cache")


def frames_of(encoder):
    return gather(list(FORMS), encoder.options).frames


@torch.no_grad()
def chance(made, text, word):
    reader = tiny.tokenizer(False)
    ids = reader(f"{text} {word}", return_tensors="pt").input_ids
    logs = made(ids).logits[0, :-1].log_softmax(dim=1).gather(1, ids[0, 1:, None])
    return float(logs[len(reader(text).input_ids) - 1 :].double().sum().exp())


def test_a_term_gets_its_whole_probability_under_a_capped_head(made, encoder):
    frames, terms = frames_of(encoder).take(np.array([2, 0, 1])), ["woman", "cat", "fruit pie"]
    hosts, guests = np.divmod(np.arange(9), 3)
    found = HeadEvidence(frames)(hosts, guests)
    expected = [
        sum(chance(made, f"the {terms[host]} is a", form) for form in FORMS[terms[guest]])
        for host, guest in zip(hosts, guests, strict=True)
    ]
    np.testing.assert_allclose(found["up"], np.log(expected), atol=1e-3)
    np.testing.assert_allclose(found["itself_up"][::3], found["up"][::4], atol=1e-4)


def test_the_model_is_asked_only_about_the_pairs_that_are_read(encoder, monkeypatch):
    evidence, asked, answer = HeadEvidence(frames_of(encoder)), [], TextEncoder.continuations

    def watch(self, questions, sink):
        asked.extend((question.passages[0].text, len(question.words)) for question in questions)
        answer(self, questions, sink)

    monkeypatch.setattr(TextEncoder, "continuations", watch)
    pairs = np.array([0, 1]), np.array([2, 0])
    first = evidence(*pairs)
    again = HeadEvidence(frames_of(encoder))(*pairs)
    assert asked == [("the cat is a [MASK]", 2)]
    np.testing.assert_array_equal(first["down"], again["down"])


def test_clouds_are_not_scored_with_weights_that_have_changed_since(made, encoder):
    clouds = encoder.clouds(list(FORMS))
    made.model.norm.weight.data += 1
    with pytest.raises(NSCError, match="changed since these clouds were made"):
        clouds.score()
    assert set(encoder.clouds(list(FORMS)).score().solve().graph) == set(FORMS)
