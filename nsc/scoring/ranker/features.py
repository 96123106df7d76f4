"""The named features of a (parent, child) pair. None depends on the other terms of a list.

The network sees each pair's reverse too, so a feature of the child also describes the parent.
A group that is absent is all zeros.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import logit

from nsc.clouds.cloud_set import middle_layer
from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.sources.meanings import TEXTS
from nsc.concept import Concept
from nsc.scoring.conceptor_evidence import ConceptorEvidence
from nsc.scoring.frame_views import view
from nsc.scoring.head_evidence import HeadEvidence
from nsc.scoring.pairwise import by_first, dots
from nsc.scoring.readings import PairReader, Readings
from nsc.scoring.relatedness import from_frames
from nsc.text import wording
from nsc.text.inflection import singular
from nsc.text.labels import head_word
from nsc.text.wording import Wording, genus

# Each names the parent's text and the child's, whose sentence embeddings are compared.
_LABEL_COSINES = ("label:label", "label:head", "head:head")
_DEFINITION_COSINES = (
    *("label:synonyms", "label:definition", "label:genus", "head:definition", "head:genus"),
    *("definition:definition", "genus:definition", "genus:genus"),
)
_CONCEPTOR_READINGS = ("up_in_down", "up_in_up")
_HEAD_READINGS = ("up", "down", "usually_up", "usually_down", "itself_down", "subwords")
_CLOUD_PAIRS = tuple(combinations_with_replacement(("down", "own", "up"), 2))
_CLOUD_COSINES = tuple(f"child.{at}.{a}_{b}" for at in ("middle", "last") for a, b in _CLOUD_PAIRS)

GROUPS = {
    "wording": (
        *wording.LABEL_FEATURES,
        *("same_first_word", "words", "letters", "has_modifier", "lists_several", "is_remainder"),
        *("is_plural", "is_gerund", "has_digit", "has_bracket", "has_comma", "has_hyphen"),
    ),
    "embedding": (
        *_LABEL_COSINES,
        *("farthest_word", "nearest_own_word", "own_words_to_parent", "own_words"),
        *("own_words_alike", "first_words_alike", "label_to_own_head"),
    ),
    "definition": (
        *wording.DEFINITION_FEATURES,
        *_DEFINITION_COSINES,
        *("genus_ends_in_parent", "genus_is_parent", "genus_has_parent_head", "genus_in_parent"),
        *("same_genus_head", "same_genus", "stems_shared"),
        *("defined", "definition_words", "genus_words", "genus_has_own_head", "label_to_own_genus"),
    ),
    "model": (
        *(f"child.{name}" for name in (*_CONCEPTOR_READINGS, "quota", *_HEAD_READINGS)),
        *("relatedness", "has_conceptors", "has_head", *_CLOUD_COSINES, "has_cosines"),
    ),
}
"""In the order in which they are switched on, to explain an arc."""

NOT_IN_CONTAINMENT = slice(GROUPS["model"].index(_CLOUD_COSINES[0]), None)
"""The features of the group `model` that a table of `containment` cannot give."""

_REMAINDER = frozenset(["other", "miscellaneous", "general", "misc", "elsewhere", "unspecified"])
_STEM = 5
_SAME_WORD = 0.99
# Readings are in standard deviations, and the other features lie near the unit interval.
_READING_SCALE = 1 / 3


class TextFeatures:
    """The groups that are read from labels, synonyms and definitions.

    Args:
        vectors: [n, texts + words, d], as `nsc.clouds.sources.meanings` gives them.
    """

    def __init__(self, concepts: Sequence[Concept], vectors: np.ndarray) -> None:
        self._concepts, self._wordings = concepts, [*map(Wording, concepts)]
        self._texts, self._words = np.split(vectors, [len(TEXTS)], axis=1)
        self.labels = self._texts[:, 0]

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
        """[m, features] by group."""
        spelt = wording.wording_features(self._wordings, parents, children)
        of_labels, of_definitions = np.split(spelt, [len(wording.LABEL_FEATURES)], axis=1)
        cosines = _products(self._texts, self._texts, parents, children)
        firsts = np.unique_inverse([one.label[0] for one in self._wordings]).inverse_indices

        def named(names: Sequence[str]) -> list[np.ndarray]:
            ends = (map(TEXTS.index, name.split(":")) for name in names)
            return [cosines[:, above, below] for above, below in ends]

        groups = {
            "wording": [of_labels, firsts[parents] == firsts[children], self._shapes[children]],
            "embedding": [*named(_LABEL_COSINES), self._word_by_word(parents, children)],
        }
        if self._texts[:, TEXTS.index("synonyms") :].any():
            groups["definition"] = [
                of_definitions,
                *named(_DEFINITION_COSINES),
                self._of_genus(parents, children),
            ]
        return {name: np.column_stack(parts).astype(np.float16) for name, parts in groups.items()}

    @cached_property
    def _shapes(self) -> np.ndarray:
        return np.array(
            [
                (
                    np.log(len(one.label)),
                    np.log(len(" ".join(one.label))) / 3,
                    len(one.core) < len(one.label),
                    len(one.parts) > len(one.names),
                    not _REMAINDER.isdisjoint(one.label),
                    singular(head := head_word(concept.label).casefold()) != head,
                    head.endswith("ing"),
                    any(map(str.isdecimal, concept.label)),
                    *(mark in concept.label for mark in "(,-"),
                )
                for concept, one in zip(self._concepts, self._wordings, strict=True)
            ]
        )

    def _word_by_word(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """In a narrow field two labels share most words, and what tells is how near each one's
        own words are: "parts" and "forks", after "bicycle".
        """
        words = self._words
        cosines = _products(words, words, parents, children)
        present = np.asarray(words.any(axis=-1))
        grams, nearest = words @ words.mT, cosines.max(axis=1)

        def own(ends: np.ndarray, closest: np.ndarray) -> np.ndarray:
            """[m, words]: weights that sum a label's own words to a unit vector."""
            kept = (present[ends] & (closest < _SAME_WORD)).astype(np.float32)
            length = np.sqrt(np.einsum("ma,mab,mb->m", kept, grams[ends], kept))
            return kept / length.clip(min=1e-6)[:, None]

        above, below = own(parents, cosines.max(axis=2)), own(children, nearest)
        to_parent = _products(self._texts[:, :1], words, parents, children)[:, 0]
        return np.column_stack(
            [
                np.where(present[children], nearest, 1).min(axis=1),
                (nearest * (below > 0)).max(axis=1),
                np.vecdot(to_parent, below),
                (below > 0).sum(axis=1) / 2,
                np.einsum("ma,mab,mb->m", above, cosines, below),
                cosines[:, 0, 0],
                np.vecdot(self.labels, self._texts[:, TEXTS.index("head")])[children],
            ]
        )

    def _of_genus(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """The genus is the phrase that a definition opens with: "a *small dog* bred for"."""
        wordings, genera = self._wordings, [wording.words(genus(one)) for one in self._concepts]
        stems = [{word[:_STEM] for word in one.definition if len(word) > 3} for one in wordings]

        def of_pair(parent: int, child: int) -> tuple[float, ...]:
            if not (below := genera[child]):
                return (0,) * 7
            one, above = wordings[parent], genera[parent]
            return (
                below[-len(one.label) :] == one.label,
                below in one.parts,
                below[-1] == one.core[-1],
                below[-1] in one.label,
                below[-1:] == above[-1:],
                below == above,
                len(stems[parent] & stems[child]) / (len(stems[child]) + 1),
            )

        own = [
            (bool(w.definition), np.log1p(len(w.definition)) / 3, len(g) / 3, g[-1:] == w.core[-1:])
            for w, g in zip(wordings, genera, strict=True)
        ]
        to_genus = np.vecdot(self.labels, self._texts[:, TEXTS.index("genus")])
        pairs = np.array([*map(of_pair, parents.tolist(), children.tolist())]).reshape(-1, 7)
        return np.hstack([pairs, np.column_stack([own, to_genus])[children]])


def model_readings(
    frames: FrameClouds, parents: np.ndarray, children: np.ndarray
) -> dict[str, np.ndarray]:
    """Some readings of `containment`, and a masked model's cosines, on one scale for all."""
    last = max(frames.own)
    found = Readings(frames, ConceptorEvidence, last, 1.0, _CONCEPTOR_READINGS)(parents, children)
    if frames.head:
        found |= Readings(frames, HeadEvidence)(parents, children)
    # A decoder's states see only the words before them, so their cosines mean something else.
    if frames.head and not frames.head.chain:
        found |= Readings(frames, _cloud_cosines)(parents, children)
    return found | {"relatedness": from_frames(frames, *np.sort([parents, children], axis=0))}


def _cloud_cosines(frames: FrameClouds) -> PairReader:
    """Between the centre of one of the host's clouds and that of one of the guest's."""
    last = max(frames.own)
    centres: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    for at, layer in (("middle", middle_layer(last)), ("last", last)):
        own = {k: one.centres for k in ("down", "own", "up") if (one := view(frames, k, layer))}
        centres |= {f"{at}.{a}_{b}": (own[a], own[b]) for a, b in _CLOUD_PAIRS if {a, b} <= {*own}}
    return lambda hosts, guests: {name: dots(*two, hosts, guests) for name, two in centres.items()}


def model_features(readings: Mapping[str, np.ndarray]) -> np.ndarray:
    """[m, features], from those readings with the child as the host."""
    related = readings["relatedness"].clip(1e-4, 1 - 1e-4)
    found = {**readings, "relatedness": logit(related)}
    signs = {"conceptors": "child.quota", "head": "child.up", "cosines": "child.last.own_own"}
    flags = {f"has_{name}": sign in readings for name, sign in signs.items()}
    columns = (
        found[name].clip(-9, 9) * _READING_SCALE
        if name in found
        else 0 * related + flags.get(name, 0)
        for name in GROUPS["model"]
    )
    return np.column_stack([*columns]).astype(np.float32)


def _products(
    left: np.ndarray, right: np.ndarray, firsts: np.ndarray, seconds: np.ndarray
) -> np.ndarray:
    """[m, a, b]: each of the a vectors of `left[first]` times each of `right[second]`."""
    (count, a, width), b = left.shape, right.shape[1]
    if count**2 <= 4 * len(firsts):
        every = left.reshape(-1, width) @ right.reshape(-1, width).T
        return every.reshape(count, a, count, b)[firsts, :, seconds]
    products = np.empty((len(firsts), b, a), np.float32)
    for first, where in by_first(firsts):
        found = right[seconds[where]].reshape(-1, width) @ left[first].T
        products[where] = found.reshape(len(where), b, a)
    return products.mT
