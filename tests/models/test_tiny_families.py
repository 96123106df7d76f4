"""Many families, untrained and tiny, against their own forward pass on one sentence at a time."""

import numpy as np
import pytest
import torch
import transformers

from nsc.errors import NSCError
from nsc.models.loading import open_network
from nsc.models.packing import attention_mask, packed_batches
from nsc.models.states import Question
from nsc.models.text_encoder import PACKABLE, TextEncoder, longest_packed_row
from nsc.models.tokens import TokenRow
from nsc.options.model import Model, Trainer
from tests.models import tiny
from tests.models.tiny import GROUPED, describe

CPU = Trainer(accelerator="cpu")
WINDOW = {"sliding_window": 8}
SENTENCES = (
    "the {cat} is a {}",
    "the {cat} is a kind of {}",
    "the {dog} is a {}",
    "a big old {kumquat} is a kind of {}",
)


def gemma3_with_vision():
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 3}
    vision |= {"num_attention_heads": 2, "image_size": 8, "patch_size": 4}
    return transformers.Gemma3Config(
        text_config=tiny.SHAPE | GROUPED, vision_config=vision, mm_tokens_per_image=4
    )


# The class, its options, how it reads, and whether it has a head.
FAMILIES = [
    ("GPT2LMHeadModel", {}, "next", True),
    ("GPTNeoXForCausalLM", {}, "next", True),
    ("LlamaForCausalLM", GROUPED, "next", True),
    ("MistralForCausalLM", GROUPED | WINDOW, "next", True),
    ("Qwen2ForCausalLM", GROUPED, "next", True),
    ("Qwen3ForCausalLM", GROUPED, "next", True),
    ("Olmo2ForCausalLM", {}, "next", True),
    ("Phi3ForCausalLM", {}, "next", True),
    ("GemmaForCausalLM", GROUPED, "next", True),
    ("Gemma2ForCausalLM", GROUPED | WINDOW | {"final_logit_softcapping": 4.0}, "next", True),
    ("Gemma3TextModel", GROUPED | WINDOW, "next", False),
    ("Gemma3ForConditionalGeneration", {"config": gemma3_with_vision}, "next", True),
    ("SmolLM3Model", GROUPED, "next", False),
    ("OPTForCausalLM", {"ffn_dim": 48, "word_embed_proj_dim": 32}, "next", True),
    ("CohereForCausalLM", {"logit_scale": 0.3}, "next", True),
    ("MixtralForCausalLM", GROUPED | {"num_local_experts": 3}, "next", True),
    ("MambaForCausalLM", {"state_size": 4}, "next", True),
    (
        "FalconH1ForCausalLM",
        GROUPED
        | {"lm_head_multiplier": 0.25, "mamba_d_ssm": 32, "mamba_n_heads": 4}
        | {"mamba_d_state": 4, "mamba_chunk_size": 8},
        "next",
        True,
    ),
    ("RecurrentGemmaForCausalLM", {"logits_soft_cap": 4.0, "lru_width": 32}, "next", True),
    ("BertForMaskedLM", {}, "mask", True),
    ("BertModel", {}, "mask", False),
    ("DistilBertForMaskedLM", {"hidden_dim": 48}, "mask", True),
    ("RobertaForMaskedLM", {}, "mask", True),
    ("XLMRobertaForMaskedLM", {"pad_token_id": 1}, "mask", True),
    ("ModernBertForMaskedLM", {"local_attention": 20}, "mask", True),
    ("ModernBertForSequenceClassification", {}, "mask", False),
    ("ModernBertForSequenceClassification", {"decoder_bias": False}, "mask", False),
    ("EsmForMaskedLM", {"position_embedding_type": "rotary"}, "mask", True),
    (
        "MobileBertForMaskedLM",
        {"embedding_size": 16, "intra_bottleneck_size": 16, "num_feedforward_networks": 1},
        "mask",
        True,
    ),
    ("DebertaV2ForMaskedLM", {"legacy": False}, "mask", True),
    ("DebertaV2Model", {}, "mask", False),
    ("ElectraForPreTraining", {"embedding_size": 16}, "mask", False),
    ("AlbertForMaskedLM", {"embedding_size": 16}, "mask", True),
    ("T5EncoderModel", {"d_kv": 16, "d_ff": 48}, "mask", False),
]


@pytest.fixture(scope="module", params=FAMILIES, ids=lambda family: family[0])
def family(request, tmp_path_factory):
    name, options, slot, has_head = request.param
    options = {key: value() if callable(value) else value for key, value in options.items()}
    made, reader = tiny.network(name, **options), tiny.tokenizer(slot == "mask")
    folder = tiny.save(tmp_path_factory.mktemp(name), made, reader)
    encoder = TextEncoder(Model(folder), CPU)
    assert (encoder.info.slot, encoder.info.has_head) == (slot, has_head)
    return made, reader, folder, encoder


@torch.no_grad()
def plain(made, ids):
    """Each layer's states, and the output."""
    output = made(torch.tensor([ids]), output_hidden_states=True)
    hidden = [states[0] for states in output.hidden_states]
    if made.config.model_type == "mamba":
        # It reports each block's output and then the normed last one, but not the embeddings.
        hidden = [made.backbone.embeddings.weight[ids], *hidden[:2], hidden[3]]
    return hidden, output


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=2e-4 * max(1, abs(theirs).max()), rtol=0)


def test_states_and_head_equal_the_models_own(family, passage, encode):
    made, _, _, encoder = family
    states = encode(encoder, *SENTENCES, layers=range(4), head=True)
    early = encode(encoder, *SENTENCES, layers=[1])
    (pieces,) = encoder.pieces(["fruit pie"])
    for number, sentence in enumerate(SENTENCES):
        (row,), _ = encoder.tokens.rows([passage(sentence)])
        span, (slot,) = row.targets[0], row.targets[1]
        hidden, output = plain(made, row.ids)
        close(early.slots[1][number], hidden[1][slot])
        for layer in range(4):
            close(states.spans[layer][number], hidden[layer][list(span)].mean(dim=0))
            close(states.slots[layer][number], hidden[layer][slot])
        if encoder.info.has_head:
            logits = encoder.info.capped(pieces.rows @ states.head_states[number] + pieces.biases)
            expected = output.logits[0, slot].log_softmax(dim=0)[pieces.ids]
            close(logits - states.log_normaliser[number], expected)


def test_a_loaded_model_is_described_and_hooked_as_its_folder_is(family):
    made, reader, _, encoder = family
    network = open_network(Model(made, tokenizer=reader))
    for fact in ("depth", "width", "slot", "has_head", "logit_cap"):
        assert getattr(network.info, fact) == getattr(encoder.info, fact)
    ids = reader("the cat is a dog")["input_ids"]
    hidden, output = plain(made, ids)
    if network.info.has_head:
        close(network.logits(hidden[3]), output.logits[0])
        close(network.logits(hidden[3][0]), output.logits[0, 0])
    if made.config.model_type == "albert":
        with pytest.raises(NSCError, match="cannot be changed"):
            network.hook(1, print)
        return
    for layer in range(4):
        seen = []
        with network.hook(layer, seen.append):
            plain(made, ids)
        close(seen[0][0], hidden[layer])
        with network.hook(layer, lambda states: states.roll(1, dims=-1)):
            assert not torch.allclose(plain(made, ids)[1][0], output[0], atol=1e-4)
    assert torch.equal(plain(made, ids)[1][0], output[0])


def test_a_words_later_tokens_follow_the_chain_rule(family, passage):
    made, _, _, encoder = family
    words = [tuple(found.ids.tolist()) for found in encoder.pieces(["pie", "pies", "fruit dog"])]
    passages = [passage(sentence) for sentence in SENTENCES]
    questions, answers = [Question(passages[:3], words), Question(passages[3:], words[1:])], []
    if encoder.info.slot != "next" or not encoder.info.has_head:
        with pytest.raises(NSCError, match="does not predict next words"):
            encoder.continuations(questions, print)
        return
    encoder.continuations(questions, lambda _, answer: answers.append(answer))
    for question, answer in zip(questions, answers, strict=True):
        for (word, frame), found in np.ndenumerate(answer):
            (row,), _ = encoder.tokens.rows([question.passages[frame]])
            ids = torch.tensor([*row.ids, *question.words[word]])
            logs = plain(made, ids.tolist())[1].logits[0].log_softmax(dim=1)
            close(found, logs[:-1].gather(1, ids[1:, None])[len(row.ids) :].sum())


def test_every_family_whose_rows_lie_end_to_end_is_tested():
    tested = {getattr(transformers, name).config_class.model_type for name, *_ in FAMILIES}
    assert set(PACKABLE) <= tested


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_rows_that_begin_alike_share_their_tokens(attention, passage, encode):
    made = tiny.network("GPT2LMHeadModel", attn_implementation=attention, n_positions=16)
    model = Model(made, tokenizer=tiny.tokenizer(False))
    encoder = TextEncoder(model, CPU)
    assert longest_packed_row(open_network(model))
    rows, _ = encoder.tokens.rows([passage(sentence) for sentence in SENTENCES[:3]])
    (batch,) = encoder.batches(rows)
    assert (sum(len(row.ids) for row in rows), batch.ids.numel()) == (14, 9)
    many = [f"the {{{a}{b}}} is a {{}}" for a in "abcdefghij" for b in "abcdefghij"]
    close(encode(encoder, *many).slots[3][57], encode(encoder, many[57]).slots[3][0])


def test_without_a_start_token_a_term_still_never_stands_first(passage):
    made = tiny.network("Qwen2ForCausalLM", **GROUPED)
    for start, expected in ((2, 2), (None, 3)):
        made.config.bos_token_id = start
        encoder = TextEncoder(Model(made, tokenizer=tiny.tokenizer(False, bos=None)), CPU)
        (row,), _ = encoder.tokens.rows([passage("{cat} is a dog")])
        assert (row.ids[0], row.targets[0]) == (expected, range(1, 2))


def test_a_tokenizer_that_prepends_a_space_adds_none_to_a_words_pieces():
    reader = tiny.tokenizer(False, prepend=True)
    encoder = TextEncoder(Model(tiny.network("Phi3ForCausalLM"), tokenizer=reader), CPU)
    (pieces,) = encoder.pieces(["fruit cat"])
    assert reader.convert_ids_to_tokens(pieces.ids) == ["▁fruit", "▁cat"]


def test_a_head_that_rows_cannot_express_is_not_read():
    made = tiny.network("LlamaForCausalLM")
    made.lm_head = torch.nn.Sequential(made.lm_head, torch.nn.Softplus())
    assert not describe(Model(made, tokenizer=tiny.tokenizer(False))).has_head


def test_a_checkpoint_that_lacks_the_head_it_declares_is_refused(tmp_path):
    tiny.save(tmp_path, tiny.network("LlamaModel"), tiny.tokenizer(False))
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace("LlamaModel", "LlamaForCausalLM"))
    with pytest.raises(NSCError, match="output head that is missing"):
        open_network(Model(tmp_path))


@pytest.mark.parametrize("masked", [True, False])
def test_the_vocabulary_is_the_whole_words_with_their_rows(masked):
    made = tiny.network("BertForMaskedLM" if masked else "LlamaForCausalLM")
    encoder = TextEncoder(Model(made, tokenizer=tiny.tokenizer(masked)), CPU)
    words, rows, biases = encoder.vocabulary()
    assert words == [word for word in tiny.WORDS if word != "a"]
    np.testing.assert_array_equal(rows, np.vstack([p.rows for p in encoder.pieces(words)]))
    np.testing.assert_array_equal(biases, np.hstack([p.biases for p in encoder.pieces(words)]))


def test_packed_sequences_hold_each_row_once_with_little_padding():
    lengths = np.random.default_rng(0).integers(3, 40, 300).tolist()
    rows = [TokenRow([n + 1] * size, {n: range(1, 3)}) for n, size in enumerate([*lengths, 100])]
    batches = list(packed_batches(rows, 1024, 64))
    assert sum(batch.ids.numel() for batch in batches) < 1.05 * (sum(lengths) + 100)
    assert np.bincount(np.hstack([batch.owners for batch in batches])).tolist() == [2] * 301
    for ids, targets, owners, _, layout in batches:
        assert ids.flatten()[targets].tolist() == (owners + 1).tolist()
        attends = attention_mask(layout, torch.float32)[:, 0] == 0
        real = ids > 0
        assert torch.equal(attends[real], (ids[:, :, None] == ids[:, None])[real])
