"""Cutting work into chunks of even size, and regrouping the chunks' states by term."""

from collections.abc import Callable, Sequence

import numpy as np

from nsc.models.states import States
from nsc.text.passage import Passage


def chunks(sizes: Sequence[int], budget: float) -> list[slice]:
    """Runs of consecutive items. Each ends with the item that brings its size up to `budget`."""
    found, start, total = [], 0, 0
    for stop, size in enumerate(sizes, start=1):
        total += size
        if total >= budget or stop == len(sizes):
            found.append(slice(start, stop))
            start, total = stop, 0
    return found


class Regrouper:
    """Takes the chunks' states in order, and passes on each group as soon as it is whole."""

    def __init__(
        self, groups: Sequence[Sequence[Passage]], sink: Callable[[int, States], None]
    ) -> None:
        self._sizes = [
            (sum(len(p.spans) for p in group), sum(len(p.slots) for p in group)) for group in groups
        ]
        self._sink = sink
        self._next = 0
        self._held: list[States] = []

    def add(self, states: States) -> None:
        self._held.append(states)
        spans, slots = np.sum([_size(part) for part in self._held], axis=0)
        while self._next < len(self._sizes):
            span_count, slot_count = self._sizes[self._next]
            if span_count > spans or slot_count > slots:
                return
            *earlier, last = self._held
            # Only the newest chunk can reach past the end of the group.
            span_cut, slot_cut = np.array(_size(last)) - (spans - span_count, slots - slot_count)
            inside = _part(last, slice(span_cut), slice(slot_cut))
            self._sink(self._next, _join([*earlier, inside]))
            self._held = [_part(last, slice(span_cut, None), slice(slot_cut, None))]
            spans, slots = spans - span_count, slots - slot_count
            self._next += 1


def _size(states: States) -> tuple[int, int]:
    layer = next(iter(states.spans))
    return len(states.spans[layer]), len(states.slots[layer])


def _part(states: States, spans: slice, slots: slice) -> States:
    return States(
        {layer: array[spans] for layer, array in states.spans.items()},
        {layer: array[slots] for layer, array in states.slots.items()},
        None if states.head_states is None else states.head_states[slots],
        None if states.log_normaliser is None else states.log_normaliser[slots],
    )


def _join(parts: Sequence[States]) -> States:
    def stack(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
        present = [array for array in arrays if array is not None]
        return np.concatenate(present) if present else None

    layers = parts[0].spans
    return States(
        {layer: np.concatenate([part.spans[layer] for part in parts]) for layer in layers},
        {layer: np.concatenate([part.slots[layer] for part in parts]) for layer in layers},
        stack([part.head_states for part in parts]),
        stack([part.log_normaliser for part in parts]),
    )
