"""Frames, the prompt templates: short sentences with a place for the term, and perhaps a slot.

They are built in, read from a user's file, or made from example pairs.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from nsc.errors import NSCError, require_choice
from nsc.text import labels
from nsc.text.inflection import is_english
from nsc.text.passage import Passage, Span
from nsc.text.tables import Row, Table
from nsc.text.terms import check_terms

MASK = "[MASK]"
_PLACE = re.compile(r"(\{a term\}|\{terms?\}|\[MASK\])")

KINDS = ("up", "down", "neutral")
MAX_FRAMES = 1_000
UNDETERMINED = "und"
"""The language tag of frames that may be in any language."""

_DATA = Path(__file__).parent / "data"
RANKER_FRAMES = _DATA / "frames" / "is_a.ranker.txt"
_TERM_PLACES = ("{term}", "{a term}", "{terms}")
_BRACES = re.compile(r"\{[^{}]*\}")
_MASKS = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)

logger = logging.getLogger(__name__)

MOST_EXAMPLES = 12
_IN_A_FRAME = 3
# How a pair is written, and what stands between two pairs.
_STYLES = (("{} : {}", ", "), ("{} - {}", "; "), ("{} ({})", ", "), ("{} and {}", ", "))


@dataclass(frozen=True)
class Frame:
    """A prompt template.

    `kind` says what belongs in the slot: a broader term (`up`), a narrower one (`down`), or
    neither (`neutral`, which needs no slot). `text` holds `{term}`, `{a term}` or `{terms}` once.
    A label is inflected only where `language` is English or None.
    """

    kind: str
    text: str
    language: str | None = None

    @property
    def slot_count(self) -> int:
        return self.text.count(MASK)

    def fill(self, label: str) -> Passage:
        """The frame with a label in it. A qualifier goes first, as in "bird: a crane is..."."""
        forms = labels.forms(label, self.language)
        qualifier = labels.qualifier(label)
        text = f"{labels.plain(qualifier, self.language)}: " if qualifier else ""
        spans: list[Span] = []
        slots: list[Span] = []
        for part in _PLACE.split(self.text):
            if part == MASK:
                slots.append((len(text), len(text) + len(MASK)))
            elif _PLACE.fullmatch(part):
                if part == "{a term}" and forms.article:
                    text += forms.article + " "
                part = forms.plural if part == "{terms}" else forms.singular
                spans.append((len(text), len(text) + len(part)))
            text += part
        return Passage(text, tuple(spans), tuple(slots))


def load_frames(
    path: str | Path | None,
    relation: str = "is_a",
    slot: str = "mask",
    language: str | None = None,
    encoding: str | None = None,
) -> tuple[Frame, ...]:
    """The user's frames, or the built-in ones of a relation.

    `slot` is `next` for a model that reads left to right, whose slots must follow the term.
    Without a `language`, the user's frames are English only if they ask for a plural or article.
    """
    file = _builtin_frames(relation, slot) if path is None else path
    table = Table(file, "contexts.frames", encoding)
    rows = table.columns("kind", "frame")
    if rows is None:
        rows = table.lines()
    if not 0 < len(rows) <= MAX_FRAMES:
        raise NSCError(
            f"{table.name} has {len(rows):,} frames; give 1 to {MAX_FRAMES:,}, "
            "under the header `kind`, `frame`."
        )
    frames = dict.fromkeys(_frame(table, row, slot) for row in rows)
    inflects = path is None or any("{term}" not in frame.text for frame in frames)
    if is_english(language):
        language = None if language or inflects else UNDETERMINED
    elif inflects:
        logger.warning(
            "language=%s: %s; give frames in that language, with {term}, as contexts.frames.",
            language,
            "{a term} and {terms} are filled as {term}" if path else "the frames are English",
        )
    return tuple(replace(frame, language=language) for frame in frames)


def load_reference(path: str | Path | None, encoding: str | None = None) -> tuple[str, ...]:
    """The user's reference words, or the built-in English ones."""
    file = _DATA / "reference.txt" if path is None else path
    table = Table(file, "contexts.reference", encoding)
    rows = table.columns("term") or table.lines()
    try:
        return tuple(check_terms(cell for row in rows for cell in row.cells))
    except NSCError as error:
        raise NSCError(f"{table.name}: {error}") from None


def _builtin_frames(relation: str, slot: str) -> Path:
    folder = _DATA / "frames"
    relations = sorted({file.name.split(".")[0] for file in folder.glob("*.txt")})
    require_choice("relation", relation, relations)
    path = folder / (f"{relation}.causal.txt" if slot == "next" else f"{relation}.txt")
    if not path.exists():
        raise NSCError(
            f"relation={relation} has no built-in frames for this kind of model; "
            "give your own with contexts.frames."
        )
    return path


def _frame(table: Table, row: Row, slot: str) -> Frame:
    if len(row.cells) != 2 or row.cells[0].lower() not in KINDS:
        raise table.error(
            row.line, "give a kind (up, down or neutral), a tab, and then the frame's text."
        )
    text = _BRACES.sub(lambda place: place.group().lower(), _MASKS.sub(MASK, row.cells[1]))
    frame = Frame(row.cells[0].lower(), text)
    places = _BRACES.findall(text)
    if len(places) != 1 or places[0] not in _TERM_PLACES:
        raise table.error(row.line, "a frame needs exactly one of {term}, {a term} and {terms}.")
    if frame.kind != "neutral" and not frame.slot_count:
        raise table.error(row.line, f"a frame of kind {frame.kind} needs a {MASK} slot; add one.")
    if slot == "next" and MASK in text[: text.index(places[0])]:
        raise table.error(
            row.line, f"this model reads left to right; put {MASK} after the term, at the end."
        )
    return frame


def example_frames(
    examples: Sequence[tuple[str, str]], slot: str = "mask", language: str | None = None
) -> tuple[Frame, ...]:
    """Few-shot frames for a relation that is known only by example pairs.

    Each lists some of the pairs and leaves the last one open, as in
    "wheel : car, roof : house, {term} : [MASK]", so the model continues the analogy.

    Args:
        examples: (parent, child) pairs.
        slot: `next` for a model that reads left to right.
    """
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
