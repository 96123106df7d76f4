"""A GPU against the CPU."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import nsc
from nsc.clouds.embeddings import embed
from nsc.models.eigenvalues import eigenvalues_on
from nsc.models.sentences import load_sentence_encoder, pinned, sentence_model
from nsc.models.text_encoder import TextEncoder
from nsc.options.model import Model, Trainer
from nsc.options.run import Options
from tests.models import tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

CPU = Trainer(accelerator="cpu")
SENTENCES = ("the {cat} is a {}", "the {cat} is a kind of {}", "a big old {kumquat} is a {}")
TERMS = ["fruit", "apple", "pear", "tool", "hammer", "kumquat"]
# Packed under a mask, packed with shared prefixes, and padded.
FAMILIES = ["BertForMaskedLM", "LlamaForCausalLM", "AlbertForMaskedLM"]


@pytest.fixture(params=FAMILIES)
def folder(request, tmp_path):
    made = tiny.network(request.param, initializer_range=0.1)
    return tiny.save(tmp_path / "model", made, tiny.tokenizer("Masked" in request.param))


def devices_of(network):
    return {weight.device.type for weight in network.parameters()}


def arrays(states):
    return states.spans[1], states.slots[3], states.head_states, states.log_normaliser


def test_the_default_trainer_gives_the_cpus_states_on_the_gpu(folder, encode):
    encoder = TextEncoder(Model(folder), Trainer())
    exact = encode(TextEncoder(Model(folder), CPU), *SENTENCES, layers=[1, 3], head=True)
    for _ in range(2):
        found = encode(encoder, *SENTENCES, layers=[1, 3], head=True)
        assert devices_of(encoder) == {"cuda"}
        for ours, theirs in zip(arrays(found), arrays(exact), strict=True):
            assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize("precision", ["bf16-true", "bf16-mixed", "16-true", "16-mixed"])
def test_half_precision_stays_near_float32(folder, encode, precision):
    half, exact = (
        encode(TextEncoder(Model(folder), trainer), *SENTENCES, layers=[1, 3], head=True)
        for trainer in (Trainer(precision=precision), CPU)
    )
    for ours, theirs in zip(arrays(half), arrays(exact), strict=True):
        assert ours.dtype == np.float32
        assert 0 < np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "openai-community/gpt2"])
def test_scores_equal_the_cpus(name, tmp_path):
    (tmp_path / "nouns.txt").write_text("stone\nrain\nchair\nsong\nhorse\nidea")

    def scores(accelerator):
        clouds = nsc.Encoder(
            name,
            trainer=Trainer(accelerator=accelerator),
            contexts=nsc.Contexts(reference=tmp_path / "nouns.txt"),
            cache_dir=tmp_path / accelerator,
        ).clouds(TERMS)
        return [clouds.score(heuristic=one).matrix for one in ("containment", "median")]

    for ours, theirs in zip(scores("gpu"), scores("cpu"), strict=True):
        assert_allclose(ours, theirs, atol=2e-3 * abs(theirs).max())


def test_the_sentence_encoder_gives_the_cpus_embeddings_on_the_gpu(tmp_path):
    exact = embed(TERMS, Options(cache_dir=tmp_path / "cpu", trainer=CPU))
    assert_allclose(embed(TERMS, Options(cache_dir=tmp_path / "gpu")), exact, atol=1e-4)
    info = sentence_model(Options())
    assert devices_of(load_sentence_encoder(pinned(info), info.revision, Trainer())) == {"cuda"}


def test_a_loaded_model_runs_where_it_lies(encode):
    here = tiny.network("LlamaForCausalLM")
    there = copy.deepcopy(here).cuda()
    exact, found = (
        encode(
            TextEncoder(Model(made, tokenizer=tiny.tokenizer(False)), Trainer()),
            *SENTENCES,
            layers=[1, 3],
            head=True,
        )
        for made in (here, there)
    )
    assert (devices_of(here), devices_of(there)) == ({"cpu"}, {"cuda"})
    for ours, theirs in zip(arrays(found), arrays(exact), strict=True):
        assert_allclose(ours, theirs, atol=1e-3)


def test_erasing_changes_the_logits_as_on_the_cpu(tmp_path):
    def logits(device):
        made = tiny.network("GPT2LMHeadModel", max_position_embeddings=256).to(device)
        encoder = nsc.Encoder(made, tokenizer=tiny.tokenizer(False), cache_dir=tmp_path / device)
        ids = torch.tensor([[63, 64, 65, 66, 62]], device=device)
        with encoder.erase(encoder.concept(["cat", "dog"], against=["fruit", "kind", "rain"])):
            erased = made(ids).logits
        return erased.detach().cpu(), made(ids).logits.detach().cpu()

    (erased, plain), (expected, _) = logits("cuda"), logits("cpu")
    assert_allclose(erased, expected, atol=1e-2)
    assert (erased - plain).abs().max() > 0.1


@pytest.mark.parametrize(("count", "size"), [(40_000, 4), (50, 128)])
def test_eigenvalues_from_several_threads_equal_numpys(count, size):
    matrices = np.random.default_rng(0).normal(size=(4, count, size, size))
    matrices += matrices.mT
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(eigenvalues_on("cuda"), matrices))
    assert_allclose(found, np.linalg.eigvalsh(matrices), atol=1e-9)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA devices")
def test_two_gpus_give_the_cpus_states(small_bert, encode):
    many = [f"the {{cat {number}}} is a {{}}" for number in range(9000)]
    found, exact = (
        encode(TextEncoder(Model(small_bert), trainer), *many)
        for trainer in (Trainer(devices=2), CPU)
    )
    assert_allclose(found.slots[3], exact.slots[3], atol=1e-3)
