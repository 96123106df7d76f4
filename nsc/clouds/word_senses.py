"""One word's senses, as `nsc.senses` shows them."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.text.word_lists import word_list


@dataclass(frozen=True)
class WordSenses:
    """`members` holds each sense's rows of the cloud, the most typical first.

    `guessed` says that NSC chose the number of senses.
    """

    term: str
    cloud: Cloud
    members: list[np.ndarray]
    occurrences: int
    provenance: dict[str, str]
    guessed: bool = False

    @property
    def note(self) -> str:
        """What a reader must know of a guessed number of senses; empty for a given one."""
        count = len(self.members)
        if not self.guessed:
            return ""
        return (
            f"The number of senses, k={count}, is a guess that can leave meanings together. "
            f"If a sense mixes them, run again with k={count + 1} or k={count + 2}."
        )

    @property
    def names(self) -> list[str]:
        return [f"{self.term}#{sense + 1}" for sense in range(len(self.members))]

    def context(self, row: int) -> tuple[str, str, str]:
        """The text before the word, the word, and the text after it."""
        text, (start, end) = self.cloud.contexts[row], self.cloud.spans[row]
        return text[:start], text[start:end], text[end:]

    def telling_words(self, count: int = 5) -> list[list[str]]:
        """For each sense, the words that its contexts hold and the others' lack.

        A lone sense has no others, and gets its commonest words.
        """
        held = [Counter(w for row in rows for w in self._words(row)) for rows in self.members]
        anywhere = sum(held, Counter[str]())
        telling = []
        for words, rows in zip(held, self.members, strict=True):
            share = len(rows) / len(self.cloud.states) if len(held) > 1 else 0
            # The part of a word's count that chance does not explain, in units of chance's spread.
            excess = {w: (n - share * anywhere[w]) / anywhere[w] ** 0.5 for w, n in words.items()}
            ranked = sorted(excess, key=lambda word: (-excess[word], word))
            telling.append([w for w in ranked if words[w] > 1 and excess[w] > 0][:count])
        return telling

    def _words(self, row: int) -> set[str]:
        """Words common to every subject are left out: they part styles of writing, not senses."""
        before, term, after = (part.lower() for part in self.context(row))
        words = set(re.findall(r"[^\W\d_]{3,}", f"{before} {after}"))
        own = f"{term} {self.term.lower()}".split()
        return words.difference(own, word_list("function_words"), word_list("general_words"))
