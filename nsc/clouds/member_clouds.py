"""Member clouds: a term's own state, with those of the words that are taken to be its kinds."""

from dataclasses import dataclass, replace

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.conceptor.space import Space
from nsc.text.passage import Passage


@dataclass(frozen=True)
class MemberClouds:
    """The members of n terms. The w words have one state each, which all the terms share.

    Attributes:
        words: the terms' labels and their members.
        passages: each word in the first of the frames that it was read in.
        states: by layer, each word's mean state less the reference nouns', at unit length.
        origins, lengths: by layer, the state that was subtracted, and the words' lengths before.
        rows: for each term, its own row of `words`, and then its members', the heaviest first.
        weights: the weight of each of those rows. The term's own is 1.
        stated: for each term, the part of its members' summed weight that a corpus added.
    """

    words: tuple[str, ...]
    passages: tuple[Passage, ...]
    states: dict[int, np.ndarray]  # [w, d]
    origins: dict[int, np.ndarray]  # [d]
    lengths: dict[int, np.ndarray]  # [w]
    rows: tuple[np.ndarray, ...]
    weights: tuple[np.ndarray, ...]
    stated: np.ndarray  # [n]

    def cloud(self, index: int, layer: int, raw: Space | None = None) -> Cloud:
        """Each state is scaled by the root of its weight. `raw` is the model's own space."""
        rows, weights = self.rows[index], self.weights[index]
        passages = [self.passages[row] for row in rows]
        return Cloud(
            self.states[layer][rows] * np.sqrt(weights, dtype=np.float32)[:, None],
            tuple(passage.text for passage in passages),
            tuple(passage.spans[0] for passage in passages),
            kind="members",
            space=raw and raw.moved(self.origins[layer], float(self.lengths[layer][rows].mean())),
            members={
                self.words[row]: float(weight)
                for row, weight in zip(rows[1:], weights[1:], strict=True)
            },
        )

    def take(self, terms: np.ndarray) -> "MemberClouds":
        """The clouds of some of the terms."""
        return replace(
            self,
            rows=tuple(self.rows[term] for term in terms),
            weights=tuple(self.weights[term] for term in terms),
            stated=self.stated[terms],
        )

    def resample(self, rng: np.random.Generator) -> "MemberClouds":
        """Half of the words, at twice the weight. All terms lose the same ones."""
        drawn = rng.random(len(self.words)) < 0.5
        rows, weights = [], []
        for own_rows, own_weights in zip(self.rows, self.weights, strict=True):
            kept = 1 + np.flatnonzero(drawn[own_rows[1:]])
            rows.append(np.append(own_rows[0], own_rows[kept]))
            weights.append(np.append(own_weights[0], 2 * own_weights[kept]))
        return replace(self, rows=tuple(rows), weights=tuple(weights))
