"""A text as sentences of words, where a punctuation mark counts as a word."""

import logging
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from nsc.errors import NSCError
from nsc.options.contexts import Corpus
from nsc.text.corpus import corpus_files, read_blocks
from nsc.text.passage import Passage
from nsc.text.sentences import split_sentences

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

_LETTER = regex.compile(r"[\p{L}\p{N}]")
# Words that marks join, such as "don't", "jewel-case" and "U.S".
_COMPOUND = regex.compile(r"[\p{L}\p{N}\p{M}]{1,100}(?:[-'’./&][\p{L}\p{N}\p{M}]{1,100})*")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Occurrences:
    """The occurrences of a phrase. `positions` are those of its rarest word, its stand-in."""

    starts: np.ndarray
    stops: np.ndarray
    positions: np.ndarray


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

    @cached_property
    def _unmarked(self) -> np.ndarray:
        """The positions of all but the punctuation marks."""
        is_word = np.array([bool(_LETTER.search(word)) for word in self.vocabulary])
        return np.flatnonzero(is_word[self.words])

    @cached_property
    def _spellings(self) -> Counter[str]:
        """The counts of the folded words, and of the compounds that they form."""
        written = Counter(one for text in self.sentences for one in _COMPOUND.findall(text))
        counts: Counter[str] = Counter()
        for compound, count in written.items():
            counts[fold(compound)] += count
        return counts | Counter(dict(zip(self.vocabulary, self.frequencies.tolist(), strict=True)))

    def find(self, query: str) -> Occurrences:
        """Split a query as the text was split, and look for its words in a row in one sentence.

        Marks are passed over, unless the query has some and the text has it just so.
        """
        query = query.strip()
        # A clitic is one word only after a letter.
        parts = _WORD.findall(f"a{query}")[1:] if query[:1] in "'’" else _WORD.findall(query)
        words = [part for part in parts if _LETTER.search(part)]
        if words != parts and len((found := self._find(parts, np.arange(len(self)))).starts):
            return found
        return self._find(words, self._unmarked)

    def _find(self, parts: list[str], among: np.ndarray) -> Occurrences:
        """Where the parts follow each other among some positions."""
        wanted = [self.vocabulary.get(fold(part), -1) for part in parts]
        if not wanted or -1 in wanted:
            return Occurrences(*np.empty((3, 0), dtype=int))
        words, last = self.words[among], len(wanted) - 1
        firsts = np.arange(len(among) - last)
        for place, word in enumerate(wanted):
            firsts = firsts[words[firsts + place] == word]
        firsts = firsts[self.sentence_of[among[firsts]] == self.sentence_of[among[firsts + last]]]
        rarest = int(self.frequencies[wanted].argmin())
        return Occurrences(among[firsts], among[firsts + last] + 1, among[firsts + rarest])

    def completions(self, typed: str) -> list[str]:
        """The words and phrases of the text that begin as typed, the commonest first."""
        before, space, start = typed.lstrip().rpartition(" ")
        counts = self._next_words(self.find(before)) if space else self._spellings
        start = fold(start)
        found = [word for word in counts if word.startswith(start)]
        return [before + space + word for word in sorted(found, key=lambda word: -counts[word])]

    def _next_words(self, found: Occurrences) -> Counter[str]:
        lasts = found.stops - 1
        ends = zip(self.sentence_of[lasts].tolist(), self.offsets[lasts, 1].tolist(), strict=True)
        following = (_COMPOUND.search(self.sentences[sentence], end) for sentence, end in ends)
        return Counter(fold(word[0]) for word in following if word)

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
    for sentence in split_sentences(content):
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


def _too_long(limit: str) -> NSCError:
    return NSCError(
        f"The text passes the explorer's limit of {limit}; point corpus.path at a part of it."
    )
