"""Where a term's contexts come from."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from nsc.errors import NSCError, require_choice, require_flag, require_integer


def language_tag(language: str | None) -> str | None:
    """One spelling for a language: `EN`, `eng` and `English` are `en`, and `EN_GB` is `en-GB`."""
    if language is None:
        return None
    code, dash, region = str(language).strip().replace("_", "-").partition("-")
    return ("en" if code.lower() in ("eng", "english") else code.lower()) + dash + region


@dataclass(frozen=True)
class Corpus:
    """A file, folder or glob of documents.

    Attributes:
        column: the text field of a table or record.
        encoding: that of the files which are not Unicode; a run fills it from its own `encoding`.
        language: likewise from `language`. Terms take English plurals only in English, or None.
    """

    path: str | Path
    _: KW_ONLY
    column: str | None = None
    encoding: str | None = None
    language: str | None = None


@dataclass(frozen=True)
class Contexts:
    """The source, number and width of each term's contexts.

    Attributes:
        name: `corpus`, `frames`, `members`, `masked`, `both` or `auto`. For a spectral heuristic
            `auto` is the corpus, or else members; for any other it is `both`, or else `frames`.
        min: a term with fewer corpus contexts counts as missing from the corpus.
        max: the most corpus contexts a term gets; None takes every one.
        window: how far a context reaches on each side of the term, in `unit`.
        unit: `words`, or `characters` trimmed to whole sentences.
        match: `inflected` (any case, and plurals), `verbatim`, or `substring` (inside words too).
        missing: what becomes of a term that the corpus lacks: `frames` or `drop`.
        balance: whether spectral heuristics compare samples of equal size.
        frames: a file of the user's frames.
        reference: a file of nouns, in the frames' language, that centre the frames' states.
    """

    name: str = "auto"
    _: KW_ONLY
    min: int = 8
    max: int | None = 64
    window: int = 6
    unit: str = "words"
    match: str = "inflected"
    missing: str = "frames"
    balance: bool = True
    frames: str | Path | None = None
    reference: str | Path | None = None

    def __post_init__(self) -> None:
        require_integer("contexts.min", self.min, least=1)
        require_integer("contexts.window", self.window, least=1)
        require_choice("contexts.unit", self.unit, ("words", "characters"))
        require_choice("contexts.match", self.match, ("inflected", "verbatim", "substring"))
        require_choice("contexts.missing", self.missing, ("frames", "drop"))
        require_flag("contexts.balance", self.balance)
        if self.max is not None:
            require_integer("contexts.max", self.max, least=1)
            if self.max < self.min:
                raise NSCError(
                    f"contexts.max={self.max} is below contexts.min={self.min}; "
                    "raise the one or lower the other."
                )
