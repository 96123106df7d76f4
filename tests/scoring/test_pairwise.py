import numpy as np
from numpy.testing import assert_allclose

from nsc.scoring.pairwise import dots


def test_a_pair_that_is_asked_twice_ties_with_itself():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2000, 768)).astype(np.float32)
    rows, columns = np.tile([rng.integers(40, size=600), rng.integers(2000, size=600)], 2)
    values = dots(vectors, vectors, rows, columns)
    assert np.array_equal(values[:600], values[600:])
    assert_allclose(values, np.vecdot(vectors[rows], vectors[columns]), atol=1e-2)
