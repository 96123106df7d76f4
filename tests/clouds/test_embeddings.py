import numpy as np
import pytest
import torch
import transformers

from nsc.clouds import embeddings
from nsc.clouds.embeddings import embed
from nsc.errors import NSCError
from nsc.models.download import locate
from nsc.models.engines.local import LocalEngine
from nsc.options.model import Model, Trainer
from nsc.options.run import Options


def test_an_embedding_is_the_unit_mean_of_a_plain_pass(tmp_path):
    texts = ["quasar", "", "a small songbird that nests under the eaves of old houses", "quasar"]
    folder = locate(Model(Options().sentence_model))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder)
    embedded = embed(texts, Options(cache_dir=tmp_path), max_tokens=8)
    for text, found in zip(texts, embedded, strict=True):
        with torch.no_grad():
            inputs = tokenizer(text, truncation=True, max_length=8, return_tensors="pt")
            mean = network(**inputs).last_hidden_state[0].mean(dim=0)
        np.testing.assert_allclose(found, mean / mean.norm(), atol=1e-5)


def test_the_trainer_chooses_the_device_and_not_the_precision(tmp_path):
    def embedded(**trainer):
        return embed(["quasar"], Options(cache_dir=tmp_path, trainer=Trainer(**trainer)))

    with pytest.raises(NSCError, match=r"trainer\.accelerator=abacus"):
        embedded(accelerator="abacus")
    exact = embed(["quasar"], Options(cache_dir=tmp_path / "other"))
    np.testing.assert_allclose(embedded(precision="bf16-true"), exact, atol=1e-6)


def test_each_text_is_encoded_once_and_texts_share_files(tmp_path, monkeypatch):
    encoded = []

    def numbers(_, texts, sink, **__):
        encoded.extend(texts)
        for index, text in enumerate(texts):
            sink(index, np.array([float(text), *[1] * 383], np.float32))

    monkeypatch.setattr(LocalEngine, "embed", numbers)
    monkeypatch.setattr(embeddings, "_LEAST_A_SAVE", 400)
    options, texts = Options(cache_dir=tmp_path), [str(number) for number in range(1500)]
    embed(texts, options)
    found = embed(["7", "-1", "7", *texts], options)
    np.testing.assert_allclose(found[:, 0] / found[:, 1], [7, -1, 7, *range(1500)], rtol=1e-5)
    embed(["-1", *texts], options)
    assert encoded == [*texts, "-1"]
    assert len(list(tmp_path.rglob("*.safetensors"))) <= 256
    embed(["7"], options, max_tokens=8)
    assert encoded[-2:] == ["-1", "7"]
    assert embed([], options).shape == (0, 384)


def test_the_encoder_can_come_from_a_folder(tmp_path):
    source, folder = locate(Model(Options().sentence_model)), tmp_path / "encoder"
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    usual, named = embed(["quasar"], Options()), Options(sentence_model=folder, cache_dir=tmp_path)
    for layers, is_same in [(6, True), (1, False)]:
        network = transformers.AutoModel.from_pretrained(source, num_hidden_layers=layers)
        network.save_pretrained(folder)
        assert np.allclose(embed(["quasar"], named), usual, atol=1e-5) == is_same
    with pytest.raises(NSCError, match=r"^sentence_model=.* is not a folder"):
        embed(["quasar"], Options(sentence_model=tmp_path / "none"))
