import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import save_file

import nsc
from nsc.clouds.sources.activations import read_activations

PLANTED = {
    "animal": range(24),
    "bird": range(12),
    "fish": range(12, 24),
    "owl": range(5),
    "hen": range(6, 11),
    "cod": range(12, 17),
    "eel": range(18, 22),
    "moon": range(40, 48),
}
ARCS = {
    *(("animal", "bird"), ("animal", "fish")),
    *(("bird", "owl"), ("bird", "hen"), ("fish", "cod"), ("fish", "eel")),
}


def planted(seed=0, width=64, sizes=(200,), noise=0.02, scale=1.0):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(width, width))).Q
    states = {}
    for term, axes in PLANTED.items():
        size = rng.choice(sizes)
        inside = rng.normal(size=(size, len(axes))) @ basis[list(axes)]
        states[term] = scale * (inside + noise * rng.normal(size=(size, width)))
    return states


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [{}, {"sizes": (60, 300, 1500)}, {"width": 256, "noise": 0.05}, {"scale": 0.1}, {"scale": 30}],
    ids=str,
)
def test_the_default_recovers_a_planted_tree(seed, options):
    result = nsc.discover(planted(seed, **options), resamples=0)
    assert set(result.graph.edges) == ARCS


def test_clear_arcs_are_confident_and_arcs_in_noise_are_not():
    clear = nsc.discover(planted()).graph
    assert min(confidence for *_, confidence in clear.edges(data="confidence")) >= 0.9
    rng = np.random.default_rng(0)
    noise = nsc.discover({f"t{i}": rng.normal(size=(40, 8)) for i in range(8)}, relatedness=False)
    assert np.mean([confidence for *_, confidence in noise.graph.edges(data="confidence")]) < 0.6


def write_bfloat16(states, path):
    import torch
    from safetensors.torch import save_file

    save_file({term: torch.tensor(x).bfloat16() for term, x in states.items()}, path)


def rows(states):
    return [(term, row) for term, x in states.items() for row in x]


WRITERS = {
    "a.npz": lambda states, path: np.savez(path, **states),
    "a.safetensors": save_file,
    "half.safetensors": write_bfloat16,
    "vectors.parquet": lambda states, path: pd.DataFrame(
        rows(states), columns=["term", "state"]
    ).to_parquet(path),
    "arrays.parquet": lambda states, path: pd.DataFrame(
        {"Term": list(states), "states": [x.tolist() for x in states.values()]}
    ).to_parquet(path),
    "columns.parquet": lambda states, path: pd.DataFrame(
        [(term, 7, *row) for term, row in rows(states)], columns=["term", "id", "x", "y", "z"]
    ).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_arrays(tmp_path, name):
    states = {"NA": np.arange(12.0).reshape(4, 3), "café au lait": -np.arange(6.0).reshape(2, 3)}
    WRITERS[name](states, tmp_path / name)
    found = read_activations(tmp_path / name)
    assert set(found) == set(states)
    for term, expected in states.items():
        assert_allclose(np.array(found[term]), expected)


@pytest.mark.parametrize(
    "bad",
    [np.ones((5, 4)), np.full((5, 3), np.nan), np.ones(3), [[1, 2, 3], [4]], [["a"] * 3] * 2],
)
def test_a_bad_array_is_refused_by_its_term(bad):
    with pytest.raises(nsc.NSCError, match="'pear'"):
        nsc.discover({"fruit": np.eye(3), "pear": bad})


@pytest.mark.parametrize("name", ["a.npz", "a.safetensors", "a.parquet", "a.pkl"])
def test_a_damaged_file_gets_one_line(tmp_path, name):
    (tmp_path / name).write_bytes(b"not arrays")
    with pytest.raises(nsc.NSCError, match=name) as caught:
        read_activations(tmp_path / name)
    assert "\n" not in str(caught.value)


def test_pickled_arrays_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", fruit=np.array([{}], dtype=object))
    with pytest.raises(nsc.NSCError, match="pickle"):
        read_activations(tmp_path / "a.npz")
