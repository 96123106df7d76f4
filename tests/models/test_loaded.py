"""A user's own model: read as it is, left as it was, and never served stale states."""

import copy
import gc
import pickle
import weakref
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
import transformers

from nsc.clouds.cache import Cache, Entry
from nsc.clouds.extraction import Extraction
from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.engines import choose_engine
from nsc.models.engines.local import LocalEngine
from nsc.models.loaded import checksums
from nsc.models.loading import open_network
from nsc.models.states import Question
from nsc.models.text_encoder import TextEncoder
from nsc.options.model import Engine, Model, Trainer
from tests.models import tiny
from tests.models.tiny import describe

CPU = Trainer(accelerator="cpu")
FRAME = "the {cat} is a {}"


@pytest.fixture
def llama():
    return tiny.network("LlamaForCausalLM", attention_dropout=0.5)


@pytest.fixture
def model(llama):
    return Model(llama, tokenizer=tiny.tokenizer(False))


@pytest.fixture
def extraction(tmp_path):
    def make(model, trainer=CPU):
        info = describe(model, tmp_path / "cache")
        return Extraction(LocalEngine(model, trainer), info, Cache(tmp_path / "cache"))

    return make


@pytest.fixture
def fetch(passage):
    """The last layer's state of a term through the cache, and whether it had to be encoded."""

    def run(extraction, marked=FRAME):
        found, packed = [], []

        def pack(_, layer, states):
            packed.append(layer)
            return Entry({"states": states.spans[layer]})

        extraction.fetch(
            [[passage(marked)]],
            [3],
            lambda *given: found.append(given[2].arrays["states"][0]),
            pack=pack,
            description="",
        )
        return found[0], bool(packed)

    return run


@pytest.mark.parametrize("name", ["LlamaForCausalLM", "AlbertForMaskedLM", "BertForMaskedLM"])
def test_the_model_and_tokenizer_are_left_as_they_were(name, encode):
    made, reader = tiny.network(name).bfloat16().train(), tiny.tokenizer("Masked" in name)
    made.get_input_embeddings().eval()
    for weight in made.parameters():
        weight.grad = torch.ones_like(weight)
    reader(["a", "a dog"], padding=True, truncation=True, max_length=9)

    def state():
        modules = [
            (m.training, len(m._forward_hooks), len(m._forward_pre_hooks), sorted(vars(m)))
            for m in made.modules()
        ]
        weights = [
            (w.data_ptr(), w.dtype, w.requires_grad, w.sum().item(), w.grad is None)
            for w in made.parameters()
        ]
        backend = reader.backend_tokenizer
        return modules, weights, backend.to_str(), backend.encode_special_tokens

    before = state()
    model = Model(made, tokenizer=reader)
    first, again = (encode(TextEncoder(model, Trainer()), FRAME, head=True) for _ in range(2))
    np.testing.assert_array_equal(first.head_states, again.head_states)
    assert state() == before
    pickle.dumps(made)
    for copied in (copy.deepcopy(model).loaded, asdict(model)["loaded"], replace(model).loaded):
        assert copied.network is made and copied.tokenizer is reader


def test_nothing_keeps_a_model_that_its_user_has_dropped(extraction, fetch):
    made = tiny.network("LlamaForCausalLM")
    fetch(extraction(Model(made, tokenizer=tiny.tokenizer(False))))
    alive = weakref.ref(made)
    del made
    gc.collect()
    assert alive() is None


def test_a_loaded_model_gives_its_folders_states_and_finds_its_tokenizer(llama, tmp_path, encode):
    folder = tiny.save(tmp_path, llama, tiny.tokenizer(False))
    loaded = Model(transformers.AutoModelForCausalLM.from_pretrained(folder))
    for weights in ("pretrained", "random"):
        ours, named = (
            encode(TextEncoder(replace(model, weights=weights), CPU), FRAME, head=True)
            for model in (loaded, Model(folder))
        )
        np.testing.assert_allclose(ours.head_states, named.head_states, atol=1e-4)
    with pytest.raises(NSCError, match="a script had loaded"):
        describe(Model(loaded.name))
    assert replace(loaded, name=folder) == Model(folder)


def test_the_cache_notices_weights_changed_in_place(llama, model, extraction, fetch):
    kept = extraction(model)
    first, _ = fetch(kept)
    llama.train()
    model.loaded.tokenizer(["a", "a dog"], padding=True)
    assert not fetch(extraction(Model(llama, tokenizer=model.loaded.tokenizer)))[1]
    llama.model.norm.weight.data[5] += 1
    changed, encoded = fetch(kept)
    assert encoded and np.flatnonzero(abs(changed - first) > 1e-6).tolist() == [5]


def test_states_under_a_hook_are_neither_read_from_the_cache_nor_kept(model, extraction, fetch):
    kept = extraction(model)
    first, _ = fetch(kept)
    for factor in (2, 3):
        with open_network(model).hook(3, lambda states, factor=factor: factor * states):
            np.testing.assert_allclose(fetch(kept)[0], factor * first, atol=1e-4)
    assert len(list(kept.cache.root.rglob("*.safetensors"))) == 1
    assert not fetch(kept)[1]


def test_adapters_are_read_and_the_cache_tells_them_apart(llama, extraction, fetch, encode):
    peft = pytest.importorskip("peft")
    reader = tiny.tokenizer(False)
    bare, _ = fetch(extraction(Model(llama, tokenizer=reader)))
    lora = peft.LoraConfig(r=2, target_modules=["v_proj", "lm_head"], init_lora_weights=False)
    tuned = peft.get_peft_model(llama, lora)
    tuned.add_adapter("other", lora)
    model = Model(tuned, tokenizer=reader)
    kept = extraction(model)
    first, _ = fetch(kept)
    with tuned.disable_adapter():
        np.testing.assert_allclose(fetch(kept)[0], bare, atol=1e-5)
    tuned.set_adapter("other")
    other, _ = fetch(kept)
    assert min(abs(first - bare).max(), abs(other - first).max()) > 0.01

    encoder = TextEncoder(model, CPU)
    states, (pieces,) = encode(encoder, FRAME, head=True), encoder.pieces(["fruit"])
    with torch.no_grad():
        logits = tuned.eval()(**reader("the cat is a", return_tensors="pt")).logits[0, -1]
    ours = pieces.rows @ states.head_states[0] + pieces.biases - states.log_normaliser
    np.testing.assert_allclose(ours, logits.log_softmax(dim=0)[pieces.ids], atol=1e-3)

    prompt = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    prompted = peft.get_peft_model(tiny.network("LlamaForCausalLM"), prompt)
    with pytest.raises(NSCError, match="works through the prompt"):
        describe(Model(prompted, tokenizer=reader))


def test_checksums_notice_a_change_or_a_swap_anywhere():
    weights = torch.randn(3 * 4096 + 5, generator=torch.Generator().manual_seed(0))
    before = checksums(weights.view(torch.uint8))
    for places in ([0, 1], [7, 4096 + 7], [-1, -2]):
        swapped = weights.clone()
        swapped[places] = weights[places[::-1]]
        assert not torch.equal(checksums(swapped.view(torch.uint8)), before)


def test_a_device_map_is_followed_and_offloaded_weights_are_read(llama, tmp_path, encode):
    pytest.importorskip("accelerate")
    reader = tiny.tokenizer(False)
    folder = tiny.save(tmp_path / "model", llama, reader)
    expected = encode(TextEncoder(Model(folder), CPU), FRAME, head=True)
    spread = {"model.embed_tokens": "cpu", "model.layers": "disk", "model.norm": "cpu"}
    spread |= {"model.rotary_emb": "cpu", "lm_head": "disk"}
    loaded = transformers.AutoModelForCausalLM.from_pretrained(folder, device_map=spread)
    assert describe(Model(loaded)).cacheable
    for model in (
        Model(folder, device_map="auto"),
        Model(folder, device_map=spread),
        Model(loaded),
    ):
        states = encode(TextEncoder(model, Trainer()), FRAME, head=True)
        np.testing.assert_allclose(states.log_normaliser, expected.log_normaliser, atol=1e-4)
    assert loaded.lm_head.weight.is_meta


def test_what_would_change_a_loaded_model_is_refused(llama, model):
    for option in ({"quantize": "int8"}, {"dtype": "bfloat16"}, {"device_map": "auto"}):
        with pytest.raises(NSCError, match="left as it is"):
            replace(model, **option)
    for trainer in (Trainer(precision="bf16-true"), Trainer(accelerator="cpu", devices=2)):
        with pytest.raises(NSCError, match="keeps its own devices"):
            TextEncoder(model, trainer)
    with pytest.raises(NSCError, match="cannot send a loaded model"):
        choose_engine(Engine("ray"), model, CPU)
    with pytest.raises(NSCError, match="pass tokenizer="):
        describe(Model(llama))
    with pytest.raises(NSCError, match="goes with a loaded model"):
        Model("gpt2", tokenizer=model.loaded.tokenizer)
    with pytest.raises(NSCError, match="not a transformers model"):
        describe(Model(torch.nn.Linear(2, 2)))


def test_only_new_words_are_continued(model, extraction, passage, monkeypatch):
    kept, frames = extraction(model), [passage(FRAME), passage("a {cat} is the {}")]
    (first,) = kept.continuations([Question(frames, [(8, 9), (8, 10, 11)])])
    asked, answer = [], TextEncoder.continuations

    def watch(self, questions, sink):
        asked.extend(word for question in questions for word in question.words)
        answer(self, questions, sink)

    monkeypatch.setattr(TextEncoder, "continuations", watch)
    questions = [Question(frames, [(8, 10, 11), (12, 9), (8, 9)]), Question(frames[:1], [])]
    for _ in range(2):
        again, none = extraction(model).continuations(questions)
        np.testing.assert_array_equal(again[[2, 0]], first)
    assert asked == [(12, 9)] and none.shape == (0, 1)


@pytest.mark.parametrize("named", [True, False])
def test_a_partly_unknown_word_is_named_once_a_run_cached_or_not(
    named, llama, tmp_path, extraction, fetch, caplog
):
    reader = tiny.tokenizer(False)
    model = Model(tiny.save(tmp_path, llama, reader)) if named else Model(llama, tokenizer=reader)
    for encoded in (True, False):
        caplog.clear()
        run = extraction(model)
        assert fetch(run, "the {café} is a {dog}")[1] == encoded
        fetch(run, "the {café} is a {dog}")
        (record,) = (record for record in caplog.records if record.name.startswith("nsc"))
        assert "part or all of 'café' only as its unknown token" in record.getMessage()


@pytest.mark.parametrize("quantize", [None, "int8"])
def test_berts_cache_keys_are_those_of_the_first_release(quantize, extraction):
    model = Model(quantize=quantize)
    first = {"module": None, "pooling": "mean", "precision": "32", "quantize": quantize}
    first |= {"revision": describe(model).revision, "weights": "pretrained"}
    assert extraction(model, Trainer()).identity == first


def test_each_precision_has_one_key_of_its_own(llama, tmp_path, extraction):
    model = Model(tiny.save(tmp_path, llama, tiny.tokenizer(False)))

    def key(precision="32-true", **options):
        return digest(extraction(replace(model, **options), Trainer(precision=precision)).identity)

    assert len({key(p) for p in (32, "bf16", "bf16-true", 16, "16-true", "64-true")}) == 6
    assert key("bf16") == key("bf16-mixed")
    assert key("bf16-true") == key(dtype=torch.bfloat16)
    assert key(32) == key(dtype="float32", device_map="auto")
    # States of this family that an earlier release cached may have been misread.
    assert extraction(model).identity["edition"] == 2
    with pytest.raises(NSCError, match="disagree"):
        key("16-true", dtype="bfloat16")


def test_half_precision_spares_what_must_stay_in_float32(llama, tmp_path, encode):
    t5 = tiny.network("T5EncoderModel", d_kv=16, d_ff=48)
    folder = tiny.save(tmp_path / "t5", t5, tiny.tokenizer(True))
    encoder = TextEncoder(Model(folder), Trainer(accelerator="cpu", precision="16-true"))
    dense = encoder.network.encoder.block[0].layer[1].DenseReluDense
    during = []
    dense.register_forward_hook(lambda *_: during.append(torch.get_default_dtype()))
    encode(encoder, FRAME)
    assert (dense.wi.weight.dtype, dense.wo.weight.dtype) == (torch.float16, torch.float32)
    assert during == [torch.float32]

    folder = tiny.save(tmp_path / "llama", llama.bfloat16(), tiny.tokenizer(False))
    encoder = TextEncoder(Model(folder, dtype="auto"), CPU)
    encode(encoder, FRAME, head=True)
    assert {weight.dtype for weight in encoder.network.parameters()} == {torch.bfloat16}
    assert encoder.network.model.rotary_emb.inv_freq.dtype == torch.float32


def test_lightning_moves_a_named_model_once_a_call_and_a_loaded_one_never(
    llama, model, tmp_path, encode, monkeypatch
):
    named = Model(tiny.save(tmp_path, llama, tiny.tokenizer(False)))
    for chosen, expected in ((named, 1), (model, 0)):
        encoder, moves = TextEncoder(chosen, CPU), []
        monkeypatch.setattr(encoder.network, "_apply", moves.append)
        encode(encoder, FRAME)
        assert len(moves) == expected


def test_a_full_apple_gpu_gets_one_line(llama, model, encode):
    def fail(*_):
        raise RuntimeError("MPS backend out of memory (MPS allocated: 8.00 GB)")

    encoder = TextEncoder(model, CPU)
    llama.model.norm.register_forward_hook(fail)
    with pytest.raises(NSCError, match="ran out of memory"):
        encode(encoder, FRAME)
