"""The features of a term and of a pair: from the clouds, the output head and the spellings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds, Head
from nsc.models.states import Pieces
from nsc.scoring.head_evidence import word_rows
from nsc.scoring.pairwise import by_first, unit
from nsc.storage.old_ranker.network import Inputs, Weights, ensemble
from nsc.storage.old_ranker.spelling import Spellings
from nsc.storage.old_ranker.views import Basis
from nsc.text.labels import plain

PAIRS_AT_ONCE = 50_000
PROFILE = 64
"""How many leading directions of the own, up and down views describe a term to the network."""


class Features:
    """The features of some terms. None of them depends on the other terms."""

    def __init__(
        self, frames: FrameClouds, basis: Basis, labels: Sequence[str], head: "HeadFeatures | None"
    ) -> None:
        self._spellings, self.head = Spellings(labels), head
        projected = basis.apply(frames).swapaxes(0, 1)  # [n, layers, views, k]
        self._views = unit(projected)
        count = len(frames.terms)
        columns = [
            self._spellings.of_terms(),
            np.log(np.linalg.norm(projected, axis=-1) + 1e-6).reshape(count, -1),
            (self._views[:, :, :3] @ self._views.mT).reshape(count, -1),
            *([self.head.of_terms()] if self.head else []),
        ]
        columns.append(projected[:, :, :3, :PROFILE].reshape(count, -1))
        self.terms = np.hstack(columns, dtype=np.float32)

    @classmethod
    def of(cls, frames: FrameClouds, basis: Basis) -> "Features":
        return cls(
            frames,
            basis,
            [*map(plain, frames.terms)],
            HeadFeatures(frames) if frames.head else None,
        )

    def first_round(
        self, networks: Sequence[Weights], parents: np.ndarray, children: np.ndarray
    ) -> np.ndarray:
        """[m, 8]: the networks' three logits, and the features that the next round sees again."""
        blocks = []
        for start in range(0, len(parents), PAIRS_AT_ONCE):
            inputs = self.inputs(
                *(end[start : start + PAIRS_AT_ONCE] for end in (parents, children))
            )
            blocks.append(np.hstack([ensemble(networks, inputs), self.clues(inputs)]))
        return np.vstack(blocks, dtype=np.float32)

    def inputs(self, parents: np.ndarray, children: np.ndarray) -> Inputs:
        return Inputs(self.terms, self.of_pairs(parents, children), parents, children)

    def clues(self, inputs: Inputs) -> np.ndarray:
        """[m, 5]: the features that the next round sees again: three cosines, two of spelling."""
        _, layers, views, _ = self._views.shape
        last, spelling = (layers - 1) * views**2, layers * views**2
        own_own, up_down, up_up = 0, last + views + 2, last + views + 1
        return inputs.pairs[:, [up_down, own_own, up_up, spelling, spelling + 1]]

    def of_pairs(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """[m, k]"""
        _, layers, views, _ = self._views.shape
        cosines = np.empty((len(parents), layers * views**2), np.float32)
        for parent, where in by_first(parents):
            products = self._views[children[where]] @ self._views[parent].mT
            cosines[where] = products.reshape(len(where), -1)
        columns = [cosines, self._spellings.of_pairs(parents, children)]
        if self.head:
            columns += [self.head.fit(parents, children), self.head.fit(children, parents)]
            columns.append(self.head.alike(parents, children))
        return np.hstack(columns, dtype=np.float32)


class HeadFeatures:
    """How readily the output head puts one term in the slots of another's frames.

    Attributes:
        words: [n, 3 readings × 2 forms, h + 1], with the bias in the last place.
        priors: [n, slots, 3], each reading's log-probability in the reference nouns' slots.
    """

    def __init__(self, frames: FrameClouds) -> None:
        assert frames.head and frames.reference and frames.reference.head
        self._frames, self._head = frames, frames.head
        rows = self.word_rows()
        self.words = rows.reshape(len(rows), 6, -1)
        self._rows, self._biases = self.words[..., :-1], self.words[..., -1]
        usual = frames.reference.head
        self.priors = either_form(
            usual.states.mean(axis=0) @ self._rows.mT
            + self._biases[:, None]
            - usual.log_normaliser.mean(axis=0)[:, None]
        )
        centre = np.mean([pieces.rows.mean(axis=0) for pieces in usual.pieces], axis=0)
        self._embeddings = unit(self._rows[:, ::2] - centre)

    def word_rows(self) -> np.ndarray:
        """A term of several words is read as all of them, its last and its first."""
        heads = self._head, _one_word(self._head, -1), _one_word(self._head, 0)
        return np.stack([word_rows(head) for head in heads], axis=1)

    def of_terms(self) -> np.ndarray:
        everyone = np.arange(len(self._rows))
        pieces = [(len(p.ids), (p.words == p.words[-1]).sum()) for p in self._head.pieces]
        return np.hstack(
            [
                np.log(pieces),
                self.priors.mean(axis=1),
                self._head.log_normaliser,
                self.fit(everyone, everyone),
            ]
        )

    def fit(self, fillers: np.ndarray, hosts: np.ndarray) -> np.ndarray:
        """[m, slots × 3]: log-probabilities, less those in the reference nouns' slots."""
        head = self._head
        gains = np.empty((len(hosts), *self.priors.shape[1:]), np.float32)
        for host, where in by_first(hosts):
            chosen = fillers[where]
            logits = self._rows[chosen].reshape(6 * len(chosen), -1) @ head.states[host].T
            logits = logits.reshape(len(chosen), 6, -1) + self._biases[chosen][..., None]
            gains[where] = either_form((logits - head.log_normaliser[host]).mT)
        gains -= self.priors[fillers]
        weights = self._frames.weights[self._frames.slot_frames][:, None]
        for slots in map(self._frames.slots_of, ("up", "down", "neutral")):
            if (weights[slots] != 1).any():
                mean = gains[:, slots].mean(axis=1, keepdims=True)
                gains[:, slots] = mean + weights[slots] * (gains[:, slots] - mean)
        return gains.reshape(len(hosts), -1)

    def alike(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """[m, 9]: cosines between the two terms' rows of the head."""
        cosines = np.empty((len(parents), 9), np.float32)
        for parent, where in by_first(parents):
            products = self._embeddings[children[where]] @ self._embeddings[parent].T
            cosines[where] = products.reshape(len(where), -1)
        return cosines


def either_form(logs: np.ndarray) -> np.ndarray:
    """The last axis alternates singular and plural."""
    return np.logaddexp(logs[..., ::2], logs[..., 1::2])


def _one_word(head: Head, end: int) -> Head:
    def cut(pieces: Pieces) -> Pieces:
        kept = pieces.words == pieces.words[end]
        return Pieces(pieces.ids[kept], pieces.words[kept], pieces.rows[kept], pieces.biases[kept])

    return replace(head, pieces=tuple(map(cut, head.pieces)), plurals=tuple(map(cut, head.plurals)))
