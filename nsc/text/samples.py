"""What a corpus holds of one concept."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from typing import Any, TypeVar

from nsc.options.contexts import Contexts
from nsc.text.corpus import file_warnings
from nsc.text.passage import Passage
from nsc.text.statements import Statement
from nsc.text.terms import name_some

UNFIT = 2**63
"""The bit that puts a context after those that fit the concept's qualifier or definition."""

T = TypeVar("T")

CASE = "case"
_ATTACHED = {
    "Korean attaches particles": "[\uac00-\ud7a3]",
    "Hebrew attaches prefixes": "[\u05d0-\u05ea]",
    "Arabic script attaches prefixes and suffixes": "[\u0621-\u064a]",
}


@dataclass(frozen=True)
class Sample:
    """A concept's contexts, with one span each, and what was counted over all its occurrences.

    Attributes:
        passages: in random order, but any that fit the concept's sense come first.
        keys: the passages' hashes, rising.
        spellings: each text that matched, with its count, the commonest first.
        statements: the listed concepts that this one is called a kind of, the commonest first.
        doubts: why occurrences may have been missed; `sample_warnings` words them.
        doubtful_files: (problem, file name) for the whole corpus, on the sample of the lowest key.
    """

    passages: tuple[Passage, ...]
    occurrences: int
    keys: tuple[int, ...] = ()
    spellings: dict[str, int] = field(default_factory=dict)
    statements: tuple[Statement, ...] = ()
    doubts: tuple[str, ...] = ()
    doubtful_files: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        spellings = sorted(self.spellings.items(), key=lambda item: (-item[1], item[0]))
        statements = sorted(self.statements, key=lambda said: (-said.count, said.parent))
        object.__setattr__(self, "spellings", dict(spellings))
        object.__setattr__(self, "statements", tuple(statements))
        object.__setattr__(self, "doubts", tuple(sorted(set(self.doubts))))
        object.__setattr__(self, "doubtful_files", tuple(sorted(self.doubtful_files)))

    def to_json(self) -> dict[str, Any]:
        passages = [[passage.text, *passage.spans[0]] for passage in self.passages]
        return vars(self) | {"passages": passages, "statements": [*map(astuple, self.statements)]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Sample":
        return cls(
            tuple(Passage(text, ((start, end),)) for text, start, end in stored["passages"]),
            stored["occurrences"],
            tuple(stored["keys"]),
            stored["spellings"],
            tuple(Statement(key, count, (*quotes,)) for key, count, quotes in stored["statements"]),
            stored["doubts"],
            tuple((problem, name) for problem, name in stored["doubtful_files"]),
        )


def merge(shards: Iterable[Mapping[str, Sample]], contexts: Contexts) -> dict[str, Sample]:
    """What one pass over all the shards would have given, whatever their order."""
    merged: dict[str, Sample] = {}
    for shard in shards:
        for key, sample in shard.items():
            merged[key] = _joined(merged[key], sample, contexts.max) if key in merged else sample
    return merged


def lowest(contexts: Mapping[int, T], most: int | None) -> dict[int, T]:
    """The contexts with the lowest keys. Of two copies that differ in fit, the better counts."""
    keys = sorted(key for key in contexts if key - UNFIT not in contexts)
    return {key: contexts[key] for key in keys[:most]}


def script_doubts(label: str) -> tuple[str, ...]:
    causes = () if label.isascii() else _ATTACHED.items()
    return tuple(cause for cause, letters in causes if re.search(letters, label))


def sample_warnings(samples: Mapping[str, Sample]) -> list[str]:
    warnings = [
        f"{cause} to a noun, and such forms of {named} do not match; "
        "list them as synonyms, or use contexts.match=substring."
        for cause in _ATTACHED
        if (named := name_some(key for key, sample in samples.items() if cause in sample.doubts))
    ]
    if missed := name_some(k for k, s in samples.items() if CASE in s.doubts and not s.occurrences):
        warnings.append(
            f"An acronym or a symbol matches in its own case, and the corpus has {missed} only "
            "in another; if that is the same word, list it as a synonym."
        )
    return warnings + file_warnings(pair for s in samples.values() for pair in s.doubtful_files)


def _joined(first: Sample, second: Sample, most: int | None) -> Sample:
    both = dict(zip(first.keys + second.keys, first.passages + second.passages, strict=True))
    kept = lowest(both, most)
    statements = {said.parent: said for said in first.statements}
    for said in second.statements:
        statements[said.parent] = (
            statements[said.parent] + said if said.parent in statements else said
        )
    return Sample(
        tuple(kept.values()),
        first.occurrences + second.occurrences,
        tuple(kept),
        Counter(first.spellings) + Counter(second.spellings),
        tuple(statements.values()),
        first.doubts + second.doubts,
        first.doubtful_files + second.doubtful_files,
    )
