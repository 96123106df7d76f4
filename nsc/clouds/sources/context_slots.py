"""Slots in a term's corpus contexts, which describe it even where its name is unknown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import default_layer
from nsc.clouds.extraction import HEAD, Extraction, Part
from nsc.clouds.sources import ByLayer, any_layer, extraction_for, with_extra
from nsc.models.states import States
from nsc.options.run import Options
from nsc.text.frames import MASK, Frame
from nsc.text.passage import Passage

# Chosen by hand, to keep the cost below half of the corpus cloud's.
MASKED_CONTEXTS = 16
FRAMED_CONTEXTS = 4


@dataclass(frozen=True)
class Slots:
    """The last layer's states [N, d] at some slots, and the output head's states there."""

    states: np.ndarray
    head_states: np.ndarray  # [N, h]
    log_normaliser: np.ndarray  # [N]

    def take(self, rows: np.ndarray) -> "Slots":
        return Slots(self.states[rows], self.head_states[rows], self.log_normaliser[rows])


@dataclass(frozen=True)
class ContextSlots:
    """`masked` slots replace the term in its sentences. `up` slots ask for a broader term there."""

    masked: Slots
    up: Slots

    def resample(self, rng: np.random.Generator) -> "ContextSlots":
        sizes = (len(slots.states) for slots in (self.masked, self.up))
        masked, up = (rng.integers(size, size=size) for size in sizes)
        return ContextSlots(self.masked.take(masked), self.up.take(up))


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    """Give `extras["usage"]` each term's `ContextSlots`, or None where it has no sentences."""
    clouds = any_layer(by_layer)
    usage: list[ContextSlots | None] = [None] * len(clouds)
    frames, is_a = clouds.frames, options.relation == "is_a" and not options.examples
    # Whoever studies one layer, one kind of evidence or a kernel wants nothing else mixed in.
    info, combined = clouds.model, getattr(options.heuristic, "evidence", None) == "combined"
    at_the_top = info and clouds.layer in (default_layer(info), info.depth)
    whole = combined and at_the_top and options.kernel.name == "linear"
    ups = [frame for frame in frames.frames if frame.kind == "up"] if frames else []
    rows = [row for row, cloud in enumerate(clouds.sampled) if cloud and cloud.spans]
    if frames and frames.head and ups and rows and is_a and whole:
        extraction = extraction_for(options)
        last = extraction.info.slot == "next"
        found = [(frames.terms[row], cloud) for row in rows if (cloud := clouds.sampled[row])]
        groups = [_masked(cloud, last) for _, cloud in found]
        groups += [_up_passages(label, cloud, ups, last) for label, cloud in found]
        slots = read_slots(groups, extraction)
        for place, row in enumerate(rows):
            usage[row] = ContextSlots(slots[place], slots[len(rows) + place])
    return with_extra(by_layer, "usage", usage)


def _masked(cloud: Cloud, last: bool) -> list[Passage]:
    """The cloud's first contexts with a slot for the term."""
    places = list(zip(cloud.contexts, cloud.spans, strict=True))[:MASKED_CONTEXTS]
    return [slot(text[:start], text[end:], last) for text, (start, end) in places]


def after(context: str, passage: Passage) -> Passage:
    """The passage, read after a context."""
    lead = context.rstrip(" .,;:") + ". "
    spans, slots = (
        tuple((start + len(lead), end + len(lead)) for start, end in places)
        for places in (passage.spans, passage.slots)
    )
    return Passage(lead + passage.text, spans, slots)


def _up_passages(label: str, cloud: Cloud, ups: Sequence[Frame], last: bool) -> list[Passage]:
    """Up frames read after a sentence, and in English one that is put inside it too."""
    places = list(zip(cloud.contexts, cloud.spans, strict=True))
    passages = [
        after(text, ups[place % len(ups)].fill(label))
        for place, (text, _) in enumerate(places[:FRAMED_CONTEXTS])
    ]
    if (ups[0].language or "en").startswith("en"):
        passages += [
            slot(f"{text[:end]} and other ", text[end:], last)
            for text, (_, end) in places[-FRAMED_CONTEXTS:]
        ]
    return passages


def slot(before: str, rest: str, last: bool) -> Passage:
    """A slot between two texts. With `last`, for a left-to-right model, nothing follows it."""
    text = before + MASK + ("" if last else rest)
    return Passage(text, (), ((len(before), len(before) + len(MASK)),))


def read_slots(groups: Sequence[Sequence[Passage]], extraction: Extraction) -> list[Slots]:
    arrays: list[dict[str, np.ndarray]] = [{} for _ in groups]

    def pack(_: int, part: Part, states: States) -> Entry:
        if isinstance(part, int):
            return Entry({"states": states.slots[part]})
        assert states.head_states is not None and states.log_normaliser is not None
        return Entry({"head_states": states.head_states, "log_normaliser": states.log_normaliser})

    def receive(index: int, _: Part, entry: Entry) -> None:
        arrays[index] |= entry.arrays

    parts: list[Part] = [extraction.info.depth, HEAD]
    extraction.fetch(groups, parts, receive, pack=pack, description="Masked in the corpus")
    return [Slots(**found) for found in arrays]
