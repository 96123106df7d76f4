"""What two terms' spellings say about them."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np


class Spellings:
    def __init__(self, terms: Sequence[str]) -> None:
        self._capital = [term[:1].isupper() for term in terms]
        self._words = [re.findall(r"\w+", term.casefold()) or [term] for term in terms]
        self._texts = [" ".join(words) for words in self._words]
        self._trigrams = [{t[i : i + 3] for i in range(len(t))} for t in self._texts]
        # "history of art" is a history, and "science and technology" names two things.
        self._heads = [re.split(r" (?:of|in|for|with) ", t)[0].split()[-1] for t in self._texts]

    def of_terms(self) -> np.ndarray:
        """[n, k]"""
        return np.array(
            [
                (capital, min(len(words), 3), np.log(len(text)))
                for capital, words, text in zip(
                    self._capital, self._words, self._texts, strict=True
                )
            ]
        )

    def of_pairs(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """[m, k]"""
        return np.array(list(map(self._pair, parents.tolist(), children.tolist())), np.float32)

    def _pair(self, parent: int, child: int) -> tuple[float, ...]:
        above, below = self._texts[parent], self._texts[child]
        above_words, below_words = self._words[parent], self._words[child]
        shared = len(self._trigrams[parent] & self._trigrams[child])
        return (
            *self._inside(parent, child),
            *self._inside(child, parent),
            self._heads[parent] == self._heads[child],
            above_words[0] == below_words[0],
            above_words[0] == below_words[-1],
            above_words[-1] == below_words[0],
            len(set(above_words) & set(below_words)) / len(above_words),
            shared / len(self._trigrams[parent]),
            shared / len(self._trigrams[child]),
            _common_start(above, below),
            _common_start(above[::-1], below[::-1]),
        )

    def _inside(self, part: int, whole: int) -> tuple[bool, ...]:
        short, long = self._texts[part], self._texts[whole]
        return (
            long.endswith(" " + short) or self._heads[whole] == short,
            long.endswith(short),
            long.startswith(short + " "),
            short in long,
            long.endswith(self._heads[part]),
        )


def _common_start(first: str, second: str) -> float:
    """The share of the first eight letters that agree before any differ."""
    return sum(takewhile(bool, map(str.__eq__, first[:8], second))) / 8
