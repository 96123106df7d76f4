"""One more frame for each concept, read beside its definition, or else beside its synonyms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nsc.clouds.sources import ByLayer, any_layer, extraction_for, with_extra
from nsc.clouds.sources.frames import read_frames
from nsc.concept import Concept
from nsc.options.run import Options
from nsc.text.frames import Frame
from nsc.text.labels import plain
from nsc.text.passage import Passage

NAME = "in_context"
_FRAME = "{a term} is a type of [MASK]"
# A definition says early what kind of thing it defines, and each word costs time.
_CONTEXT_WORDS = 12


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    found = slots(any_layer(by_layer).described, options)
    return with_extra(by_layer, NAME, found)


def slots(concepts: Sequence[Concept], options: Options) -> list[np.ndarray | None]:
    """[h + 2] each: the output head's state at the slot, then 1, then the normaliser's log.

    None for a concept that is only a label, and for all where the model has no head.
    """
    extraction, frame = extraction_for(options), Frame("up", _FRAME, options.language)
    known = list(dict.fromkeys(one for one in concepts if _context(one)))
    if not known or not extraction.info.has_head:
        return [None] * len(concepts)
    masked, labels = extraction.info.slot == "mask", [one.label for one in known]
    groups = [[_with_context(frame.fill(one.label), _context(one), masked)] for one in known]
    head = read_frames(labels, groups, (frame,), [], extraction, "Terms with definitions").head
    assert head
    rows = np.hstack([head.states[:, 0], np.ones_like(head.log_normaliser), head.log_normaliser])
    return list(map(dict(zip(known, rows, strict=True)).get, concepts))


def _context(concept: Concept) -> str:
    others = [name for name in map(plain, concept.synonyms) if name != plain(concept.label)]
    text = concept.definition or ", ".join(others)
    return " ".join(text.split()[:_CONTEXT_WORDS]).rstrip(".")


def _with_context(passage: Passage, context: str, masked: bool) -> Passage:
    if masked:
        return replace(passage, text=f"{passage.text} : {context}.")
    # A model that reads left to right must meet the context before the slot.
    start = len(context) + 2
    spans, places = (
        tuple((a + start, b + start) for a, b in some) for some in (passage.spans, passage.slots)
    )
    return Passage(f"{context}. {passage.text}", spans, places)
