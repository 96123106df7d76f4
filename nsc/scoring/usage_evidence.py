"""What a child's own sentences say of its parents, weighed against what its name says."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.sources.context_slots import Slots
from nsc.conceptor import Conceptors
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.conceptor_evidence import APERTURE
from nsc.scoring.frame_views import view
from nsc.scoring.head_evidence import word_rows
from nsc.scoring.pairwise import by_first, unit
from nsc.scoring.readings import USUAL_RELATEDNESS, shipped_weights, weighted

WEIGHTS = shipped_weights("usage")

# How far a parent's log-odds of containing a child usually lie above those of being its parent.
_CONTAINS_MARGIN = 3.0


class UsageEvidence:
    """Readings of (parent, child) pairs, which are 0 unless the child has sentences.

    like_down: the cosine of the child's masked cloud with the parent's down cloud.
    asked_down: the same for the up slots in its sentences.
    passed: how much of that down cloud passes the conceptor of the masked one.
    masked, asked: the parent's log-probability in the child's place, and in its up slots there.
    usual, subwords: the parent's in the reference nouns' down slots, and its log length.
    """

    def __init__(self, clouds: CloudSet) -> None:
        frames = clouds.frames
        assert frames and frames.head
        self._usage, self._words, last = (
            clouds.extras["usage"],
            word_rows(frames.head),
            max(frames.own),
        )
        self._head = frames.head
        self._origin = frames.reference_means(last)[1].mean(axis=0)
        down = view(frames, "down", last) or view(frames, "own", last)
        assert down
        self._down, self._pieces = down.centres, frames.head.pieces
        usual, slots = frames.reference_head_means(), frames.slots_of("down")
        places = slots if len(slots) else slice(None)
        mean = Slots(self._origin, *(array[places] for array in usual))
        self._usual = np.log(self._chances(self._words, mean).mean(axis=1))
        self._subwords = np.log([len(pieces.ids) for pieces in self._pieces])
        self.present = np.array([one is not None for one in self._usage])

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
        found = {
            name: np.zeros(len(parents))
            for name in ("like_down", "passed", "masked", "asked", "asked_down")
        }
        for child, where in by_first(children):
            if one := self._usage[child]:
                words, down = self._words[parents[where]], self._down[parents[where]]
                directions = self._directions(one.masked)
                conceptor = Conceptors(directions[None] / len(directions) ** 0.5, 2 * APERTURE)
                found["like_down"][where] = down @ unit(directions.mean(axis=0))
                found["asked_down"][where] = down @ unit(self._directions(one.up).mean(0))
                found["passed"][where] = conceptor.passed(0, down)
                found["masked"][where] = np.log(self._chances(words, one.masked)).mean(axis=1)
                found["asked"][where] = np.log(self._chances(words, one.up).mean(axis=1))
        present = self.present[children] * 1.0
        own = {"usual": self._usual[parents], "subwords": self._subwords[parents], "level": 1}
        return found | {name: present * values for name, values in own.items()}

    def familiarity(self) -> dict[str, np.ndarray]:
        """[n] each: the signs that the model knows a term's name.

        It would put the name in its own sentences, its frames agree with them, and it is not cut
        into many subwords.
        """
        masked, like_down = np.zeros((2, len(self.present)))
        for term, one in enumerate(self._usage):
            if one:
                masked[term] = np.log(self._chances(self._words[[term]], one.masked)).mean()
                like_down[term] = self._down[term] @ unit(self._directions(one.masked).mean(axis=0))
        splits = np.log([len(pieces.ids) / len(set(pieces.words)) for pieces in self._pieces])
        level = self.present * 1.0
        return {"level": level, "masked": masked, "like_down": like_down, "splits": splits}

    def _directions(self, slots: Slots) -> np.ndarray:
        return unit(slots.states - self._origin)

    def _chances(self, words: np.ndarray, slots: Slots) -> np.ndarray:
        """[m, N]: the probability of each word, in either form, at each slot."""
        logits = self._head.capped(words[..., :-1] @ slots.head_states.T + words[..., -1:])
        return np.exp((logits - slots.log_normaliser).clip(-80, 0)).sum(axis=1)


def corpus_odds(
    readings: Mapping[str, Any], child: Any, parent: Any, weights: Mapping[str, Any]
) -> Any:
    """What the sentences add to an arc's odds, given how well each end is known. May be tensors."""
    known, unknown = (weighted(readings, weights[kind]) for kind in ("known", "unknown"))
    return child * known + (1 - child) * unknown + (1 - parent) * weights["parent"]["unknown"]


def stated(clouds: CloudSet, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
    """The log of how often the corpus states each arc in so many words."""
    said, words = clouds.statements.items(), clouds.words
    counts = {(one.parent, child): one.count for child, stated in said for one in stated}
    pairs = zip(parents.tolist(), children.tolist(), strict=True)
    return {"stated": np.log1p([counts.get((words[p], words[c]), 0) for p, c in pairs])}


def with_statements(table: ArcTable, clouds: CloudSet) -> ArcTable:
    found = stated(clouds, table.parents, table.children)
    part = weighted(found, WEIGHTS["statements"])
    return replace(
        table,
        log_odds=table.log_odds + part,
        odds_parts=table.odds_parts | {"statements": part},
        readings=table.readings | found,
    )


def with_usage(table: ArcTable, clouds: CloudSet) -> ArcTable:
    """The less the model knows a child's name, the more its sentences take the frames' place."""
    if not any(clouds.extras.get("usage", ())):
        return table
    evidence = UsageEvidence(clouds)
    known = np.where(
        evidence.present, expit(weighted(evidence.familiarity(), WEIGHTS["familiar"])), 1
    )
    child, parent = known[table.children], known[table.parents]
    found = evidence(table.parents, table.children)
    parts = {name: child * part for name, part in table.odds_parts.items()}
    parts["corpus"] = corpus_odds(found, child, parent, WEIGHTS)
    taught = weighted(found, WEIGHTS["unknown"])
    readings = (
        table.readings
        | {"known": child}
        | {f"usage.{n}": v for n, v in found.items() if n != "level"}
    )
    if "contains" in readings:
        readings["contains"] = child * readings["contains"] + (1 - child) * (
            taught + _CONTAINS_MARGIN
        )
    # Frames cannot tell whether an unknown word is related to another.
    both, related = np.minimum(child, parent), table.relatedness
    return replace(
        table,
        order=parent * (child * table.order + (1 - child) * expit(taught)),
        relatedness=None if related is None else both * related + (1 - both) * USUAL_RELATEDNESS,
        log_odds=np.sum(list(parts.values()), axis=0),
        odds_parts=parts,
        readings=readings,
    )
