"""From a passage's characters to the tokens whose states are wanted."""

import json
import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np

from nsc.errors import NSCError
from nsc.models.download import locate
from nsc.models.states import ModelInfo
from nsc.options.model import POOLED, Model
from nsc.text.passage import Passage, Span
from nsc.text.terms import name_some

log = logging.getLogger(__name__)

# Every vocabulary for prose spells these, so most cached runs need not load a tokenizer.
_ORDINARY = re.compile(r"[A-Za-z0-9 .,'-]*")


@dataclass(frozen=True, slots=True)
class TokenRow:
    """One input of the model. `targets` maps a state's number to the tokens that it averages."""

    ids: list[int]
    targets: dict[int, range]


class Tokens:
    """A model's tokenizer, with the rules for slots, pooling and the length limit."""

    def __init__(
        self, tokenizer: Any, info: ModelInfo, pooling: str, limit: int, start: int | None = None
    ) -> None:
        """`start` is the token that opens a text according to the model's config."""
        if not getattr(tokenizer, "is_fast", False):
            raise NSCError(
                f"model.name={info.name} has a tokenizer without character offsets, so terms "
                "cannot be found in it; choose a model with a tokenizer.json."
            )
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A mask or separator that a user wrote is text.
        self._tokenizer.encode_special_tokens = True
        self._name, self._pooling, self._causal = info.name, pooling, info.slot == "next"
        self._unknown = tokenizer.unk_token_id
        starts = tokenizer.bos_token_id, start, tokenizer.eos_token_id, *self._encode(".").ids
        self._start = next((token for token in starts if token is not None), None)
        self._mask = tokenizer.mask_token_id
        self._sentinel = self._tokenizer.token_to_id("<extra_id_0>")
        wrapped = self._tokenizer.encode("a")
        inside = np.flatnonzero(np.array(wrapped.special_tokens_mask) == 0)
        self._prefix, self._suffix = wrapped.ids[: inside[0]], wrapped.ids[inside[-1] + 1 :]
        self._room = limit - max(len(self._prefix), 1) - len(self._suffix)

    @property
    def has_slots(self) -> bool:
        return self._causal or self._mask is not None or self._sentinel is not None

    def rows(self, passages: Sequence[Passage]) -> tuple[list[TokenRow], list[str]]:
        """The model's inputs, and the terms that hold its unknown token.

        States are numbered in order: every passage's spans, then every passage's slots.
        """
        span, slot = 0, sum(len(passage.spans) for passage in passages)
        rows, unknown = [], []
        for passage in passages:
            ids, offsets, slots = self._tokenize(passage)
            targets = dict(enumerate(slots, slot))
            for number, (start, end) in enumerate(passage.spans, span):
                found = range(
                    bisect_right(offsets, start, key=itemgetter(1)),
                    bisect_left(offsets, end, key=itemgetter(0)),
                )
                if not found:
                    raise self._no_token(passage.text[start:end])
                if any(ids[place] == self._unknown for place in found):
                    unknown.append(passage.text[start:end])
                targets[number] = found[POOLED[self._pooling]]
            rows += self._windows(ids, targets)
            span, slot = span + len(passage.spans), slot + len(slots)
        return rows, unknown

    def subwords(self, term: str) -> tuple[list[int], list[int]]:
        """A term's tokens after a space, and the word that each belongs to."""
        # After another word, since some tokenizers put a space of their own before any text.
        before = len(self._encode("a").ids)
        words = [self._encode("a " + word).ids[before:] for word in term.split()]
        if not any(words):
            raise self._no_token(term)
        kept = [word for word in words if word]
        return [i for word in kept for i in word], [n for n, word in enumerate(kept) for _ in word]

    def whole_words(self) -> dict[str, int]:
        """The lower-case words of two or more letters that are one token after a space."""
        ids = range(self._tokenizer.get_vocab_size())
        decoded = (text.strip() for text in self._tokenizer.decode_batch([[i] for i in ids]))
        words = [w for w in dict.fromkeys(decoded) if len(w) > 1 and w.isalpha() and w.islower()]
        before = len(self._encode("a").ids)
        encoded = self._tokenizer.encode_batch([f"a {w}" for w in words], add_special_tokens=False)
        return {
            word: found.ids[-1]
            for word, found in zip(words, encoded, strict=True)
            if len(found.ids) == before + 1 and found.ids[-1] != self._unknown
        }

    def continued(
        self, passage: Passage, words: Sequence[Sequence[int]], first: int
    ) -> list[TokenRow]:
        """For each word, a row that puts it in a causal passage's slot.

        Each token that predicts the word's second or a later one is a target of its own, and they
        are numbered from `first`.
        """
        (row,), _ = self.rows([Passage(passage.text, (), passage.slots)])
        text = row.ids[len(self._prefix) : row.targets[0].stop]
        rows = []
        for word in words:
            if len(word) > self._room:
                raise self._too_long(len(word))
            ids = self._prefix + [*text, *word[:-1]][-self._room :]
            places = range(len(ids) - len(word) + 1, len(ids))
            rows.append(TokenRow(ids, {n: range(at, at + 1) for n, at in enumerate(places, first)}))
            first += len(places)
        return rows

    def whole_texts(self, texts: Sequence[str], limit: int) -> list[TokenRow]:
        """For each text, a row of at most `limit` tokens, all of which are its target."""
        room = min(self._room, limit - len(self._prefix) - len(self._suffix))
        encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        rows = (self._prefix + encoding.ids[:room] + self._suffix for encoding in encodings)
        return [TokenRow(ids, {number: range(len(ids))}) for number, ids in enumerate(rows)]

    def _encode(self, text: str) -> Any:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def _tokenize(self, passage: Passage) -> tuple[list[int], list[Span], list[range]]:
        ids: list[int] = []
        offsets: list[Span] = []
        slots: list[range] = []

        def extend(start: int, text: str) -> None:
            encoding = self._encode(text)
            ids.extend(encoding.ids)
            offsets.extend((start + a, start + b) for a, b in encoding.offsets)

        done = 0
        for start, end in passage.slots:
            # The space before a slot belongs to the token that fills it.
            extend(done, passage.text[done:start].rstrip())
            if self._causal:
                if not ids or any(character.isalnum() for character in passage.text[end:]):
                    raise NSCError(
                        f"{self._name} reads left to right, and cannot fill the slot in "
                        f"{passage.text!r}; end each frame with its one [MASK]."
                    )
                return ids, offsets, [range(len(ids) - 1, len(ids))]
            ids.append(self._slot_token(len(slots)))
            offsets.append((start, start))
            slots.append(range(len(ids) - 1, len(ids)))
            done = end
        extend(done, passage.text[done:])
        return ids, offsets, slots

    def _slot_token(self, number: int) -> int:
        if self._mask is not None:
            return self._mask
        if self._sentinel is not None:
            sentinel = self._tokenizer.token_to_id(f"<extra_id_{number}>")
            if sentinel is not None:
                return sentinel
        raise NSCError(
            f"model.name={self._name} has no mask token to put in a frame's slot; "
            "use contexts=corpus, or another model."
        )

    def _no_token(self, term: str) -> NSCError:
        return NSCError(f"{self._name} has no token for {term!a}; remove or respell that term.")

    def _too_long(self, tokens: int) -> NSCError:
        return NSCError(
            f"A term of {tokens} tokens is longer than {self._name} can read; shorten it."
        )

    def _windows(self, ids: list[int], targets: dict[int, range]) -> list[TokenRow]:
        """A row for each window that holds a target: the whole passage, if it fits the model."""
        windows: dict[tuple[int, bool], dict[int, range]] = {}
        for number, target in targets.items():
            start = self._window_start(len(ids), target)
            # A causal model parks its attention on the first token, whose state is then huge and
            # much the same for every word. A target there gets the start token in front.
            guarded = self._causal and not self._prefix and target.start == start
            windows.setdefault((start, guarded), {})[number] = target
        rows = []
        for (start, guarded), inside in windows.items():
            prefix = [self._start] if guarded and self._start is not None else self._prefix
            # Nothing after a target changes its state in a causal model.
            stop = max(t.stop for t in inside.values()) if self._causal else start + self._room
            shift = len(prefix) - start
            moved = {n: range(t.start + shift, t.stop + shift) for n, t in inside.items()}
            rows.append(TokenRow(prefix + ids[start:stop] + self._suffix, moved))
        return rows

    def _window_start(self, length: int, target: range) -> int:
        spare = self._room - len(target)
        if spare < 0:
            raise self._too_long(len(target))
        # Starts lie on a coarse grid, so that neighbouring targets share a window.
        stride = max(1, self._room // 4)
        ideal = target.start - (spare if self._causal else (spare + stride) // 2)
        start = min(-(-ideal // stride) * stride, target.start, length - self._room)
        return max(start, target.stop - self._room, 0)


def warn_of_unknown(name: str, words: Collection[str]) -> None:
    if words:
        log.warning(
            "%s can read part or all of %s only as its unknown token, so such words are not told "
            "apart; respell them, or choose a model that knows their script.",
            name,
            name_some(sorted(words)),
        )


def unknown_among(model: Model, words: Collection[str]) -> list[str]:
    """The words that hold the unknown token, as far as can be told without loading the model."""
    unusual = [word for word in words if not _ORDINARY.fullmatch(word)]
    if not unusual:
        return []
    if model.loaded:
        given = model.loaded.tokenizer or model.loaded.memo["reader"][1]
        definition = given.backend_tokenizer.to_str()
    elif (file := locate(model) / "tokenizer.json").is_file():
        definition = file.read_text(encoding="utf-8")
    else:
        return []
    tokenizer, unknown = _bare_tokenizer(definition)
    encodings = tokenizer.encode_batch(unusual, add_special_tokens=False)
    return [word for word, found in zip(unusual, encodings, strict=True) if unknown in found.ids]


@lru_cache(maxsize=1)
def _bare_tokenizer(definition: str) -> tuple[Any, int | None]:
    from tokenizers import Tokenizer

    tokenizer, rules = Tokenizer.from_str(definition), json.loads(definition)["model"]
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, rules.get("unk_id", tokenizer.token_to_id(rules.get("unk_token") or ""))
