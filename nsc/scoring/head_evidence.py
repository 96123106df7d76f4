"""How readily the model's output head puts one term, the guest, in the slots of a host's frames.

A term's log-probability at a slot is the mean over its subwords, which is linear in the head's
rows. Its singular and plural both count, since each frame wants one of the two.
"""

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds, Head
from nsc.scoring.pairwise import by_first


class HeadEvidence:
    """Named readings of (host, guest) pairs. One that lacks its kind of slot is left out."""

    def __init__(self, frames: FrameClouds) -> None:
        reference = frames.reference or frames
        assert frames.head and reference.head
        self._head, self._words = frames.head, word_rows(frames.head)
        kinds = {kind: frames.slot_shares(kind) for kind in ("up", "down", "neutral")}
        self._kinds = {kind: found for kind, found in kinds.items() if len(found[0])}
        rows, biases = self._words[..., :-1], self._words[..., -1:]
        usual = reference.head.states.mean(axis=0), reference.head.log_normaliser.mean(axis=0)
        self._usual = self._by_kind(rows @ usual[0].T + biases - usual[1])
        head = self._head
        self._itself = self._by_kind(rows @ head.states.mT + biases - head.log_normaliser[:, None])
        self._subwords = np.log([len(pieces.ids) for pieces in head.pieces])

    def __call__(self, hosts: np.ndarray, guests: np.ndarray) -> dict[str, np.ndarray]:
        head, words = self._head, self._words
        logs = np.empty((len(hosts), 2, head.states.shape[1]), np.float32)
        for host, where in by_first(hosts):
            rows = words[guests[where]].reshape(2 * len(where), -1)
            logits = rows[:, :-1] @ head.states[host].T + rows[:, -1:]
            logs[where] = (logits - head.log_normaliser[host]).reshape(len(where), 2, -1)
        return {
            **self._by_kind(logs),
            **{f"usually_{kind}": values[guests] for kind, values in self._usual.items()},
            **{f"itself_{kind}": values[hosts] for kind, values in self._itself.items()},
            "subwords": self._subwords[guests],
        }

    def _by_kind(self, logs: np.ndarray) -> dict[str, np.ndarray]:
        """From [m, 2 forms, S] to the log of the mean probability over each kind's slots."""
        chances = np.exp(logs.clip(-80, 0)).sum(axis=1)
        return {
            kind: np.log(chances[:, slots] @ shares)
            for kind, (slots, shares) in self._kinds.items()
        }


def word_rows(head: Head) -> np.ndarray:
    """[n, 2, h + 1]: the mean row and bias of each term's subwords, singular and plural."""
    words = np.empty((len(head.pieces), 2, head.states.shape[2] + 1), np.float32)
    for form, column in enumerate((head.pieces, head.plurals)):
        for word, pieces in zip(words[:, form], column, strict=True):
            word[:-1], word[-1] = pieces.rows.mean(axis=0), pieces.biases.mean()
    # "fish" is its own plural, and its two forms must add up to its one probability.
    same = [np.array_equal(a.ids, b.ids) for a, b in zip(head.pieces, head.plurals, strict=True)]
    words[same, :, -1] -= np.log(2)
    return words


def mean_slots(frames: FrameClouds, kind: str) -> np.ndarray:
    """[n, h + 1]: each term's mean slot of one kind, whose product with a word's row is a logit."""
    assert frames.head
    slots, shares = frames.slot_shares(kind)
    spread = np.zeros(frames.head.states.shape[1], np.float32)
    spread[slots] = shares
    return np.column_stack([spread @ frames.head.states, np.ones(len(frames.terms), np.float32)])
