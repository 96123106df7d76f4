"""A text as sentences of words, where a punctuation mark counts as a word."""

import logging
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from nsc.errors import NSCError
from nsc.options.contexts import Corpus
from nsc.text.corpus import corpus_files, read_blocks
from nsc.text.passage import Passage

MAX_WORDS = 1_000_000
"""Clustering holds one layer's states in memory: 3 GB at this many words of width 768."""

MAX_CHARACTERS = 10_000_000

LONGEST_SENTENCE = 1000
"""Words. A longer run is a list or unpunctuated text, and is cut so that the page can show it."""

_WORD = regex.compile(
    r"""
      (?<=\p{L})['’](?i:s|t|d|m|ll|re|ve)\b     # a clitic, or "whale's" would get the state of "s"
    | \p{Han}
    | [[\p{L}\p{N}]--\p{Han}] [[\p{L}\p{N}\p{M}]--\p{Han}]{0,99}
    | -{2,9} | \.{3}
    | [[\p{P}\p{S}]--\uFFFD]
    """,
    regex.VERBOSE | regex.V1,
)
_ABBREVIATION = (
    r"\b(?:\p{Lu}|Mr|Mrs|Ms|Messrs|Dr|Prof|Rev|St|Mt|Capt|Col|Gen|No|Fig|[Cc]f|[Vv]ol|pp?)\."
)
_SENTENCE_BREAK = regex.compile(
    rf"""
      (?<=[.!?…।]["'”’»)\]_]{{0,3}} (?:\[\d{{1,4}}\])?) (?<!{_ABBREVIATION})
      [ ] (?=["'“‘«¿¡(\[_]*[\p{{Lu}}\p{{Lo}}])
    | (?<=[。！？]) (?![」』”]) [ ]?
    """,
    regex.VERBOSE,
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Found:
    """Where a run of words occurs. Its rarest word, `key` places into it, stands for it."""

    starts: np.ndarray
    length: int
    key: int

    @property
    def positions(self) -> np.ndarray:
        return self.starts + self.key


@dataclass(frozen=True, eq=False)
class Text:
    """n word occurrences, in reading order. An occurrence is named by its position."""

    sentences: tuple[str, ...]
    bounds: np.ndarray  # [sentences + 1], each sentence's first position, then n
    offsets: np.ndarray  # [n, 2], characters within the sentence

    def __len__(self) -> int:
        return len(self.offsets)

    @cached_property
    def sentence_of(self) -> np.ndarray:
        """[n]"""
        return np.repeat(np.arange(len(self.sentences)), np.diff(self.bounds))

    @cached_property
    def forms(self) -> list[str]:
        """[n], each occurrence as it is written."""
        places = zip(self.sentence_of.tolist(), self.offsets.tolist(), strict=True)
        return [self.sentences[sentence][start:end] for sentence, (start, end) in places]

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """The number of each distinct folded word."""
        folded = dict.fromkeys(fold(form) for form in dict.fromkeys(self.forms))
        return {word: number for number, word in enumerate(folded)}

    @cached_property
    def words(self) -> np.ndarray:
        """[n], each occurrence's number in the vocabulary."""
        numbers = {form: self.vocabulary[fold(form)] for form in set(self.forms)}
        return np.array([numbers[form] for form in self.forms])

    @cached_property
    def frequencies(self) -> np.ndarray:
        """[vocabulary]"""
        return np.bincount(self.words)

    def find(self, query: str) -> Found:
        """Split a query as the text was split, and look for its words in a row in one sentence."""
        query = query.strip()
        # A clitic is one word only after a letter.
        parts = _WORD.findall(f"a{query}")[1:] if query[:1] in "'’" else _WORD.findall(query)
        wanted = [self.vocabulary.get(fold(part), -1) for part in parts]
        if not wanted or -1 in wanted:
            return Found(np.empty(0, dtype=int), 1, 0)
        starts = np.flatnonzero(self.words == wanted[0])
        starts = starts[starts + len(wanted) <= self.bounds[self.sentence_of[starts] + 1]]
        for place, word in enumerate(wanted):
            starts = starts[self.words[starts + place] == word]
        return Found(starts, len(wanted), int(self.frequencies[wanted].argmin()))

    def passage(self, sentence: int) -> Passage:
        offsets = self.offsets[self.bounds[sentence] : self.bounds[sentence + 1]].tolist()
        return Passage(self.sentences[sentence], tuple((start, end) for start, end in offsets))

    def quote(self, start: int, stop: int) -> str:
        """The text from one position up to another in the same sentence."""
        sentence = self.sentences[self.sentence_of[start]]
        return sentence[self.offsets[start, 0] : self.offsets[stop - 1, 1]]


def fold(word: str) -> str:
    """A word's identity, whatever its case, the coding of its accents or its apostrophe."""
    return unicodedata.normalize("NFC", word.casefold()).replace("’", "'")


def read_text(corpus: Corpus) -> Text:
    blocks, size = [], 0
    for file in corpus_files(corpus):
        for block in read_blocks(file, corpus):
            blocks.append(block)
            size += len(block)
            if size > MAX_CHARACTERS:
                raise _too_long(f"{MAX_CHARACTERS:,} characters")
        blocks.append("\n\n")
    return split_text("".join(blocks))


def split_text(content: str) -> Text:
    """Split a text in which a blank line ends a paragraph."""
    sentences: list[str] = []
    offsets: list[np.ndarray] = []
    total = cut = 0
    for sentence in _sentences(content):
        words = np.array([word.span() for word in _WORD.finditer(sentence)], dtype=np.int32)
        total += len(words)
        if total > MAX_WORDS:
            raise _too_long(f"{MAX_WORDS:,} words and marks")
        if not len(words):
            continue
        parts = np.array_split(words, -(-len(words) // LONGEST_SENTENCE))
        cut += len(parts) > 1
        for part in parts:
            sentences.append(sentence[part[0, 0] : part[-1, 1]])
            offsets.append(part - part[0, 0])
    if not total:
        raise NSCError("The text holds no words; point corpus.path at a file that has some.")
    if cut:
        _log.warning(
            "Sentences of more than %d words and marks are read in parts (%d here).",
            LONGEST_SENTENCE,
            cut,
        )
    bounds = np.cumsum([0, *map(len, offsets)])
    return Text(tuple(sentences), bounds, np.concatenate(offsets))


def _sentences(content: str) -> Iterator[str]:
    for paragraph in regex.splititer(r"\n\s*\n", content):
        yield from _SENTENCE_BREAK.splititer(" ".join(paragraph.split()))


def _too_long(limit: str) -> NSCError:
    return NSCError(
        f"The text passes the explorer's limit of {limit}; point corpus.path at a part of it."
    )
