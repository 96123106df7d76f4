"""The clouds that frames give: the terms' own states, the slots' and the output head's."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.cloud_set import middle_layer
from nsc.clouds.extraction import HEAD, Extraction, Part
from nsc.clouds.frame_clouds import FrameClouds, Head
from nsc.models.states import Pieces, States
from nsc.text.frames import Frame
from nsc.text.inflection import plural
from nsc.text.passage import Passage


def gather_frames(
    terms: Sequence[str],
    frames: tuple[Frame, ...],
    reference: Sequence[str],
    layers: Iterable[int],
    extraction: Extraction,
) -> FrameClouds:
    depth = extraction.info.depth
    # Relatedness and the learned heuristic read these two layers, whatever `layer` is.
    kept = sorted({*layers, middle_layer(depth), depth})

    def read(words: Sequence[str], description: str) -> FrameClouds:
        groups = [[frame.fill(word) for frame in frames] for word in words]
        return read_frames(words, groups, frames, kept, extraction, description)

    own = read(terms, "Terms in frames")
    return replace(own, reference=read(reference, "Reference nouns, once"))


def read_frames(
    terms: Sequence[str],
    groups: Sequence[Sequence[Passage]],
    frames: tuple[Frame, ...],
    layers: Sequence[int],
    extraction: Extraction,
    description: str,
) -> FrameClouds:
    """The raw clouds of filled frames: `groups[i][f]` is frame f around term i."""
    has_head = extraction.info.has_head and any(frame.slot_count for frame in frames)
    stacks: dict[tuple[Part, str], np.ndarray] = {}
    pieces: dict[tuple[str, int], Pieces] = {}

    def pack(index: int, part: Part, states: States) -> Entry:
        if isinstance(part, int):
            return Entry({"own": states.spans[part], "slots": states.slots[part]})
        assert states.head_states is not None and states.log_normaliser is not None
        arrays = {"states": states.head_states, "log_normaliser": states.log_normaliser}
        forms = extraction.engine.pieces([terms[index], plural(terms[index])])
        for form, found in zip(("term", "plural"), forms, strict=True):
            arrays |= {f"{form}.{name}": array for name, array in asdict(found).items()}
        return Entry(arrays)

    def receive(index: int, part: Part, entry: Entry) -> None:
        for name in ("states", "log_normaliser") if part == HEAD else ("own", "slots"):
            array = entry.arrays[name]
            if (part, name) not in stacks:
                stacks[part, name] = np.empty((len(terms), *array.shape), np.float32)
            stacks[part, name][index] = array
        for form in ("term", "plural") if part == HEAD else ():
            pieces[form, index] = Pieces(
                *(entry.arrays[f"{form}.{f.name}"] for f in fields(Pieces))
            )

    parts: list[Part] = [*layers, HEAD] if has_head else [*layers]
    extraction.fetch(groups, parts, receive, pack=pack, description=description)
    head = None
    if has_head:
        head = Head(
            stacks[HEAD, "states"],
            stacks[HEAD, "log_normaliser"],
            tuple(pieces["term", index] for index in range(len(terms))),
            tuple(pieces["plural", index] for index in range(len(terms))),
        )
    return FrameClouds(
        terms=tuple(terms),
        frames=frames,
        own={layer: stacks[layer, "own"] for layer in layers},
        slots={layer: stacks[layer, "slots"] for layer in layers},
        head=head,
        weights=np.ones(len(frames)),
    )
