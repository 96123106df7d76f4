"""Corpus clouds with the term masked: what its sentences expect in its place, whatever its name."""

from nsc.clouds.sources import ByLayer, corpus
from nsc.clouds.sources.usage import slot
from nsc.models.hub import describe
from nsc.options.run import Options
from nsc.text.passage import Passage


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    last = describe(options.model).slot == "next"

    def mask(passage: Passage) -> Passage:
        [(start, end)] = passage.spans
        return slot(passage.text[:start], passage.text[end:], last)

    return corpus.add(by_layer, options, mask)
