"""One word's senses, as `nsc.senses` shows them."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from nsc.clouds.cloud import Cloud


@dataclass(frozen=True)
class WordSenses:
    """`members` holds each sense's rows of the cloud, the most typical first."""

    term: str
    cloud: Cloud
    members: list[np.ndarray]
    occurrences: int
    provenance: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [f"{self.term}#{sense + 1}" for sense in range(len(self.members))]

    def context(self, row: int) -> tuple[str, str, str]:
        """The text before the word, the word, and the text after it."""
        text, (start, end) = self.cloud.contexts[row], self.cloud.spans[row]
        return text[:start], text[start:end], text[end:]

    def telling_words(self, count: int = 5) -> list[list[str]]:
        """For each sense, the words that its contexts hold and the others' lack."""
        held = [Counter(w for row in rows for w in self._words(row)) for rows in self.members]
        anywhere = sum(held, Counter[str]())
        telling = []
        for words, rows in zip(held, self.members, strict=True):
            share = len(rows) / len(self.cloud.states)
            # The part of a word's count that chance does not explain, damped for common words.
            lift = {w: (n - share * anywhere[w]) / (anywhere[w] + 3) for w, n in words.items()}
            ranked = sorted(lift, key=lambda word: (-lift[word], word))
            telling.append([w for w in ranked if words[w] > 1 and lift[w] > 0][:count])
        return telling

    def _words(self, row: int) -> set[str]:
        before, _, after = self.context(row)
        return set(re.findall(r"[^\W\d_]{4,}", f"{before} {after}".lower()))
