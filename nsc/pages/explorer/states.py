"""A text's hidden states, cached by chunk and layer, so that an interrupted run resumes."""

import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.extraction import Extraction, Part
from nsc.models.states import States
from nsc.pages.explorer.text import Text

_TYPICAL_SENTENCES = 64
_MOST_WORDS = 4096


class TextStates:
    """The states of every word of one text in one model."""

    def __init__(self, text: Text, extraction: Extraction) -> None:
        self._text, self._extraction = text, extraction
        self._chunks = list(_chunks(text))
        self._groups = [[text.passage(sentence) for sentence in chunk] for chunk in self._chunks]

    def fill(self, layers: Sequence[int]) -> None:
        """Encode, in one pass, the chunks that lack one of the layers."""
        self._fetch(layers, lambda *_: None)

    def at(self, layer: int) -> np.ndarray:
        """[n, d], the states at one layer."""
        states = np.empty((0, 0), dtype=np.float32)

        def place(number: int, _: Part, entry: Entry) -> None:
            nonlocal states
            part, chunk = entry.arrays["states"], self._chunks[number]
            # A submodule's output need not have the model's width, so the first chunk tells it.
            if not len(states):
                states = np.empty((len(self._text), part.shape[1]), dtype=np.float32)
            states[self._text.bounds[chunk.start] : self._text.bounds[chunk.stop]] = part

        self._fetch([layer], place)
        return states

    def _fetch(self, layers: Sequence[int], receive: Callable[[int, Part, Entry], None]) -> None:
        def pack(_: int, layer: Part, states: States) -> Entry:
            return Entry({"states": states.spans[int(layer)]})

        self._extraction.fetch(
            self._groups, layers, receive, pack=pack, description="Encoding the text's chunks"
        )


def _chunks(text: Text) -> Iterator[range]:
    """Runs of sentences. Their content sets the cuts, so an edit leaves other chunks cached."""
    start = 0
    for stop, sentence in enumerate(text.sentences, start=1):
        if (
            zlib.crc32(sentence.encode()) % _TYPICAL_SENTENCES == 0
            or text.bounds[stop] - text.bounds[start] >= _MOST_WORDS
            or stop == len(text.sentences)
        ):
            yield range(start, stop)
            start = stop
