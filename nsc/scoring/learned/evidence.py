"""What is known of a pair beside its frames, in groups that can each be switched off."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.sources import in_context, meanings
from nsc.concept import Concept
from nsc.scoring.learned.features import HeadFeatures, either_form
from nsc.scoring.learned.network import CLUES, Inputs
from nsc.scoring.pairwise import by_first, unit
from nsc.text import wording
from nsc.text.genus import genus
from nsc.text.wording import Wording, Words

GROUPS = ("frames", "spelling", "embedding", "definition")
"""In the order in which they are switched on, to explain an arc."""

_LABEL, _HEAD, _SYNONYMS, _DEFINITION, _GENUS = range(len(meanings.TEXTS))
_OF_LABELS = len(wording.LABEL_FEATURES)
_ALL_PRODUCTS_UP_TO = 200
_STEM = 5


@dataclass(frozen=True, eq=False)
class Known:
    """One concept's evidence. A concept that no model has read has none of the last three.

    Attributes:
        vectors: [texts, d], from the sentence encoder.
        slot: [h + 2], of the frame that was read beside its definition.
        words: [6, h + 1], its rows of the output head.
        usual: [3], their log-probability in the reference nouns' up slots.
    """

    concept: Concept
    vectors: np.ndarray
    slot: np.ndarray | None = None
    words: np.ndarray | None = None
    usual: np.ndarray | None = None

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.concept)

    @cached_property
    def genus(self) -> Words:
        return wording.words(genus(self.concept))

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(word[:_STEM] for word in self.wording.definition if len(word) > 3)

    def undefined(self) -> "Known":
        vectors = self.vectors * (np.arange(len(self.vectors)) < _SYNONYMS)[:, None]
        return replace(self, concept=Concept(self.concept.label), vectors=vectors, slot=None)


def known_of(clouds: CloudSet, head: HeadFeatures | None) -> list[Known]:
    assert clouds.frames
    both = zip(clouds.described, clouds.extras[meanings.NAME], strict=True)
    known = [Known(concept, vectors) for concept, vectors in both]
    if head is None:
        return known
    up = clouds.frames.slots_of("up")
    usual = head.priors[:, up if len(up) else slice(None)].mean(axis=1)
    rest = zip(known, clouds.extras[in_context.NAME], head.words, usual, strict=True)
    return [replace(one, slot=s, words=w, usual=u) for one, s, w, u in rest]


@dataclass(frozen=True)
class Grouped:
    """Inputs with the group of each column, as a place in GROUPS. Evidence that is absent is 0."""

    inputs: Inputs
    term_groups: np.ndarray  # [j]
    pair_groups: np.ndarray  # [k]
    clues: np.ndarray  # [m, len(CLUES)]

    def only(self, groups: Collection[str]) -> Inputs:
        on, inputs = np.array([group in groups for group in GROUPS]), self.inputs
        terms, pairs = inputs.terms * on[self.term_groups], inputs.pairs * on[self.pair_groups]
        return replace(inputs, terms=terms, pairs=pairs)


class Evidence:
    """The features of some concepts. None of them depends on the other concepts."""

    def __init__(self, known: Sequence[Known]) -> None:
        self._known = known
        vectors = np.stack([one.vectors for one in known])
        self._has: np.ndarray = np.asarray(vectors.any(axis=-1))
        whole = unit(vectors[:, [_LABEL, _SYNONYMS, _DEFINITION]].sum(axis=1, keepdims=True))
        self._vectors = np.hstack([vectors, whole])
        self._slots, self._words, self._usual = _head_arrays(known)
        self._read = np.asarray(self._slots.any(axis=-1))
        self._defined = np.asarray(self._has[:, _SYNONYMS:].any(axis=1))
        self.groups = GROUPS if self._defined.any() else GROUPS[:-1]

    def inputs(
        self, parents: np.ndarray, children: np.ndarray, framed: np.ndarray | None
    ) -> Grouped:
        """`framed` is [m, 6]: the first round's logits, and three cosines of the frames."""
        known, count = self._known, len(parents)
        spelt = wording.wording_features([one.wording for one in known], parents, children)
        cosines = _products(self._vectors, self._vectors, parents, children)
        of_genus = np.zeros((count, 9), np.float32)
        if "definition" in self.groups:
            ends = zip(parents.tolist(), children.tolist(), strict=True)
            of_genus[:] = [_of_genus(known[parent], known[child]) for parent, child in ends]
        of_labels = np.zeros(cosines.shape[1:], bool)
        of_labels[:_SYNONYMS, :_SYNONYMS] = True
        defined = self._defined[parents] | self._defined[children]
        start = np.zeros((count, 6)) if framed is None else framed.clip(min=-15)
        pairs = {
            "frames": [start, np.full((count, 1), framed is not None)],
            "spelling": [spelt[:, :_OF_LABELS]],
            "embedding": [cosines[:, of_labels]],
            "definition": [
                spelt[:, _OF_LABELS:],
                of_genus,
                cosines[:, ~of_labels] * defined[:, None],
                self._in_context(parents, children),
            ],
        }
        named = dict(zip(wording.FEATURES, spelt.T, strict=True)) | {
            "label_cosine": cosines[:, _LABEL, _LABEL],
            "genus_is_parent": of_genus[:, 0],
            "definition_cosine": cosines[:, _DEFINITION, _DEFINITION],
            "defined": self._has[children, _DEFINITION],
        }
        (terms, term_groups), (columns, pair_groups) = self._terms, _joined(pairs)
        inputs = Inputs(terms, columns, parents, children, columns[:, :3].copy())
        clues = np.column_stack([named[name] for name in CLUES]).astype(np.float32)
        return Grouped(inputs, term_groups, pair_groups, clues)

    @cached_property
    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        sizes = [
            (
                np.log(len(one.wording.label)),
                np.log(len(" ".join(one.wording.label))),
                len(one.wording.core) < len(one.wording.label),
                "&" in one.concept.label or "and" in one.wording.label,
                np.log1p(len(one.wording.definition)),
                len(one.genus),
                one.genus[-1:] == one.wording.core[-1:],
            )
            for one in self._known
        ]
        label, everyone = self._vectors[:, _LABEL], np.arange(len(sizes))
        itself = np.vecdot(self._vectors, label[:, None])
        return _joined(
            {
                "spelling": [np.array(sizes)[:, :4]],
                "embedding": [itself[:, [_HEAD]], label],
                "definition": [
                    np.array(sizes)[:, 4:],
                    self._has[:, _SYNONYMS:],
                    itself[:, _SYNONYMS:-1],
                    self._read,
                    self._in_context(everyone, everyone)[:, :3],
                ],
            }
        )

    def _in_context(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """[m, 9]: how far each term's slot raises the other, and the two slots' cosine."""
        read = self._read
        if not read.any():
            return np.zeros((len(parents), 9), np.float32)

        def lift(guests: np.ndarray, hosts: np.ndarray) -> np.ndarray:
            logits = _products(self._slots[..., :-1], self._words, hosts, guests)[:, 0]
            logs = either_form(logits - self._slots[hosts, :, -1])
            return np.hstack([logs - self._usual[guests], logs[:, :1] + 12]) * read[hosts] / 4

        states = unit(self._slots[..., :-2])
        alike = _products(states, states, parents, children)[:, 0]
        return np.hstack([lift(parents, children), lift(children, parents), alike])


def _head_arrays(known: Sequence[Known]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slots [n, 1, h + 2], words and usual log-probabilities, with zeros where unread."""
    width = max((len(one.slot) - 1 for one in known if one.slot is not None), default=0)
    slots = np.zeros((len(known), 1, width + 1), np.float32)
    words, usual = np.zeros((len(known), 6, width), np.float32), np.zeros((len(known), 3))
    for row, one in enumerate(known if width else ()):
        words[row], usual[row] = one.words, one.usual
        slots[row] = 0 if one.slot is None else one.slot
    return slots, words, usual


def _of_genus(parent: Known, child: Known) -> tuple[float, ...]:
    above, below, label = parent.genus, child.genus, parent.wording.label
    names, shared = parent.wording.parts, len(parent.stems & child.stems)
    return (
        below[-len(label) :] == label or below in names,
        below in names,
        below[-1:] == parent.wording.core[-1:],
        bool(below) and below[-1] in label,
        bool(below) and below[-1:] == above[-1:],
        bool(below) and below == above,
        above[-1:] == child.wording.core[-1:],
        shared / (len(parent.stems) + 1),
        shared / (len(child.stems) + 1),
    )


def _products(
    left: np.ndarray, right: np.ndarray, firsts: np.ndarray, seconds: np.ndarray
) -> np.ndarray:
    """[m, a, b]: each vector of `left[first]` times each of `right[second]`."""
    count, a, width = left.shape
    if count <= _ALL_PRODUCTS_UP_TO and len(firsts) > count:
        every = left.reshape(-1, width) @ right.reshape(-1, width).T
        return every.reshape(count, a, count, -1)[firsts, :, seconds]
    products = np.empty((len(firsts), right.shape[1], a), np.float32)
    for first, where in by_first(firsts):
        found = right[seconds[where]].reshape(-1, width) @ left[first].T
        products[where] = found.reshape(len(where), -1, a)
    return products.mT


def _joined(blocks: dict[str, list[np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    placed = [(GROUPS.index(group), block) for group, some in blocks.items() for block in some]
    groups = np.concatenate([np.full(block.shape[1], place) for place, block in placed])
    return np.hstack([block for _, block in placed], dtype=np.float32), groups
