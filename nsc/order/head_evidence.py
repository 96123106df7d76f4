"""What the model's output head says about the order of two terms.

A term's log-probability at a slot is the mean over its subwords, its singular and plural, and
the frames of one kind. All three means are linear in the head's rows and states, so a pair costs
a few dot products.
"""

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds, Head
from nsc.order.frame_views import slot_shares
from nsc.order.pairwise import by_first, dots


class HeadEvidence:
    """Named measures of (parent, child) pairs. One that lacks its kind of frame is left out."""

    def __init__(self, frames: FrameClouds) -> None:
        reference = frames.reference or frames
        assert frames.head and reference.head
        self._forms = list(zip(frames.head.pieces, frames.head.plurals, strict=True))
        self._words = word_rows(frames.head)
        self._lengths = np.log([len(pieces.ids) for pieces in frames.head.pieces])
        kinds = [kind for kind in ("up", "down") if len(frames.slots_of(kind))]
        self._slots = {kind: mean_slots(frames, kind) for kind in kinds}
        self._usual = {kind: mean_slots(reference, kind).mean(axis=0) for kind in kinds}

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
        words = self._words
        found = {"parent_subwords": self._lengths[parents]}
        if (up := self._slots.get("up")) is not None:
            found["parent_above"] = dots(words, up, parents, children)
            found["child_above"] = dots(words, up, children, parents)
            found["parent_usually_above"] = (words @ self._usual["up"])[parents]
        if (down := self._slots.get("down")) is not None:
            usual = self._usual["down"]
            found["child_below"] = dots(words, down - usual, children, parents)
            found["child_usually_below"] = (words @ usual)[children]
            found["parent_below_itself"] = (words * down).sum(axis=1)[parents]
            found["parent_echoed"] = self._echo(down - usual, parents, children)
        return found

    def _echo(self, lifts: np.ndarray, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """How far the child's slots raise the parent's likeliest subword above its usual level.

        With no narrower term to offer, a model fills a down slot with the term's own category.
        """
        # The bias cancels in a difference of two slots, and the normaliser is the last column.
        states, normalisers = np.ascontiguousarray(lifts[:, :-2]), lifts[:, -1]
        values = np.empty(len(parents))
        for parent, where in by_first(parents):
            lifted = states[children[where]]
            best = [(lifted @ pieces.rows.T).max(axis=1) for pieces in self._forms[parent]]
            values[where] = np.mean(best, axis=0)
        return values - normalisers[children]


def word_rows(head: Head) -> np.ndarray:
    """[n, h + 2]: (row, bias, −1), whose dot product with a mean slot is a log-probability."""
    rows = np.zeros((len(head.pieces), head.states.shape[2] + 2), np.float32)
    for row, *forms in zip(rows, head.pieces, head.plurals, strict=True):
        for pieces in forms:
            row[:-2] += pieces.rows.mean(axis=0) / 2
            row[-2] += pieces.biases.mean() / 2
    rows[:, -1] = -1
    return rows


def mean_slots(frames: FrameClouds, kind: str) -> np.ndarray:
    """[n, h + 2]: (state, 1, log-normaliser), averaged over each term's slots of one kind."""
    assert frames.head
    slots, shares = slot_shares(frames, kind)
    spread = np.zeros(frames.head.states.shape[1], np.float32)
    spread[slots] = shares
    normalisers = frames.head.log_normaliser @ spread
    return np.column_stack([spread @ frames.head.states, np.ones_like(normalisers), normalisers])
