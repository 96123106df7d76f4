"""Frames for a relation that is known only by a few example pairs.

Each frame lists some of the pairs and leaves the last one open, as in
"wheel : car, roof : house, {term} : [MASK]", so the model continues the analogy.
"""

from collections.abc import Sequence
from itertools import cycle, islice

from nsc.errors import NSCError
from nsc.text.frames import MASK, Frame

MOST_EXAMPLES = 12
_IN_A_FRAME = 3
# How a pair is written, and what stands between two pairs.
_STYLES = (("{} : {}", ", "), ("{} - {}", "; "), ("{} ({})", ", "), ("{} and {}", ", "))


def example_frames(
    examples: Sequence[tuple[str, str]], slot: str = "mask", language: str | None = None
) -> tuple[Frame, ...]:
    """`examples` are (parent, child). `slot` is `next` for a model that reads left to right."""
    if not 2 <= len(examples) <= MOST_EXAMPLES:
        raise NSCError(f"examples has {len(examples)} pairs; give 2 to {MOST_EXAMPLES}.")
    if odd := [term for pair in examples for term in pair if "{" in term or MASK in term]:
        raise NSCError(f"The example {odd[0]!r} would read as a frame's place; choose another.")
    turns = cycle(examples)
    frames = []
    for pair, between in _STYLES:
        shown = list(islice(turns, min(_IN_A_FRAME, len(examples))))
        for kind, step in (("up", -1), ("down", 1)):
            listed = [pair.format(*example[::step]) for example in shown]
            opened = pair.format("{term}", MASK)
            # A masked model would take an open slot at the end of a text for its full stop.
            parts = [*listed, opened] if slot == "next" else [*listed[:-1], opened, listed[-1]]
            frames.append(Frame(kind, between.join(parts) + ".", language))
    return tuple(frames)
