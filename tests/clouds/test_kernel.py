import numpy as np
import pytest

import nsc


def shapes(seed):
    """A ring inside a disc. The ring has the larger second moments, so an ellipse misleads."""
    rng = np.random.default_rng(seed)

    def at(radii):
        angles = rng.uniform(0, 2 * np.pi, len(radii))
        return radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)

    return {"disc": at(np.sqrt(rng.uniform(size=400))), "ring": at(rng.uniform(0.85, 0.9, 400))}


@pytest.mark.parametrize("seed", range(3))
def test_a_kernel_orders_shapes_that_linear_conceptors_get_backwards(seed):
    linear = nsc.discover(shapes(seed), resamples=0)
    curved = nsc.discover(shapes(seed), kernel=nsc.Kernel("rbf", features=128), resamples=0)
    assert list(linear.graph.edges) == [("ring", "disc")]
    assert list(curved.graph.edges) == [("disc", "ring")]
