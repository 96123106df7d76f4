import numpy as np
import pytest
from numpy.testing import assert_allclose

from nsc import Conceptor, NSCError
from nsc.clouds.cloud import SAMPLE_LIMIT, Cloud
from nsc.conceptor import Moments

SHAPES = [(3, 12), (12, 12), (40, 12)]
DEFINITIONS = {
    "uncentered": lambda x: x.T @ x / len(x),
    "centered": lambda x: np.cov(x.T, bias=True),
    "pearson": lambda x: np.corrcoef(x.T),
}


def cloud(seed, shape):
    rng = np.random.default_rng(seed)
    return rng.normal(size=shape) * rng.uniform(0.2, 3, shape[1]) + rng.normal(size=shape[1])


def by_definition(r, aperture=1.0):
    return r @ np.linalg.inv(r + np.eye(len(r)) / aperture**2)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("correlation", DEFINITIONS)
@pytest.mark.parametrize("aperture", [0.1, 1, 20])
def test_fit_matches_the_definition(shape, correlation, aperture):
    states = cloud(0, shape)
    expected = by_definition(DEFINITIONS[correlation](states), aperture)
    conceptor = Conceptor.fit(states, aperture=aperture, correlation=correlation)
    assert_allclose(conceptor.matrix, expected, atol=1e-9)
    assert conceptor.quota == pytest.approx(np.trace(expected) / shape[1])
    assert conceptor.basis.shape[1] <= min(shape)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("correlation", DEFINITIONS)
def test_merging_in_any_split_equals_one_batch(seed, correlation):
    states = cloud(seed, (60, 9)) + 1e4
    cuts = np.sort(np.random.default_rng(seed).choice(np.arange(1, 60), 3, replace=False))
    a, b, c, d = np.split(states, cuts)
    merged = Moments.of(d).update(a).merge(Moments.of(c).update(b))
    factor = merged.factor(correlation)
    assert_allclose(factor.T @ factor, DEFINITIONS[correlation](states), rtol=1e-7, atol=1e-9)
    assert merged.count == 60
    assert len(merged.root) <= 9


def test_a_constant_dimension_has_no_pearson_variance():
    states = cloud(0, (30, 4))
    states[:, 2] = 0.1
    assert_allclose(Conceptor.fit(states, correlation="pearson").matrix[2], 0, atol=1e-12)


def test_a_large_cloud_keeps_a_bounded_sample_and_all_its_moments():
    states = cloud(0, (SAMPLE_LIMIT + 500, 5))
    bounded = Cloud.bounded(states)
    assert (len(bounded.states), bounded.count) == (SAMPLE_LIMIT, len(states))
    assert_allclose(bounded.moments.mean, states.mean(axis=0))


@pytest.mark.parametrize("first", SHAPES)
@pytest.mark.parametrize("second", SHAPES)
def test_algebra(first, second):
    x, y = cloud(1, first), cloud(2, second)
    a, b, eye = Conceptor.fit(x), Conceptor.fit(y), np.eye(12)
    assert_allclose((~a).matrix, eye - a.matrix, atol=1e-10)
    assert_allclose((~~a).matrix, a.matrix, atol=1e-10)
    added = DEFINITIONS["uncentered"](x) + DEFINITIONS["uncentered"](y)
    assert_allclose((a | b).matrix, by_definition(added), atol=1e-8)
    inverses = [np.linalg.inv(c.matrix + 1e-10 * eye) for c in (a, b)]
    assert_allclose((a & b).matrix, np.linalg.inv(sum(inverses) - eye), atol=1e-4)
    for wide, narrow in ((a | b, a), (a, a & b)):
        assert np.linalg.eigvalsh(wide.matrix - narrow.matrix).min() > -1e-9


def test_and_keeps_exactly_the_shared_directions():
    eye = np.eye(6)
    both = Conceptor.fit(eye[:3]) & Conceptor.fit(eye[2:5])
    assert_allclose(both.matrix, np.diag([0, 0, 1 / 7, 0, 0, 0]), atol=1e-12)
    nothing = Conceptor.fit(eye[:2]) & Conceptor.fit(eye[2:])
    assert (nothing.quota, (~nothing).quota, (nothing & both).quota) == (0, 1, 0)


@pytest.mark.parametrize(
    ("states", "options", "message"),
    [
        (np.ones(3), {}, "shape"),
        ([[1, np.nan]], {}, "NaN"),
        (np.eye(2), {"aperture": 0}, "aperture"),
        (np.eye(2), {"correlation": "spearman"}, "pearson"),
    ],
)
def test_bad_input(states, options, message):
    with pytest.raises(NSCError, match=message):
        Conceptor.fit(states, **options)
