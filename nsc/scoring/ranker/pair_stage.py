"""Running the network's pair stage on a table's pairs."""

from collections.abc import Mapping

import numpy as np
import torch

from nsc.scoring.arc_table import ArcTable
from nsc.scoring.ranker.network import Network, Pairs

_PAIRS_AT_ONCE = 50_000


@torch.inference_mode()
def pair_stage(
    network: Network, groups: Mapping[str, np.ndarray], table: ArcTable, labels: np.ndarray | None
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """The log-odds [m] as each group is switched on; those of ancestor; and the pairs' vectors."""
    names, count = [name for name in network.groups if name in groups], len(table.parents)
    steps = {name: np.empty(count, np.float32) for name in names}
    ancestor = np.empty(count, np.float32)
    vectors = np.empty((count, network.sizes["width"]), np.float16)
    for start in range(0, count, _PAIRS_AT_ONCE):
        rows = slice(start, start + _PAIRS_AT_ONCE)
        terms, ends = np.unique_inverse([table.parents[rows], table.children[rows]])
        parents, children = torch.tensor(ends)
        features, reverse, embedded = {}, {}, None
        for name in names:
            features[name] = torch.tensor(groups[name][rows]).float()
            reverse[name] = torch.tensor(groups[name][table.reverse[rows]]).float()
            if name == "embedding" and labels is not None:
                embedded = torch.tensor(labels[terms]).float()
            found = network.pair_stage(Pairs(features, reverse, embedded, parents, children))
            vectors[rows], steps[name][rows], ancestor[rows] = (one.numpy() for one in found)
    return steps, ancestor, vectors
