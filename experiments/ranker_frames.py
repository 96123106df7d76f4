"""Which frames tell the ranker most, by forward selection on training lists.

A softmax regression picks each child's parent from the output head's log-probabilities. Each step
adds the frame that lowers its loss most. The first six stand in is_a.ranker.txt.

    python -m experiments.ranker_frames ../shared/data
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from experiments.containment_weights import OPTIONS, minimise
from experiments.ranker_data import LISTS, trees
from nsc.clouds.gather import gather
from nsc.scoring.head_evidence import HeadEvidence
from nsc.training.lists import Branch, parents_in
from nsc.training.module import parent_loss


def by_frame(branch: Branch) -> Tensor:
    """[parents, children, frames, 4]: each term in the other's slot, and in the nouns'."""
    frames, size = gather([one.label for one in branch.concepts], OPTIONS).frames, len(branch)
    assert frames
    head = HeadEvidence(frames)
    logs = np.log(head.in_slots(*np.divmod(np.arange(size**2), size))).reshape(size, size, -1)
    usual = np.broadcast_to(np.log(head.alone()[0]), logs.shape)
    return torch.tensor(np.stack([logs, usual, logs.swapaxes(0, 1), usual.swapaxes(0, 1)], -1) / 5)


def main(data: str) -> None:
    branches = trees(Path(data, "bansal", "train.tsv"), limit=30)
    branches += trees(LISTS / "common_train.tsv", limit=25) + trees(
        LISTS / "fields_train.tsv", limit=6
    )
    lists = [(by_frame(one), torch.tensor(parents_in(one.above))) for one in branches]
    frames = gather(["fruit"], OPTIONS).frames
    assert frames

    def loss(chosen: list[int]) -> float:
        def of(weights: dict[str, dict[str, Tensor]]) -> Tensor:
            vector, losses = torch.stack([*weights["all"].values()]).float(), []
            for features, true in lists:
                odds = features[:, :, chosen].flatten(2).float() @ vector - 1e4 * torch.eye(
                    len(true)
                )
                logs = torch.cat([odds, odds[:1] * 0 - 1e4]).log_softmax(0)
                losses.append(parent_loss(logs, true)[true.any(0)])
            return torch.cat(losses).mean()

        return float(
            of(minimise(of, {"all": dict.fromkeys(map(str, range(4 * len(chosen))), 0.0)}))
        )

    chosen: list[int] = []
    while rest := [frame for frame in range(len(frames.frames)) if frame not in chosen]:
        value, best = min((loss([*chosen, frame]), frame) for frame in rest)
        chosen.append(best)
        print(f"{value:.3f}", frames.frames[best].text, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
