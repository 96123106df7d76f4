"""Corpus clouds with the term masked: what its sentences expect in its place, whatever its name."""

from nsc.clouds.extraction import model_info
from nsc.clouds.sources import ByLayer, corpus
from nsc.clouds.sources.context_slots import slot
from nsc.options.run import Options
from nsc.text.passage import Passage


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    last = model_info(options).slot == "next"

    def mask(passage: Passage) -> Passage:
        [(start, end)] = passage.spans
        return slot(passage.text[:start], passage.text[end:], last)

    return corpus.add(by_layer, options, mask)
