"""From a passage's characters to the tokens whose states are wanted."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from nsc.encoding.states import ModelInfo
from nsc.errors import NSCError
from nsc.text.passage import Passage, Span

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Row:
    """One input of the model. `targets` maps a state's number to the tokens that it averages."""

    ids: list[int]
    targets: dict[int, range]


class Tokens:
    """A model's tokenizer, with the rules for slots, pooling and the length limit."""

    def __init__(self, tokenizer: Any, info: ModelInfo, pooling: str, limit: int) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise NSCError(
                f"model.name={info.name} has a tokenizer without character offsets, so terms "
                "cannot be found in it; choose a model with a tokenizer.json."
            )
        self._tokenizer: Tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._name, self._pooling, self._causal = info.name, pooling, info.slot == "next"
        self._unknown = tokenizer.unk_token_id
        self._start = tokenizer.bos_token_id
        self._mask = tokenizer.mask_token_id
        self._sentinel = self._tokenizer.token_to_id("<extra_id_0>")
        wrapped = self._tokenizer.encode("a")
        inside = np.flatnonzero(np.array(wrapped.special_tokens_mask) == 0)
        self._prefix, self._suffix = wrapped.ids[: inside[0]], wrapped.ids[inside[-1] + 1 :]
        self._room = limit - max(len(self._prefix), 1) - len(self._suffix)
        self._warned: set[str] = set()

    def rows(self, passages: Sequence[Passage]) -> list[Row]:
        """States are numbered in order: every passage's spans, then every passage's slots."""
        span, slot = 0, sum(len(passage.spans) for passage in passages)
        rows = []
        for passage in passages:
            ids, offsets, slots = self._tokenize(passage)
            spans = [self._find(passage.text, s, ids, offsets) for s in passage.spans]
            rows += self._windows(ids, dict([*enumerate(spans, span), *enumerate(slots, slot)]))
            span, slot = span + len(spans), slot + len(slots)
        return rows

    def subwords(self, term: str) -> tuple[list[int], list[int]]:
        """A term's tokens after a space, and the word that each belongs to."""
        words = [self._encode(" " + word).ids for word in term.split()]
        if not any(words):
            raise self._no_token(term)
        kept = [word for word in words if word]
        return [i for word in kept for i in word], [n for n, word in enumerate(kept) for _ in word]

    def _encode(self, text: str) -> Any:
        # A mask or separator that a user wrote is text. Pickling drops this flag, so set it here.
        self._tokenizer.encode_special_tokens = True
        return self._tokenizer.encode(text, add_special_tokens=False)

    def _tokenize(self, passage: Passage) -> tuple[list[int], list[Span], list[range]]:
        ids: list[int] = []
        offsets: list[Span] = []
        slots = []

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
            return self._tokenizer.token_to_id(f"<extra_id_{number}>")
        raise NSCError(
            f"model.name={self._name} has no mask token to put in a frame's slot; "
            "use contexts=corpus, or another model."
        )

    def _find(self, text: str, span: Span, ids: list[int], offsets: list[Span]) -> range:
        start, end = span
        found = [n for n, (a, b) in enumerate(offsets) if max(a, start) < min(b, end)]
        term = text[start:end]
        if not found:
            raise self._no_token(term)
        if all(ids[n] == self._unknown for n in found) and term not in self._warned:
            self._warned.add(term)
            log.warning(
                "%s reads %r as its unknown token, so the states say nothing about that term; "
                "respell it, or choose a model that knows its script.",
                self._name,
                term,
            )
        first = found[-1] if self._pooling == "last" else found[0]
        last = found[0] if self._pooling == "first" else found[-1]
        return range(first, last + 1)

    def _no_token(self, term: str) -> NSCError:
        return NSCError(f"{self._name} has no token for {term!a}; remove or respell that term.")

    def _windows(self, ids: list[int], targets: dict[int, range]) -> list[Row]:
        """The passage whole, or if it is too long for the model, a window round each target."""
        if len(ids) <= self._room:
            return [self._row(ids, targets, 0)] if targets else []
        rows = []
        for number, target in targets.items():
            spare = self._room - len(target)
            if spare < 0:
                raise NSCError(
                    f"A term of {len(target)} tokens is longer than {self._name} can read; "
                    "shorten it."
                )
            before = spare if self._causal else spare // 2
            start = max(0, min(target.start - before, len(ids) - self._room))
            rows.append(self._row(ids[start : start + self._room], {number: target}, start))
        return rows

    def _row(self, ids: list[int], targets: dict[int, range], start: int) -> Row:
        prefix = self._prefix
        # A causal model parks its attention on the first token, whose state is then huge and much
        # the same for every word. A target must not stand there.
        stands_first = not prefix and any(target.start == start for target in targets.values())
        if self._causal and stands_first and self._start is not None:
            prefix = [self._start]
        shift = len(prefix) - start
        moved = {n: range(t.start + shift, t.stop + shift) for n, t in targets.items()}
        return Row(prefix + ids + self._suffix, moved)
