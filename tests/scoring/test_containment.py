from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

import nsc
from nsc.clouds.gather import gather
from nsc.models.download import locate
from nsc.options.run import Options
from nsc.scoring import shortlist
from nsc.scoring.conceptor_evidence import ConceptorEvidence
from nsc.scoring.frame_views import view
from nsc.scoring.head_evidence import HeadEvidence
from nsc.scoring.score import score
from nsc.text.terms import builtin_terms


@pytest.fixture(scope="module")
def clouds():
    return gather(builtin_terms("seed"), Options())


def ends(clouds, *terms):
    return [np.array([clouds.terms.index(term)]) for term in terms]


@pytest.mark.parametrize("forms", [("vegetable", "vegetables"), ("fish",), ("furniture",)])
def test_a_head_reading_is_the_models_own_probability(forms):
    clouds = gather(["carrot", forms[0]], Options())
    folder = locate(nsc.Model())
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForMaskedLM.from_pretrained(folder)
    chances = []
    for frame in clouds.frames.frames:
        if frame.kind == "up":
            ids = tokenizer(frame.fill("carrot").text, return_tensors="pt")["input_ids"]
            with torch.no_grad():
                slot = network(ids).logits[ids == tokenizer.mask_token_id][0].softmax(dim=0)
            chances.append(slot[tokenizer.convert_tokens_to_ids(list(forms))].sum())
    reading = HeadEvidence(clouds.frames)(*ends(clouds, "carrot", forms[0]))["up"]
    assert_allclose(reading, np.log(np.mean(chances)), atol=1e-3)


@pytest.mark.parametrize("aperture", [0.5, 3, 1000])
def test_the_conceptor_readings_of_a_resample_equal_their_dense_definitions(clouds, aperture):
    (sample,) = clouds.resamples(np.random.default_rng(0), 1)
    host, guest = ends(clouds, "vegetable", "carrot")
    found = ConceptorEvidence(sample.frames, 12, aperture, ["up_in_down", "up_in_up"])(host, guest)
    direction = view(sample.frames, "up", 12).centres[guest[0]]
    for kind in ("down", "up"):
        cloud = view(sample.frames, kind, 12)
        states = cloud.directions[host[0]] * np.sqrt(cloud.shares * len(cloud.shares))[:, None]
        matrix = nsc.Conceptor.fit(states, aperture=2 * aperture).matrix
        assert_allclose(found[f"up_in_{kind}"], np.sqrt(direction @ matrix @ direction), rtol=1e-4)
    trace = sample["vegetable"].conceptor(aperture=aperture).values.sum()
    assert_allclose(found["quota"], np.log(trace), atol=1e-5)


@pytest.mark.parametrize(
    ("evidence", "shares"),
    [("conceptor", ["conceptor"]), ("head", ["head"]), ("combined", ["conceptor", "head"])],
)
def test_each_kind_of_evidence_finds_a_parent_and_names_its_share(evidence, shares):
    heuristic = nsc.Heuristic("containment", evidence=evidence)
    graph = nsc.discover(["carrot", "vegetable", "galaxy"], heuristic=heuristic).graph
    assert list(graph.edges) == [("vegetable", "carrot")]
    facts = graph.edges["vegetable", "carrot"]
    assert set(facts) - {"probability"} == {
        "score",
        "confidence",
        *(f"{name}_share" for name in shares),
    }
    assert all(facts[f"{name}_share"] > 0.1 for name in shares)


def test_the_embedding_layer_gives_finite_scores():
    for heuristic in ("containment", "mean", "median"):
        scores = nsc.score_pairs([("fruit", "apple")], heuristic=heuristic, layer=0)
        assert np.isfinite(scores).all()


def test_a_shortlist_keeps_true_parents_and_their_scores(clouds, monkeypatch):
    whole = score(clouds, Options()).dense()
    monkeypatch.setattr(shortlist, "ALL_PAIRS_UP_TO", 5)
    monkeypatch.setattr(shortlist, "CANDIDATES", 2)
    short = score(clouds, Options()).dense()
    kept = np.isfinite(short)
    assert 0.3 < kept.mean() < 0.7
    assert (kept == kept.T).all()
    assert_allclose(short[kept], whole[kept], rtol=1e-3, atol=1e-7)
    for pair in [("fruit", "apple"), ("vegetable", "carrot"), ("juice", "orange juice")]:
        assert kept[tuple(ends(clouds, *pair))]


def test_resampling_only_the_rivals_gives_about_the_same_confidence(monkeypatch):
    def confidences():
        graph = nsc.discover(builtin_terms("seed")).graph
        return [confidence for *_, confidence in graph.edges(data="confidence")]

    whole = confidences()
    monkeypatch.setattr("nsc.api.confidence._LONG_LIST", 0)
    monkeypatch.setattr("nsc.api.confidence._LONG_LIST_RIVALS", 3)
    assert min(whole) < 0.8
    assert_allclose(confidences(), whole, atol=0.16)


def test_a_remembered_scale_is_never_that_of_other_options(clouds):
    fresh = replace(clouds.frames, nouns=replace(clouds.frames.nouns, measures={}))
    score(clouds, Options())
    remembered, anew = (
        score(one, Options(aperture=7)) for one in (clouds, replace(clouds, frames=fresh))
    )
    # The shipped measures were rounded by another processor.
    assert_allclose(remembered.values, anew.values, rtol=1e-3)
    assert not np.allclose(remembered.values, score(clouds, Options()).values, rtol=1e-2)
