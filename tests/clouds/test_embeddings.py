import numpy as np
import torch
import transformers

from nsc.clouds import embeddings
from nsc.clouds.cache import Cache
from nsc.clouds.embeddings import embed
from nsc.models.download import locate
from nsc.models.sentences import SENTENCE_MODEL


def test_an_embedding_is_the_unit_mean_of_a_plain_pass(tmp_path):
    texts = ["quasar", "", "a small songbird that nests under the eaves of old houses", "quasar"]
    folder = locate(SENTENCE_MODEL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder)
    for text, found in zip(texts, embed(texts, Cache(tmp_path), max_tokens=8), strict=True):
        with torch.no_grad():
            inputs = tokenizer(text, truncation=True, max_length=8, return_tensors="pt")
            mean = network(**inputs).last_hidden_state[0].mean(dim=0)
        np.testing.assert_allclose(found, mean / mean.norm(), atol=1e-5)


def test_each_text_is_encoded_once_and_texts_share_files(tmp_path, monkeypatch):
    encoded = []

    def numbers(texts, info, max_tokens):
        encoded.extend(texts)
        return np.array([[float(text)] * 384 for text in texts], np.float32)

    monkeypatch.setattr(embeddings, "encode_sentences", numbers)
    cache, texts = Cache(tmp_path), [str(number) for number in range(1500)]
    embed(texts, cache)
    found = embed(["7", "-1", "7", *texts], cache)
    assert found[:, 0].tolist() == [7, -1, 7, *range(1500)]
    embed(["-1", *texts], cache)
    assert encoded == [*texts, "-1"]
    assert len(list(tmp_path.rglob("*.safetensors"))) <= 256
    embed(["7"], cache, max_tokens=8)
    assert encoded[-2:] == ["-1", "7"]
    assert embed([], cache).shape == (0, 384)
