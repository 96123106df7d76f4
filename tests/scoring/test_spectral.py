import numpy as np
import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.scoring import like_for_like
from nsc.scoring.spectra import difference_spectra, difference_spectrum
from nsc.scoring.spectral import SPECTRAL


def scores(states, heuristic, **options):
    options = {"relatedness": False, "resamples": 0, "solver": "tree"} | options
    return nsc.discover(states, heuristic=heuristic, **options).scores


def clouds(count, size, width, seed=0):
    rng = np.random.default_rng(seed)
    return {
        f"t{i}": (rng.normal(size=(size, width)) * rng.uniform(0, 0.5, width)).astype(np.float32)
        for i in range(count)
    }


def plainly(heuristic, parent, child, rank):
    values = np.linalg.eigvalsh(parent - child)
    leading = values
    if rank < len(values):
        leading = values[np.argsort(-abs(values))][: rank - (rank % 2 == 0)]
    return {
        "mean": values.mean(),
        "median": np.median(leading),
        "sign_ratio": np.sign(leading).mean(),
        "k_ba": values.sum() / abs(values).sum(),
        "k_e": 1 - np.linalg.norm(values[values < 0]) / np.linalg.norm(child),
    }[heuristic]


@pytest.mark.parametrize("heuristic", SPECTRAL)
@pytest.mark.parametrize("size", [5, 8, 20, 70])
def test_each_heuristic_equals_its_dense_definition(heuristic, size):
    states = clouds(4, size, 30)
    matrices = [nsc.Conceptor.fit(x).matrix for x in states.values()]
    found = scores(states, heuristic)
    for i, j in zip(*np.nonzero(1 - np.eye(4)), strict=True):
        expected = plainly(heuristic, matrices[i], matrices[j], size)
        assert found[i, j] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_low_rank_spectrum_with_shared_directions_and_unequal_ranks(seed):
    x = np.random.default_rng(seed).normal(size=(9, 40))
    a, b = nsc.Conceptor.fit(x[:7]), nsc.Conceptor.fit(x[4:])
    dense = np.linalg.eigvalsh(a.matrix - b.matrix)
    assert_allclose(difference_spectrum(a, b), dense[abs(dense) > 1e-9], atol=1e-6)
    assert difference_spectrum(a, a).size == 0


def test_torch_gives_the_same_spectra():
    from nsc.models.eigenvalues import eigenvalues_on

    a, b = (nsc.Conceptor.fit(x) for x in clouds(2, 6, 30).values())
    on_torch = difference_spectra([a], [b], eigenvalues_on("cpu"))
    assert_allclose(on_torch, difference_spectra([a], [b]), atol=1e-12)


@pytest.mark.parametrize("heuristic", ["median", "sign_ratio"])
def test_low_rank_clouds_do_not_tie(heuristic):
    found = scores(clouds(8, 10, 200), heuristic)
    assert np.count_nonzero(found) == 8 * 7


@pytest.mark.parametrize("heuristic", ["mean", "median", "sign_ratio", "k_ba"])
def test_sample_size_does_not_decide_rank(heuristic):
    rng = np.random.default_rng(0)
    states = {
        "rare and broad": rng.normal(size=(12, 200)) * 0.08,
        "common and narrow": rng.normal(size=(90, 200)) * 0.04,
    }
    assert scores(states, heuristic, aperture=10)[0, 1] > 0
    unbalanced = scores(states, heuristic, aperture=10, contexts=nsc.Contexts(balance=False))
    assert unbalanced[0, 1] < 0


def test_small_blocks_and_batches_change_nothing(monkeypatch):
    states = {term: x[: 9 + i] for i, (term, x) in enumerate(clouds(12, 25, 60).items())}
    expected = scores(states, "median")
    monkeypatch.setattr(like_for_like, "_CONCEPTOR_BYTES", 1)
    monkeypatch.setattr(like_for_like, "_BATCH_BYTES", 60_000)
    assert_allclose(scores(states, "median"), expected, atol=1e-9)


def test_a_callable_is_given_parent_then_child():
    states = clouds(3, 6, 20)
    found = scores(states, lambda parent, child: parent.quota - child.quota)
    assert_allclose(found, scores(states, "mean"))
    with pytest.raises(nsc.NSCError, match="NaN"):
        scores(states, lambda parent, child: np.nan)


def test_random_depends_on_the_seed_and_the_two_terms_alone():
    states = clouds(30, 2, 3)
    found = scores(states, "random")
    some = {term: states[term] for term in ("t7", "t2")}
    assert scores(some, "random")[0, 1] == found[7, 2] != scores(some, "random", seed=1)[0, 1]
    off = ~np.eye(30, dtype=bool)
    assert found[off].mean() == pytest.approx(0.5, abs=0.04)
    assert abs(np.corrcoef(found[off], found.T[off])[0, 1]) < 0.15
