import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nsc
from experiments.reference import measured
from nsc.clouds.frame_clouds import Reference
from nsc.clouds.gather import gather
from nsc.clouds.reference import shipped
from nsc.models.text_encoder import TextEncoder
from nsc.options.run import Options
from nsc.scoring.score import score

TERMS = ["fruit", "apple", "pear", "tool", "hammer"]
STALE = "run python -m experiments.reference"


@pytest.fixture
def encoded(monkeypatch):
    """How many groups each pass of a model read."""
    sizes, encode = [], TextEncoder.encode

    def counted(self, groups, *rest, **options):
        sizes.append(len(groups))
        encode(self, groups, *rest, **options)

    monkeypatch.setattr(TextEncoder, "encode", counted)
    return sizes


@pytest.mark.parametrize("heuristic", ["containment", "learned"])
def test_the_shipped_measures_are_those_that_the_model_gives(heuristic):
    setup, measures = measured(heuristic)
    assert setup in shipped() and shipped()[setup].keys() == measures.keys(), STALE
    for key, measure in measures.items():
        assert shipped()[setup][key].keys() == measure.keys(), STALE
        for name, array in measure.items():
            assert_allclose(shipped()[setup][key][name], array, 1e-4, 1e-4, err_msg=STALE)


def test_a_first_default_run_encodes_only_its_terms(tmp_path, encoded):
    result = nsc.discover(TERMS[:3], gold=[("fruit", "apple")], cache_dir=tmp_path / "cache")
    result.save(tmp_path / "out")
    assert encoded == [3]


def test_other_nouns_are_encoded_once_for_all_layers(tmp_path, tiny_model, encoded):
    (tmp_path / "nouns.txt").write_text("cup\nroad\nidea\nsong\n")
    contexts = nsc.Contexts(reference=tmp_path / "nouns.txt")

    def scores(layer, cache):
        encoder = nsc.Encoder(tiny_model, contexts=contexts, cache_dir=tmp_path / cache)
        return encoder.clouds(TERMS, layer=layer).score().values

    scores(2, "a")
    later = scores(0, "a")
    assert encoded == [5, 4, 5]
    assert_allclose(later, scores(0, "b"), atol=1e-5)


def test_a_pickled_reference_needs_no_model():
    states = gather(TERMS, Options()).frames.reference
    copy = pickle.loads(pickle.dumps(Reference(lambda: replace(states, nouns=None))))
    assert_allclose(copy.clouds.own[12], states.own[12])


@pytest.mark.parametrize("evidence", ["combined", "conceptor"])
def test_resamples_that_share_their_work_score_as_each_would_alone(evidence):
    options = Options(heuristic=nsc.Heuristic("containment", evidence=evidence))
    seen = []
    for sample in gather(TERMS, options).resamples(np.random.default_rng(0), 2):
        frames = replace(sample.frames, shared=None)
        # Other pairs, and then fewer terms, must not be handed what was kept for these.
        for asked in ({}, {"children": np.array([1])}):
            shared, alone = (
                score(one, options, **asked) for one in (sample, replace(sample, frames=frames))
            )
            assert_allclose(shared.log_odds, alone.log_odds, atol=1e-5)
        assert len(score(sample.take(np.array([3, 4])), options).order) == 2
        seen.append(shared.log_odds)
    assert not np.allclose(*seen, atol=0.01)
