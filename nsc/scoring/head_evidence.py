"""How readily the model's output head puts one term, the guest, in the slots of a host's frames.

In a masked model, a term's log-probability at a slot is the mean over its subwords, which is linear
in the head's rows. In a left-to-right model it is exact, by the chain rule: the head gives the
first subword's, and the model is asked about the rest. Its singular and plural both count, since
each frame wants one of the two.
"""

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds, Head, Word
from nsc.scoring.pairwise import by_first, pairs_key

# The first subword all but settles the rest, so a few reference nouns give the rest's usual chance.
_USUAL_HOSTS = 4


class HeadEvidence:
    """Named readings of (host, guest) pairs. One that lacks its kind of slot is left out."""

    def __init__(self, frames: FrameClouds) -> None:
        assert frames.head
        self._frames, self._head = frames, frames.head
        kinds = {kind: frames.slot_shares(kind) for kind in ("up", "down", "neutral")}
        self._kinds = {kind: found for kind, found in kinds.items() if len(found[0])}
        self._words, self._forms, self._subwords = frames.unweighted("words", self._spell)
        self._usual, self._itself = map(self._by_kind, frames.unweighted("alone", self.alone))

    def __call__(self, hosts: np.ndarray, guests: np.ndarray) -> dict[str, np.ndarray]:
        key = "chances", pairs_key(hosts, guests)
        chances = self._frames.unweighted(key, lambda: self.in_slots(hosts, guests))
        return {
            **self._by_kind(chances),
            **{f"usually_{kind}": values[guests] for kind, values in self._usual.items()},
            **{f"itself_{kind}": values[hosts] for kind, values in self._itself.items()},
            "subwords": self._subwords[guests],
        }

    def _spell(self) -> tuple[np.ndarray, list[tuple[Word, Word]], np.ndarray]:
        head = self._head
        subwords = np.log([len(pieces.ids) for pieces in head.pieces])
        if head.chain:
            return _first_rows(head), _forms(head), subwords
        return word_rows(head), [], subwords

    def alone(self) -> tuple[np.ndarray, np.ndarray]:
        """[n, S] each: a term's probability in the reference nouns' slots, and in its own."""
        head, usual = self._head, self._frames.reference_head_means()
        rows, biases = self._words[..., :-1], self._words[..., -1:]
        usually = head.capped(rows @ usual[0].T + biases) - usual[1]
        itself = head.capped(rows @ head.states.mT + biases) - head.log_normaliser[:, None]
        if head.chain:
            reference = self._frames.reference
            assert reference.head
            terms, nouns = np.arange(len(rows)), len(reference.terms)
            hosts = np.arange(_USUAL_HOSTS).repeat(len(terms)) * nouns // _USUAL_HOSTS
            rest = self._rest(reference.head, hosts, np.tile(terms, _USUAL_HOSTS))
            usually += rest.reshape(_USUAL_HOSTS, *usually.shape).mean(axis=0)
            itself += self._rest(head, terms, terms)
        return _either_form(usually), _either_form(itself)

    def in_slots(self, hosts: np.ndarray, guests: np.ndarray) -> np.ndarray:
        """[m, S]: each guest's probability in its host's slots."""
        head, words = self._head, self._words
        logs = np.empty((len(hosts), 2, head.states.shape[1]), np.float32)
        for host, where in by_first(hosts):
            rows = words[guests[where]].reshape(2 * len(where), -1)
            logits = head.capped(rows[:, :-1] @ head.states[host].T + rows[:, -1:])
            logs[where] = (logits - head.log_normaliser[host]).reshape(len(where), 2, -1)
        if head.chain:
            logs += self._rest(head, hosts, guests)
        return _either_form(logs)

    def _rest(self, head: Head, hosts: np.ndarray, guests: np.ndarray) -> np.ndarray:
        """[m, 2 forms, S]: what the chain rule adds to the first subword's log-probability."""
        assert head.chain
        forms = [form for guest in guests for form in self._forms[guest]]
        logs = head.chain.later_tokens(hosts.repeat(2), forms)
        logs[[not form for form in forms]] = -np.inf
        return logs.reshape(len(hosts), 2, logs.shape[1])

    def _by_kind(self, chances: np.ndarray) -> dict[str, np.ndarray]:
        """From [m, S] to the log of the mean probability over each kind's slots."""
        return {
            kind: np.log(chances[:, slots] @ shares)
            for kind, (slots, shares) in self._kinds.items()
        }


def _either_form(logs: np.ndarray) -> np.ndarray:
    """From log-probabilities [m, 2 forms, S] to probabilities [m, S]."""
    return np.exp(logs.clip(-80, 0)).sum(axis=1)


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


def _first_rows(head: Head) -> np.ndarray:
    """As `word_rows`, for each form's first subword."""
    forms = zip(head.pieces, head.plurals, strict=True)
    return np.array([[np.append(p.rows[0], p.biases[0]) for p in both] for both in forms])


def _forms(head: Head) -> list[tuple[Word, Word]]:
    """Singular and plural. A plural that begins with the singular is counted in that, and empty."""
    forms = []
    for pieces, plural in zip(head.pieces, head.plurals, strict=True):
        one, many = tuple(pieces.ids.tolist()), tuple(plural.ids.tolist())
        forms.append((one, () if many[: len(one)] == one else many))
    return forms


def mean_slots(frames: FrameClouds, kind: str) -> np.ndarray:
    """[n, h + 1]: each term's mean slot of one kind, whose product with a word's row is a logit."""
    assert frames.head
    slots, shares = frames.slot_shares(kind)
    spread = np.zeros(frames.head.states.shape[1], np.float32)
    spread[slots] = shares
    return np.column_stack([spread @ frames.head.states, np.ones(len(frames.terms), np.float32)])
