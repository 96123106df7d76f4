"""Frames that ask for a term's field or topic, as "broader" often does in a thesaurus."""

from collections.abc import Sequence

import numpy as np

from nsc.clouds.sources import ByLayer, any_layer, extraction_for, with_extra
from nsc.clouds.sources.frames import read_frames
from nsc.concept import Concept
from nsc.options.run import Options
from nsc.text.frames import Frame, load_reference

NAME = "topics"
# Chosen from nine by forward selection, on experiments/data/fields_train.tsv.
FRAMES = (
    ("up", "category : [MASK]. article : {term}."),
    ("up", "{term} is used in [MASK]."),
    ("up", "{term} and other aspects of [MASK]."),
    ("down", "topics in {term} include [MASK]."),
)
_LEFT_TO_RIGHT = (
    ("up", "Article: {term}. Category: [MASK]"),
    ("up", "We know that {term} is used in [MASK]"),
    ("up", "We study {term} and other aspects of [MASK]"),
    ("down", "Topics in {term} include [MASK]"),
)
# Only their mean is used, and a quarter of them gives that well enough.
_EVERY_NTH_NOUN = 4


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    found = slots(any_layer(by_layer).described, options)
    return with_extra(by_layer, NAME, found)


def slots(concepts: Sequence[Concept], options: Options) -> list[np.ndarray | None]:
    """[len(FRAMES), h + 1] each: the output head's state at each slot, then the normaliser's log,
    both less their mean for the reference nouns. None for all where the model has no head.
    """
    extraction = extraction_for(options)
    if not extraction.info.has_head:
        return [None] * len(concepts)
    texts = FRAMES if extraction.info.slot == "mask" else _LEFT_TO_RIGHT
    frames = tuple(Frame(kind, text, options.language) for kind, text in texts)
    nouns = load_reference(options.contexts.reference, options.encoding)[::_EVERY_NTH_NOUN]
    labels = [*(concept.label for concept in concepts), *nouns]
    groups = [[frame.fill(label) for frame in frames] for label in labels]
    head = read_frames(labels, groups, frames, [], extraction, "Terms in topic frames").head
    assert head
    rows = np.dstack([head.states, head.log_normaliser])
    return list(rows[: len(concepts)] - rows[len(concepts) :].mean(axis=0))
