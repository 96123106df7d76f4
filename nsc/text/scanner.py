"""One pass over clean text, which counts every concept and keeps its lowest-hashed contexts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import product, zip_longest

import numpy as np
from xxhash import xxh3_64_intdigest

from nsc.options.contexts import Contexts
from nsc.text.cleaning import DOCUMENT_BREAK
from nsc.text.lexicon import Lexicon
from nsc.text.matching import Matcher, Matches
from nsc.text.passage import Passage
from nsc.text.samples import CASE, UNFIT, Sample, lowest, script_doubts
from nsc.text.statements import Statement, find_statements
from nsc.text.terms import MAX_TERM_LENGTH
from nsc.text.windows import reach, windows

_BATCH = 2**17
_BREAKS = re.compile(r"\n+")
_WORD = re.compile(r"[^\W_]+")
_CUE_REACH = 200
_NEVER = 2**64 - 1
"""The key of a context that is never kept."""


class Scanner:
    """Collects each concept's sample from the text that it is given to `scan`."""

    def __init__(self, lexicon: Lexicon, contexts: Contexts, seed: int) -> None:
        self._lexicon = lexicon
        self._matcher = Matcher(lexicon)
        self._contexts = contexts
        self._seed = np.uint64(xxh3_64_intdigest(str(seed).encode()))
        self._cues = lexicon.sense_cues()
        self._spellings: Counter[int] = Counter()
        self._statements: dict[int, dict[int, Statement]] = defaultdict(dict)
        # By concept: each context's text and span under its key, and the key that it must beat.
        self._kept: list[dict[int, tuple[str, int, int]]] = [{} for _ in lexicon.keys]
        self._cutoffs = [_NEVER] * len(lexicon.keys)

    def scan(self, blocks: Iterable[str]) -> None:
        """Read blocks of clean text. A term or a context may cross from one to the next."""
        margin = reach(self._contexts) + 2 * MAX_TERM_LENGTH
        text, done = "", 0
        for block in blocks:
            text += block
            if len(text) > _BATCH + 2 * margin:
                self._scan_part(text, range(done, len(text) - margin))
                text, done = text[-2 * margin :], margin
        self._scan_part(text, range(done, len(text)))

    def samples(self) -> dict[str, Sample]:
        miscased, samples = self._matcher.seen_in_another_case(), {}
        for owner, spellings in enumerate(self._matcher.by_owner(self._spellings)):
            key, kept = self._lexicon.keys[owner], lowest(self._kept[owner], self._contexts.max)
            doubts = script_doubts(key) if self._contexts.match != "substring" else ()
            samples[key] = Sample(
                tuple(_passage(*context) for context in kept.values()),
                spellings.total(),
                tuple(kept),
                spellings,
                tuple(self._statements.get(owner, {}).values()),
                (*doubts, CASE) if owner in miscased else doubts,
            )
        return samples

    def _scan_part(self, text: str, counted: range) -> None:
        """Take the occurrences that start within `counted`."""
        matches, owners = self._matcher.find(text), self._matcher.owners
        for *pair, quote in find_statements(text, matches, counted):
            above, below = (owners[spelling] for spelling in pair)
            for parent, child in product(above, below) if set(above).isdisjoint(below) else ():
                new = Statement(self._lexicon.keys[parent], 1, (quote,))
                known = self._statements[child].get(parent)
                self._statements[child][parent] = known + new if known else new
        matches = matches.take(slice(*matches.starts.searchsorted([counted.start, counted.stop])))
        if len(matches.starts):
            self._spellings.update(matches.spellings.tolist())
            self._sample(text, matches)

    def _sample(self, text: str, matches: Matches) -> None:
        lows, highs, keys = windows(text, matches.starts, matches.ends, self._contexts, self._seed)
        keys %= UNFIT
        # Most contexts lose to those that their concepts have kept, and need no closer look.
        spellings, places = np.unique_inverse(matches.spellings)
        owners, most = self._matcher.owners, self._contexts.max
        cutoff = self._cutoffs.__getitem__
        cutoffs = [max(map(cutoff, owners[one])) for one in spellings.tolist()]
        rows = keys < np.array(cutoffs, np.uint64)[places]
        columns = (column[rows].tolist() for column in (*matches, lows, highs, keys))
        for start, end, spelling, low, high, hashed in zip(*columns, strict=True):
            for owner in owners[spelling]:
                key = hashed | (self._misfit(text, owner, start, end) if owner in self._cues else 0)
                if key >= self._cutoffs[owner]:
                    continue
                self._kept[owner][key] = text[low:high], start - low, end - low
                if most and len(self._kept[owner]) > 2 * most:
                    self._kept[owner] = lowest(self._kept[owner], most)
                    self._cutoffs[owner] = max(self._kept[owner])

    def _misfit(self, text: str, owner: int, start: int, end: int) -> int:
        """The bits to set in a context's key: none if the words nearby mean this sense."""
        before = text[max(start - _CUE_REACH, 0) : start].rpartition(DOCUMENT_BREAK)[2]
        after = text[end : end + _CUE_REACH].partition(DOCUMENT_BREAK)[0]
        own, any_sense = self._cues[owner]
        # The nearest cue decides.
        sides = _WORD.findall(before.lower())[::-1], _WORD.findall(after.lower())
        for words in zip_longest(*sides):
            if not own.isdisjoint(words):
                return 0
            if not any_sense.isdisjoint(words):
                return _NEVER
        return UNFIT


def _passage(text: str, start: int, end: int) -> Passage:
    if "\n" in text:
        before, after = _BREAKS.sub(" ", text[:start]), _BREAKS.sub(" ", text[end:])
        text, start, end = before + text[start:end] + after, len(before), len(before) + end - start
    return Passage(text, ((start, end),))
