"""Files of frames, and of the reference words that each frame's mean is taken over."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from nsc.errors import NSCError, require_choice
from nsc.text.frames import MASK, Frame
from nsc.text.inflection import is_english
from nsc.text.tables import Row, Table
from nsc.text.terms import check_terms

KINDS = ("up", "down", "neutral")
MAX_FRAMES = 1_000
UNDETERMINED = "und"
"""The language tag of frames that may be in any language."""

_DATA = Path(__file__).parent / "data"
_PLACES = ("{term}", "{a term}", "{terms}")
_BRACES = re.compile(r"\{[^{}]*\}")
_MASKS = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)

logger = logging.getLogger(__name__)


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
    if len(places) != 1 or places[0] not in _PLACES:
        raise table.error(row.line, "a frame needs exactly one of {term}, {a term} and {terms}.")
    if frame.kind != "neutral" and not frame.slot_count:
        raise table.error(row.line, f"a frame of kind {frame.kind} needs a {MASK} slot; add one.")
    if slot == "next" and MASK in text[: text.index(places[0])]:
        raise table.error(
            row.line, f"this model reads left to right; put {MASK} after the term, at the end."
        )
    return frame
