import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import save_file

import nsc
from nsc import Conceptor, NSCError
from nsc.conceptor import serialization


def fit(seed, rows=4, **options):
    return Conceptor.fit(np.random.default_rng(seed).normal(size=(rows, 12)), **options)


def root(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(values.clip(min=0)) @ vectors.T


@pytest.mark.parametrize("rows", [3, 30])
@pytest.mark.parametrize("seed", range(3))
def test_the_graded_operations_match_their_definitions(seed, rows):
    a, b = fit(seed, rows), fit(seed + 10, rows)
    first, second, rest = a.matrix, b.matrix, root(np.eye(12) - b.matrix)
    both = (root(first) @ second @ root(first) + root(second) @ first @ root(second)) / 2
    assert_allclose(a.shared(b).matrix, both, atol=1e-6)
    assert_allclose(a.without(b).matrix, rest @ first @ rest, atol=1e-6)
    assert a.shared(b).quota + a.without(b).quota == pytest.approx(a.quota)
    cosine = np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)
    assert a.similarity(b) == pytest.approx(cosine)


def test_nearly_shared_directions_survive_the_graded_and_alone():
    axes = np.eye(12)
    a, b = (
        Conceptor.fit(3 * axes[[0, 1]]),
        Conceptor.fit(3 * np.array([axes[0] + axes[5] / 9, axes[2]])),
    )
    with pytest.warns(UserWarning, match="shared"):
        assert (a & b).quota == 0
    assert_allclose(a.shared(b).matrix.diagonal()[:3], [0.66, 0, 0], atol=0.02)
    assert_allclose(a.without(b).matrix.diagonal()[:3], [0.15, 0.82, 0], atol=0.02)


def test_an_or_that_fills_the_space_does_not_warn():
    everything = Conceptor(np.eye(12), np.ones(12))
    with warnings.catch_warnings(action="error"):
        assert (fit(0) | everything).quota == pytest.approx(1)


def test_adapting_is_fitting_at_another_aperture():
    assert_allclose(fit(0, aperture=2).adapted(3).matrix, fit(0, aperture=6).matrix, atol=1e-12)
    assert repr(fit(0).adapted(6)) == "<nsc.Conceptor: rank 4 of 12, quota 0.327, aperture 6>"


@pytest.mark.parametrize("size", [1e-3, 1, 50])
def test_the_chosen_aperture_is_where_the_norm_grows_fastest(size):
    states = size * np.random.default_rng(0).normal(size=(6, 12)) * np.geomspace(1, 0.1, 12)
    apertures = np.geomspace(0.1, 100, 300) / size
    norms = [np.square(Conceptor.fit(states, aperture=a).matrix).sum() for a in apertures]
    steepest = apertures[np.gradient(norms).argmax()]
    assert Conceptor.fit(states, aperture="auto").aperture == pytest.approx(steepest, rel=0.03)


def test_a_concept_is_saved_with_its_place(encoder, pet, tmp_path):
    path = tmp_path / "pet.safetensors"
    fit(0).save(path)
    assert_allclose(nsc.load_conceptor(path).matrix, fit(0).matrix)
    pet.save(path)
    again = nsc.load_conceptor(path, model=encoder.options.model)
    assert repr(again) == repr(pet)
    assert again.words(3) == pet.words(3)
    for name in ("matrix", "origin", "scale", "centre", "layer", "aperture"):
        assert_allclose(getattr(again[2], name), getattr(pet[2], name))
    with pytest.raises(NSCError, match="give the model again"):
        nsc.load_conceptor(path).words()


def test_other_files_are_neither_replaced_nor_read(tmp_path, monkeypatch):
    weights, later = tmp_path / "model.safetensors", tmp_path / "later.safetensors"
    save_file({"weight": np.ones(3)}, weights)
    before = weights.read_bytes()
    with pytest.raises(NSCError, match="choose another name"):
        fit(0).save(weights)
    assert weights.read_bytes() == before
    for path in (weights, tmp_path / "absent", tmp_path):
        with pytest.raises(NSCError, match="no saved conceptor"):
            nsc.load_conceptor(path)
    with monkeypatch.context() as patch:
        patch.setattr(serialization, "VERSION", 2)
        fit(0).save(later)
    with pytest.raises(NSCError, match="upgrade"):
        nsc.load_conceptor(later)


def test_a_cloud_leads_back_to_the_models_own_states(encoder):
    import torch

    clouds = encoder.clouds(["cat", "dog"], layer=2)
    own = clouds.in_frames("dog", "own")
    states = []
    for text, (_, end) in zip(own.contexts, own.spans, strict=True):
        inputs = encoder.tokenizer(text[:end], return_tensors="pt")
        start = inputs.char_to_token(text.index("dog"))
        with torch.no_grad():
            output = encoder.model(inputs.input_ids, output_hidden_states=True)
        states.append(output.hidden_states[2][0, start:].mean(dim=0).numpy())
    conceptor = own.conceptor()
    assert (own.kind, clouds["dog"].kind, conceptor.layer) == ("own", "down", 2)
    mean = conceptor.origin + conceptor.scale * conceptor.centre
    assert_allclose(mean, np.mean(states, axis=0), atol=1e-3)
    assert conceptor.shared(clouds.in_frames("cat", "own").conceptor()).layer == 2
    with pytest.raises(NSCError, match="no one place"):
        conceptor.shared(clouds["cat"].conceptor()).words()


def test_words_name_a_concepts_own_terms(encoder, pet):
    assert set(pet[0].words(2)) == {"cat", "dog"}
    cat = encoder.concept("cat", layers=range(4))
    assert pet.without(cat)[0].words(1) == ["dog"]
    assert (~cat)[0].words(99)[-1] == "cat"
