"""The concept graph over clusters: each cluster is a cloud, and no term list is needed."""

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.graph.solve import solve
from nsc.options.run import Options
from nsc.pages.explorer.index import Arc
from nsc.scoring.heuristics import check_heuristic
from nsc.scoring.score import score

CLOUD_SIZE = 64
SMALLEST_CLOUD = 8


def sample_rows(labels: np.ndarray, seed: int) -> np.ndarray:
    """The positions of each cluster's cloud, in random order."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    drawn = labels[shuffled]
    return np.concatenate([shuffled[drawn == label][:CLOUD_SIZE] for label in np.unique(labels)])


def cluster_graph(
    states: np.ndarray, labels: np.ndarray, sizes: np.ndarray, options: Options
) -> tuple[Arc, ...]:
    """Arcs from broader to narrower clusters, given a labelled sample and the clusters' sizes.

    A cluster that is too small to be a cloud stays unattached.
    """
    clusters = np.flatnonzero(sizes >= SMALLEST_CLOUD)
    if len(clusters) < 2:
        return ()
    clouds = CloudSet(
        terms=tuple(f"cluster {cluster}" for cluster in clusters),
        sampled=tuple(
            Cloud(states[labels == cluster], correlation="pearson") for cluster in clusters
        ),
        occurrences=sizes[clusters],
    )
    check_heuristic(options)
    solution = solve(score(clouds, options), clouds.terms, options)
    values = solution.table.values[solution.arcs].tolist()
    return tuple(
        (int(clusters[parent]), int(clusters[child]), value)
        for (parent, child), value in zip(solution.ends, values, strict=True)
    )
