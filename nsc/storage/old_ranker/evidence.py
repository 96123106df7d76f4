"""What is known of a pair beside its frames, in groups that can each be switched off."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.sources import meanings
from nsc.concept import Concept
from nsc.scoring.pairwise import by_first, unit
from nsc.storage.old_ranker import in_context, topics
from nsc.storage.old_ranker.features import HeadFeatures, either_form
from nsc.storage.old_ranker.network import CLUES, Inputs
from nsc.text import wording
from nsc.text.wording import Wording, Words, genus

GROUPS = ("frames", "spelling", "embedding", "topic", "definition")
"""In the order in which they are switched on, to explain an arc. The fit sees each such step."""

_LABEL, _HEAD, _SYNONYMS, _DEFINITION, _GENUS = range(len(meanings.TEXTS))
_OF_LABELS = len(wording.LABEL_FEATURES)
_ALL_PRODUCTS_UP_TO = 200
_STEM = 5
_SAME_WORD = 0.99


@dataclass(frozen=True, eq=False)
class Known:
    """One concept's evidence. A concept that no model has read has none of the last four.

    Attributes:
        vectors: [texts + words, d], from the sentence encoder.
        slot: [h + 2], of the frame that was read beside its definition.
        words: [6, h + 1], its rows of the output head.
        usual: [3], their log-probability in the reference nouns' up slots.
        topics: [frames, h + 1], of its topic frames.
    """

    concept: Concept
    vectors: np.ndarray
    slot: np.ndarray | None = None
    words: np.ndarray | None = None
    usual: np.ndarray | None = None
    topics: np.ndarray | None = None

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.concept)

    @cached_property
    def genus(self) -> Words:
        return wording.words(genus(self.concept))

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(word[:_STEM] for word in self.wording.definition if len(word) > 3)


def known_of(clouds: CloudSet, head: HeadFeatures | None) -> list[Known]:
    assert clouds.frames
    both = zip(clouds.described, clouds.extras[meanings.NAME], strict=True)
    known = [Known(concept, vectors) for concept, vectors in both]
    if head is None:
        return known
    up = clouds.frames.slots_of("up")
    usual = head.priors[:, up if len(up) else slice(None)].mean(axis=1)
    slots, fields = clouds.extras[in_context.NAME], clouds.extras[topics.NAME]
    rest = zip(known, slots, head.words, usual, fields, strict=True)
    return [replace(one, slot=s, words=w, usual=u, topics=t) for one, s, w, u, t in rest]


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
        vectors, self._each_word = np.split(
            np.stack([one.vectors for one in known]), [len(meanings.TEXTS)], axis=1
        )
        self._has: np.ndarray = np.asarray(vectors.any(axis=-1))
        whole = unit(vectors[:, [_LABEL, _SYNONYMS, _DEFINITION]].sum(axis=1, keepdims=True))
        self._vectors = np.hstack([vectors, whole])
        self._slots, self._words, self._usual, self._topics = _head_arrays(known)
        self._read = np.asarray(self._slots.any(axis=-1))
        self._topical = np.asarray(self._topics.any(axis=(1, 2)))
        self._topic_states = unit(self._topics[..., :-1])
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
        aligned = self._aligned(parents, children)
        pairs = {
            "frames": [start, np.full((count, 1), framed is not None)],
            "topic": [self._in_topics(parents, children)],
            "spelling": [spelt[:, :_OF_LABELS]],
            "embedding": [cosines[:, of_labels], aligned],
            "definition": [
                spelt[:, _OF_LABELS:],
                of_genus,
                cosines[:, ~of_labels] * defined[:, None],
                self._in_context(parents, children),
            ],
        }
        named = dict(zip(wording.FEATURES, spelt.T, strict=True)) | {
            "label_cosine": cosines[:, _LABEL, _LABEL],
            "rest_cosine": aligned[:, 0],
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
                "topic": [self._topical[:, None], self._in_topics(everyone, everyone)],
                "spelling": [np.array(sizes)[:, :4]],
                "embedding": [itself[:, [_HEAD]], label, self._vectors[:, _HEAD]],
                "definition": [
                    np.array(sizes)[:, 4:],
                    self._has[:, _SYNONYMS:],
                    itself[:, _SYNONYMS:-1],
                    self._read,
                    self._in_context(everyone, everyone)[:, :3],
                ],
            }
        )

    def _aligned(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """[m, 12]: the labels word by word. In a narrow field most of their words are shared, and
        what tells is how near the rest are: "parts" and "forks", after "bicycle".
        """
        words = self._each_word
        cosines = _products(words, words, parents, children)
        present = np.asarray(words.any(axis=-1))
        own, labels = words @ words.mT, self._vectors[:, [_LABEL]]
        sides = []
        for ends, others, axis in ((parents, children, 2), (children, parents, 1)):
            nearest, has = cosines.max(axis=axis), present[ends]
            rest = (has & (nearest < _SAME_WORD)).astype(np.float32)
            size = np.sqrt(np.einsum("ma,mab,mb->m", rest, own[ends], rest)).clip(min=1e-6)
            to_label = _products(words, labels, ends, others)[..., 0]
            columns = [
                np.where(has, nearest, 1).min(axis=1),
                (nearest * rest).max(axis=1),
                np.vecdot(to_label, rest) / size,
                rest.sum(axis=1) / 2,
                nearest[:, 0] >= _SAME_WORD,
            ]
            sides.append((rest / size[:, None], np.column_stack(columns)))
        (above, of_parent), (below, of_child) = sides
        between = np.einsum("ma,mab,mb->m", above, cosines, below)
        return np.column_stack([between, cosines[:, 0, 0], of_parent, of_child])

    def _in_topics(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """[m, 28]: how far each term's topic slots raise the other, and the slots' cosines."""
        slots, states, read, count = self._topics, self._topic_states, self._topical, len(parents)
        if not read.any():
            return np.zeros((count, 7 * len(topics.FRAMES)), np.float32)

        def lift(guests: np.ndarray, hosts: np.ndarray) -> np.ndarray:
            gains = _products(slots[..., :-1], self._words[..., :-1], hosts, guests)
            gains = (gains - slots[hosts, :, -1:]).reshape(count, -1, 2).mean(axis=-1)
            return gains / 4

        alike = np.diagonal(_products(states, states, parents, children), axis1=1, axis2=2)
        found = np.hstack([lift(parents, children), lift(children, parents), alike])
        return found * (read[parents] & read[children])[:, None]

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


def _head_arrays(known: Sequence[Known]) -> tuple[np.ndarray, ...]:
    """The slots [n, 1, h + 2], words, usual log-probabilities and topics; zeros where unread."""
    width = max((one.words.shape[1] for one in known if one.words is not None), default=0)
    fields = np.zeros((len(known), len(topics.FRAMES), width), np.float32)
    slots = np.zeros((len(known), 1, width + 1), np.float32)
    words, usual = np.zeros((len(known), 6, width), np.float32), np.zeros((len(known), 3))
    for row, one in enumerate(known if width else ()):
        words[row], usual[row] = one.words, one.usual
        slots[row] = 0 if one.slot is None else one.slot
        fields[row] = 0 if one.topics is None else one.topics
    return slots, words, usual, fields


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
