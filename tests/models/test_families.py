"""Every family of text model against its own plain forward pass, one sentence at a time."""

import re

import numpy as np
import pytest
import torch
import transformers

from nsc.models.download import locate
from nsc.models.text_encoder import TextEncoder
from nsc.options.model import Model, Trainer
from nsc.text.passage import Passage

MASKED, CAUSAL = transformers.AutoModelForMaskedLM, transformers.AutoModelForCausalLM
FAMILIES = {
    "google-bert/bert-base-uncased": (MASKED, "[MASK]"),
    "answerdotai/ModernBERT-base": (MASKED, "[MASK]"),
    "google-bert/bert-base-multilingual-cased": (MASKED, "[MASK]"),
    "distilbert/distilbert-base-uncased": (MASKED, "[MASK]"),
    "FacebookAI/roberta-base": (MASKED, "<mask>"),
    "FacebookAI/xlm-roberta-base": (MASKED, "<mask>"),
    "sentence-transformers/all-MiniLM-L6-v2": (transformers.AutoModel, "[MASK]"),
    # Its config names a masked head that the checkpoint does not hold.
    "sentence-transformers/all-mpnet-base-v2": (transformers.AutoModel, "<mask>"),
    "google-t5/t5-small": (transformers.T5EncoderModel, "<extra_id_0>"),
    "openai-community/gpt2": (CAUSAL, None),
    "EleutherAI/pythia-160m": (CAUSAL, None),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (CAUSAL, None),
}
SENTENCES = [
    ("A kumquat is a kind of [MASK].", "kumquat"),
    ("The cat slept.", "cat"),
    ("They sold Orange juice, tea, and every other sort of [MASK].", "Orange juice"),
]


def passage(text, term):
    slots = tuple(match.span() for match in re.finditer(r"\[MASK\]", text))
    return Passage(text, (re.search(term, text).span(),), slots)


def encode(encoder, passages, **options):
    found = []
    encoder.encode([[p] for p in passages], lambda _, states: found.append(states), **options)
    return found


def plain(network, tokenizer, mask, text, term):
    """The output, the term's tokens and the slot's token."""
    written = text.replace("[MASK]", mask) if mask else text.split(" [MASK]")[0]
    inputs = tokenizer(written, return_tensors="pt")
    start, end = re.search(term, text).span()
    tokens = slice(inputs.char_to_token(start), inputs.char_to_token(end - 1) + 1)
    slot = None
    if "[MASK]" in text:
        slot = inputs.char_to_token(written.index(mask)) if mask else -1
    with torch.no_grad():
        return network(inputs["input_ids"], output_hidden_states=True), tokens, slot


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-4 * float(theirs.abs().max()), rtol=0)


@pytest.mark.parametrize("name", FAMILIES)
def test_states_and_head_equal_the_plain_pass_alone_and_in_a_batch(name):
    loader, mask = FAMILIES[name]
    encoder = TextEncoder(Model(name), Trainer(accelerator="cpu"))
    folder = locate(Model(name))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = loader.from_pretrained(folder, dtype=torch.float32)
    depth = encoder.info.depth
    assert encoder.info.has_head == (loader in (MASKED, CAUSAL))
    assert encoder.info.slot == ("mask" if mask else "next")

    passages = [passage(*sentence) for sentence in SENTENCES]
    together = encode(encoder, passages, layers=[0, 2, -1], head=True)
    (alone,) = encode(encoder, passages[:1], layers=[depth])
    stopped_early = encode(encoder, passages, layers=[2])
    (pieces,) = encoder.pieces(["citrus fruit"])
    assert tokenizer.decode(pieces.ids).strip() == "citrus fruit"
    assert list(np.unique(pieces.words)) == [0, 1]

    for number, sentence in enumerate(SENTENCES):
        output, tokens, slot = plain(network, tokenizer, mask, *sentence)
        for states in (together[number], stopped_early[number], *[alone][number:]):
            for layer in states.spans:
                hidden = output.hidden_states[layer][0]
                assert hidden.shape[1] == encoder.info.width
                assert_close(states.spans[layer][0], hidden[tokens].mean(dim=0))
                if slot is not None:
                    assert_close(states.slots[layer][0], hidden[slot])
        states = together[number]
        if not encoder.info.has_head:
            assert states.head_states is None
        elif slot is not None:
            ours = pieces.rows @ states.head_states[0] + pieces.biases - states.log_normaliser[0]
            assert_close(ours, output.logits[0, slot].log_softmax(dim=0)[pieces.ids])
