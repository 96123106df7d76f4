"""The clouds that frames give: the terms' own states, the slots' and the output head's."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, replace
from functools import partial

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.cloud_set import CloudSet, middle_layer
from nsc.clouds.extraction import HEAD, Extraction, Part
from nsc.clouds.frame_clouds import Chain, FrameClouds, Head, Reference
from nsc.clouds.reference import reference_for
from nsc.clouds.sources import ByLayer, any_layer, extraction_for, layers_of
from nsc.models.states import ModelInfo, Pieces, States
from nsc.options.run import Options
from nsc.taxonomy.gold import relations
from nsc.text.frames import RANKER_FRAMES, Frame, example_frames, load_frames, load_reference
from nsc.text.inflection import is_english
from nsc.text.labels import head_forms
from nsc.text.passage import Passage

_FEW_REFERENCE_NOUNS = 30


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    """Where frames are not the run's source, they stand in only if some term has no cloud."""
    clouds = any_layer(by_layer)
    if all(clouds.sampled) and not options.has_frames:
        return by_layer
    reader = _Reader(options, layers_of(by_layer))
    own = reader.read([concept.label for concept in clouds.described], "Terms in frames")
    own = replace(own, nouns=reader.reference(), few=_wants_few(options, reader.extraction.info))
    notes = (*clouds.notes, *(_notes(own, len(reader.nouns)) if options.has_frames else ()))
    return {layer: replace(one, frames=own, notes=notes) for layer, one in by_layer.items()}


def as_wanted(clouds: CloudSet, options: Options) -> CloudSet:
    """The clouds in the frames that the heuristic reads, if they were gathered for another."""
    if not (clouds.frames and clouds.model) or clouds.frames.few == _wants_few(
        options, clouds.model
    ):
        return clouds
    if clouds.frames.few:
        return replace(add({clouds.layer: clouds}, options)[clouds.layer], notes=clouds.notes)
    reader = _Reader(options, list(clouds.frames.own))
    few = replace(clouds.frames.only(reader.frames), nouns=reader.reference(), few=True)
    return replace(clouds, frames=few)


class _Reader:
    """Reads words in the options' frames, at some layers."""

    def __init__(self, options: Options, layers: Sequence[int]) -> None:
        self.extraction = extraction_for(options)
        self.frames, depth = frames_of(options, self.extraction.info), self.extraction.info.depth
        self.nouns = load_reference(options.contexts.reference, options.encoding)
        # Relatedness and the ranker read these two layers, whatever `layer` is.
        self._kept = sorted({*layers, middle_layer(depth), depth})
        # Every list needs the nouns, so one pass serves all layers. A module has just one.
        self._all = () if options.model.module else range(depth + 1)

    def read(
        self, words: Sequence[str], description: str, spare: Sequence[int] = ()
    ) -> FrameClouds:
        groups = [[frame.fill(word) for frame in self.frames] for word in words]
        return read_frames(
            words, groups, self.frames, self._kept, self.extraction, description, spare
        )

    def reference(self) -> Reference:
        read = partial(self.read, self.nouns, "Reference nouns, once", self._all)
        return reference_for(self.extraction, self.frames, self.nouns, read)


def _wants_few(options: Options, info: ModelInfo) -> bool:
    """Whether the shipped ranker reads the built-in frames, of which it needs only some."""
    built_in = options.relation == "is_a" and not (options.contexts.frames or options.examples)
    shipped = options.heuristic_name in ("learned", "chat") and options.heuristic.weights is None
    usual = info.slot == "mask" and is_english(options.language) and not options.senses
    return built_in and shipped and usual


def frames_of(options: Options, info: ModelInfo) -> tuple[Frame, ...]:
    if options.examples:
        examples = relations(options.examples, "examples", **options.reading)
        return example_frames(examples, info.slot, options.language)
    path = RANKER_FRAMES if _wants_few(options, info) else options.contexts.frames
    return load_frames(path, options.relation, info.slot, options.language, options.encoding)


def _notes(frames: FrameClouds, reference_nouns: int) -> Iterator[str]:
    if lacking := [kind for kind in ("up", "down") if not len(frames.slots_of(kind))]:
        yield (
            f"The frames have no {' or '.join(lacking)} slot, so arcs may point either way; "
            "give several frames of both kinds."
        )
    if reference_nouns < _FEW_REFERENCE_NOUNS:
        yield (
            f"With fewer than {_FEW_REFERENCE_NOUNS} reference nouns, scores and relatedness are "
            "unreliable; add varied nouns to contexts.reference."
        )


def read_frames(
    terms: Sequence[str],
    groups: Sequence[Sequence[Passage]],
    frames: tuple[Frame, ...],
    layers: Sequence[int],
    extraction: Extraction,
    description: str,
    spare: Sequence[int] = (),
) -> FrameClouds:
    """The raw clouds of filled frames: `groups[i][f]` is frame f around term i.

    `spare` layers are cached too, for a term that has to be encoded.
    """
    has_head = extraction.info.has_head and any(frame.slot_count for frame in frames)
    forms = [head_forms(term, frames[0].language) for term in terms]
    stacks: dict[tuple[Part, str], np.ndarray] = {}
    pieces: dict[tuple[str, int], Pieces] = {}

    def pack(index: int, part: Part, states: States) -> Entry:
        if isinstance(part, int):
            return Entry({"own": states.spans[part], "slots": states.slots[part]})
        assert states.head_states is not None and states.log_normaliser is not None
        arrays = {"states": states.head_states, "log_normaliser": states.log_normaliser}
        for form, found in zip(
            ("term", "plural"), extraction.engine.pieces(forms[index]), strict=True
        ):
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
    extraction.fetch(groups, parts, receive, pack=pack, description=description, spare=spare)
    head = None
    if has_head:
        chain = None
        if extraction.info.slot == "next":
            slotted = tuple(
                tuple(passage for passage in group if passage.slots) for group in groups
            )
            chain = Chain(slotted, extraction.continuations)
        head = Head(
            stacks[HEAD, "states"],
            stacks[HEAD, "log_normaliser"],
            tuple(pieces["term", index] for index in range(len(terms))),
            tuple(
                pieces["term" if one == many else "plural", index]
                for index, (one, many) in enumerate(forms)
            ),
            extraction.info.logit_cap,
            chain,
        )
    return FrameClouds(
        terms=tuple(terms),
        frames=frames,
        own={layer: stacks[layer, "own"] for layer in layers},
        slots={layer: stacks[layer, "slots"] for layer in layers},
        head=head,
        weights=np.ones(len(frames)),
    )
