"""The pairs worth scoring."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.order.relatedness import signatures


def shortlist(clouds: CloudSet) -> tuple[np.ndarray, np.ndarray]:
    size = len(clouds.terms)
    if size <= 300:
        parents, children = np.nonzero(~np.eye(size, dtype=bool))
        return parents, children
    vectors = signatures(clouds)
    near = np.array([np.argpartition(-(vectors @ vector), 40)[:40] for vector in vectors])
    terms = np.arange(size)[:, None]
    parents, children = np.divmod(np.union1d(near * size + terms, terms * size + near), size)
    return parents[parents != children], children[parents != children]
