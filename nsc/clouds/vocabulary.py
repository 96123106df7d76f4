"""The words that a model's output head puts in the slots of a term's frames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.sources import extraction_for
from nsc.clouds.sources.context_slots import Slots
from nsc.files import digest
from nsc.models.states import ModelInfo
from nsc.options.run import Options

MOST_TERMS = 2_000
"""A longer list gets no slot words, as its report could not show them."""

_SHOWN = 8
_TERMS_AT_ONCE = 256
# Chosen on the leaves of experiments/data/common_train.tsv, under made-up names.
_POWER = 0.25

_ByKind = dict[str, list[tuple[str, float]]]
SlotWords = Mapping[str, _ByKind]
"""By term and kind of slot, the likeliest words with their mean probabilities."""


@dataclass(frozen=True)
class Vocabulary:
    """The V words that are one token, with their rows of the head."""

    words: list[str]
    rows: np.ndarray  # [V, h]
    biases: np.ndarray  # [V]
    info: ModelInfo

    def fits(self, slots: Slots) -> np.ndarray:
        """[V]: the log of a power mean of probabilities, which favours words that fit all slots."""
        logits = self.rows @ slots.head_states.T + self.biases[:, None]
        logs = self.info.capped(logits) - slots.log_normaliser
        return np.log(np.exp(_POWER * logs.clip(min=-80)).mean(axis=1)) / _POWER

    def likeliest(
        self, frames: FrameClouds, kind: str, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Two [n, count] arrays: each term's likeliest words, and their mean probabilities.

        Words are first picked at a term's mean slot, which costs one product a term.
        """
        assert frames.head
        slots, shares = frames.slot_shares(kind)
        count = min(count, len(self.words)) if len(slots) else 0
        best, chances = (
            np.empty((len(frames.terms), count), int),
            np.empty((len(frames.terms), count)),
        )
        for start in range(0, len(best) if count else 0, _TERMS_AT_ONCE):
            some = slice(start, start + _TERMS_AT_ONCE)
            states = frames.head.states[some][:, slots]
            picked = np.argpartition((shares @ states) @ self.rows.T + self.biases, -count)[
                :, -count:
            ]
            logits = self.info.capped(
                self.rows[picked] @ states.mT + self.biases[picked][..., None]
            )
            found = np.exp(logits - frames.head.log_normaliser[some][:, None, slots]) @ shares
            order = np.argsort(-found)
            best[some], chances[some] = (np.take_along_axis(a, order, 1) for a in (picked, found))
        return best, chances


_latest: dict[str, Vocabulary] = {}
"""By its key in the cache. Reading one takes longer than scoring a short list."""


def vocabulary_of(options: Options) -> Vocabulary:
    extraction = extraction_for(options)
    info, key = extraction.info, f"{digest(extraction.identity)}-vocabulary"
    path = extraction.cache.path(extraction.kind, key)
    if (known := _latest.get(key)) and path.exists():
        return known
    entry = extraction.cache.read(extraction.kind, key) if info.cacheable else None
    if entry is None:
        words, rows, biases = extraction.engine.vocabulary()
        entry = Entry({"rows": rows, "biases": biases}, {"words": words})
        if info.cacheable:
            extraction.cache.write(extraction.kind, key, entry)
    found = Vocabulary(entry.meta["words"], entry.arrays["rows"], entry.arrays["biases"], info)
    _latest.clear()
    _latest[key] = found
    return found


def slot_words(clouds: CloudSet, options: Options) -> SlotWords:
    if not (clouds.frames and clouds.frames.head) or len(clouds) > MOST_TERMS:
        return {}
    return _SlotWords(clouds.terms, clouds.frames, vocabulary_of(options))


class _SlotWords(SlotWords):
    """Looked up in the vocabulary when first asked for, which most scores never are."""

    def __init__(self, terms: tuple[str, ...], frames: FrameClouds, vocabulary: Vocabulary) -> None:
        self._terms, self._frames, self._vocabulary = terms, frames, vocabulary

    @cached_property
    def _found(self) -> dict[str, _ByKind]:
        found: dict[str, _ByKind] = {term: {} for term in self}
        for kind in ("up", "down"):
            best, chances = self._vocabulary.likeliest(self._frames, kind, 2 * _SHOWN)
            for term, words, shares in zip(
                self, best[:, :_SHOWN], chances.round(4).tolist(), strict=True
            ):
                found[term][kind] = [
                    (self._vocabulary.words[w], p) for w, p in zip(words, shares, strict=False)
                ]
        return found

    def __getitem__(self, term: str) -> _ByKind:
        return self._found[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._terms)

    def __len__(self) -> int:
        return len(self._terms)

    def __repr__(self) -> str:
        return repr(self._found)
