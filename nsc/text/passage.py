"""The unit that a text model reads."""

from dataclasses import dataclass

Span = tuple[int, int]
"""Character offsets: start, and one past the end."""


@dataclass(frozen=True, slots=True)
class Passage:
    """A text, and the places in it whose states are wanted.

    `spans` cover words. `slots` cover placeholders, which the encoder swaps for the model's mask
    token; a mask that a user wrote anywhere else stays text.
    """

    text: str
    spans: tuple[Span, ...]
    slots: tuple[Span, ...] = ()
