"""The seed list's scores under every heuristic, so that no change moves a number unnoticed."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.scoring.spectral import SPECTRAL

PINNED = json.loads(Path(__file__).with_name("seed-scores.json").read_text())


@pytest.fixture(scope="module")
def clouds():
    return nsc.Encoder().clouds(PINNED["terms"])


@pytest.mark.parametrize("name", PINNED["heuristics"])
def test_the_seed_list_scores_as_pinned(clouds, name):
    heuristic, _, evidence = name.partition("/")
    chosen = nsc.Heuristic(heuristic, evidence=evidence or "combined")
    scores = clouds.score(heuristic=chosen, breadth=heuristic in SPECTRAL)
    pinned = PINNED["heuristics"][name]
    assert_allclose(
        scores.matrix, pinned["scores"], rtol=5e-3, atol=1e-3 * abs(scores.values).max()
    )
    # The cosine is symmetric, so its arcs are a choice among ties.
    if heuristic != "cosine":
        assert sorted(map(list, scores.solve(resamples=0).graph.edges)) == pinned["arcs"]
