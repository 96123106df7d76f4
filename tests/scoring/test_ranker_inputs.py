"""What the ranker is told of a list, and of a model."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import nsc
from nsc.clouds.gather import gather
from nsc.options.run import Options
from nsc.scoring.ranker.context import Context
from nsc.scoring.ranker.features import GROUPS, model_features, model_readings
from nsc.scoring.ranker.weights import load_weights


@torch.inference_mode()
def revised(vectors, odds, labels):
    arcs = ~torch.eye(len(odds), dtype=torch.bool)
    context = Context(arcs, torch.zeros_like(arcs), labels=labels)
    return load_weights().network.list_stage(vectors, odds, context)[1][-1]


@pytest.mark.parametrize("size", [2, 3, 20])
def test_the_list_stage_heeds_the_embeddings_and_not_the_order_even_of_twins(size):
    torch.manual_seed(size)
    sizes = load_weights().network.sizes
    vectors, odds = torch.randn(size, size, sizes["width"]), torch.randn(size, size)
    labels, others = functional.normalize(torch.randn(2, size, sizes["embedding"]) + 0.5, dim=-1)
    labels[1] = labels[0]
    order = torch.arange(size).roll(1)
    found = revised(vectors, odds, labels)
    shuffled = revised(vectors[order][:, order], odds[order][:, order], labels[order])
    assert found.isfinite().all()
    assert torch.allclose(shuffled, found[order][:, order], atol=1e-2)
    assert not torch.allclose(revised(vectors, odds, others), found, atol=1e-2)


@pytest.mark.parametrize(
    ("model", "masked"), [(nsc.Model().name, True), ("openai-community/gpt2", False)]
)
def test_only_a_masked_model_gives_its_clouds_cosines(model, masked, tmp_path):
    (tmp_path / "nouns.txt").write_text("river\nchair\ndoctor\nstone\nmusic\nwindow\nhorse\nbread")
    options = Options(
        model=nsc.Model(model),
        heuristic=nsc.Heuristic("learned"),
        contexts=nsc.Contexts(reference=tmp_path / "nouns.txt"),
    )
    frames = gather(["fruit", "apple"], options).frames
    [row] = model_features(model_readings(frames, np.array([0]), np.array([1])))
    features = dict(zip(GROUPS["model"], row, strict=True))
    assert features["has_head"] == 1
    assert features["has_cosines"] == masked
    assert (features["child.last.own_own"] != 0) == masked
