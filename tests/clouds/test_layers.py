import numpy as np

import nsc
from tests.models import tiny

TERMS = ["cat", "dog", "fruit"]


def test_a_decoders_default_layer_scores_alike_by_its_number(tmp_path):
    made = tiny.network("GPT2LMHeadModel", max_position_embeddings=256)
    lines = [f"We saw {n} of the {term} there." for term in TERMS for n in range(6)]
    (tmp_path / "corpus.txt").write_text("\n\n".join(lines))
    (tmp_path / "nouns.txt").write_text("kind\nstone\nrain\nsong")
    encoder = nsc.Encoder(
        made,
        tokenizer=tiny.tokenizer(False),
        corpus=tmp_path / "corpus.txt",
        contexts=nsc.Contexts(min=4, reference=tmp_path / "nouns.txt"),
        cache_dir=tmp_path / "cache",
    )
    auto, same, other = (encoder.clouds(TERMS, layer=n).score().matrix for n in ("auto", 2, 1))
    np.testing.assert_allclose(same, auto, atol=1e-6)
    assert not np.allclose(other, auto, atol=1e-3)
