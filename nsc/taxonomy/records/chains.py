"""Chains of concepts from parent to child, which each record or line spells out."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import MAX_DEPTH, Contents, identified
from nsc.text.terms import name_some, term_key

Chain = tuple[str, ...]
"""Ids from an ancestor down: a whole path, one arc, or a root alone."""

_NO_PARENT: Sequence[str | None] = (None,)
# Each separator, with the patterns of what is read as it or as an escape, and of what is escaped.
_MARKS = {
    ">": (re.compile(r"\\[\\>→,-]|(-?>|→)"), r"[\\>→]"),
    "»": (re.compile(r"\\[\\»,]|(»)"), r"[\\»]"),
    "::": (re.compile(r"\\[\\:,]|(::)"), r"\\|:(?=:|$)|^:"),
    "|": (re.compile(r"\\[\\|,]|(\|)"), r"[\\|]"),
    " / ": (re.compile(r"\\[\\/,]|( / )"), r"\\|(?<![^ ])/(?![^ ])"),
    "/": (re.compile(r"\\[\\/,]|(/)"), r"[\\/]"),
}
_BAR = re.compile(r"\\[\\|]|(\|)")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PathStyle:
    """How a file writes paths: with `joint` between the steps, and `lead` before the first."""

    mark: str = ">"
    joint: str = " > "
    lead: str = ""

    def split(self, text: str) -> list[str]:
        return _split(_MARKS[self.mark][0], text.strip().removeprefix(self.lead))

    def text(self, labels: Iterable[str]) -> str:
        escaped = _MARKS[self.mark][1]
        return self.lead + self.joint.join(re.sub(escaped, r"\\\g<0>", label) for label in labels)


def path_style(texts: Sequence[str]) -> PathStyle | None:
    """The first separator by which one path leads on from another, or else that most paths have."""
    found = []
    for mark in _MARKS:
        if not (own := [t for t in texts if mark in t or (mark == ">" and "→" in t)]):
            continue
        lead = mark if mark == "/" and all(text.startswith(mark) for text in own) else ""
        is_spaced = mark != "/" and any(f" {mark} " in text or " → " in text for text in own)
        style = PathStyle(mark, f" {mark.strip()} " if is_spaced else mark, lead)
        paths = {tuple(style.split(text)) for text in texts}
        if any(path[:-1] in paths for path in paths if path[1:]):
            return style
        if (share := sum(len(path) > 1 for path in paths) / len(paths)) > 0.5 or mark == ">":
            found += [(share <= 0.5, style)] * bool(share)
    return min(found, key=lambda pair: pair[0])[1] if found else None


def split_list(text: str) -> list[str]:
    return list(filter(None, _split(_BAR, text))) if text else []


def list_text(items: Iterable[str]) -> str:
    return "|".join(re.sub(r"[\\|]", r"\\\g<0>", item) for item in items)


def _split(separator: re.Pattern[str], text: str) -> list[str]:
    """Split at a separator, unless a backslash escapes it."""
    marked = separator.sub(lambda match: "\0" if match[1] else match[0][1], text)
    return [part.strip() for part in marked.split("\0")]


@dataclass(eq=False, slots=True)
class _Place:
    """A label at the end of one path from the top of the file."""

    parent: "_Place | None"
    concept: Concept
    leaves: set[str] = field(default_factory=set)

    def chain(self) -> list["_Place"]:
        return [*(self.parent.chain() if self.parent else ()), self]


def from_paths(
    name: str,
    error: Callable[[int, str], NSCError],
    paths: Sequence[tuple[int, Sequence[str], Concept]],
    *,
    by_path: bool,
) -> tuple[dict[str, Concept], list[Chain]]:
    """Concepts and chains, from each path's place for `error`, its ancestors and its own concept.

    `by_path` takes one label on two paths for two concepts. Otherwise that is so only where the
    paths go on to different concepts, which would gain false ancestors if they were joined.
    """
    known: dict[tuple[_Place | None, str], _Place] = {}
    namesakes: dict[str, list[_Place]] = defaultdict(list)
    places: list[_Place] = []
    chains: list[list[_Place]] = []
    for at, ancestors, concept in paths:
        if len(ancestors) >= MAX_DEPTH:
            raise error(at, f"deeper than the limit of {MAX_DEPTH} levels.")
        place: _Place | None = None
        leaf = term_key(concept.label)
        for depth, label in enumerate([*ancestors, concept.label]):
            own, key = depth == len(ancestors), term_key(label)
            parent: _Place | None = place
            place = known.get((parent, key))
            if place is None or (own and concept.id and place.concept.id not in (None, concept.id)):
                place = known[parent, key] = _Place(parent, concept if own else Concept(label))
                places.append(place)
                namesakes[key].append(place)
            elif own and (concept.id or concept.definition or concept.synonyms):
                place.concept = replace(concept, id=concept.id or place.concept.id)
            if not own and not by_path:
                place.leaves.add(leaf)
        chains.append(place.chain() if place else [])
    shared = [group for group in namesakes.values() if len(group) > 1]
    if not by_path:
        rooted = all(place.parent for group in shared for place in group)
        shared = [group for group in shared if rooted and _diverge(group)]
        if shared:
            logger.warning(
                "%s: a label that leads to different concepts on each of its paths is a concept "
                "on each: %s. For one with several parents, write one parent>child a line.",
                name,
                name_some(group[0].concept.label for group in shared),
            )
    for place in (place for group in shared for place in group if not place.concept.id):
        stand_in = "/".join(step.concept.label for step in place.chain())
        place.concept = replace(place.concept, id=stand_in)
    concepts, found = identified([place.concept for place in places], name)
    ids = dict(zip(places, found, strict=True))
    return concepts, [tuple(map(ids.__getitem__, t)) for t in chains]


def _diverge(places: Sequence[_Place]) -> bool:
    below = [place.leaves for place in places if place.leaves]
    return len(below) > 1 and sum(map(len, below)) == len(set().union(*below))


def rerouted(
    chains: Sequence[Chain], old: Contents, new: Contents, *, rooted: bool
) -> tuple[list[Chain | None], list[Chain]]:
    """What becomes of each of a file's chains, and the further ones that `new` needs.

    `rooted` chains start at a root. Others may start anywhere, so one arc will do.
    """

    def chain(parent: str | None, child: str) -> Chain:
        return (child,) if parent is None else (*(new.path(parent) if rooted else [parent]), child)

    def holds(given: Chain) -> bool:
        if not all(step in new.concepts for step in given):
            return False
        joined = all(parent in new.parents[child] for parent, child in pairwise(given))
        was_top = not old.parents[given[0]] and (rooted or len(given) == 1)
        return joined and not (was_top and new.parents[given[0]])

    kept = [given if holds(given) else None for given in chains]
    spelt = {arc for given in kept if given for arc in pairwise((None, *given))}
    missing = {
        child: [parent for parent in parents or _NO_PARENT if (parent, child) not in spelt]
        for child, parents in new.parents.items()
    }
    for at, given in enumerate(chains):
        if kept[at] is None and (parents := missing.get(given[-1])):
            parent = given[-2] if given[1:] and given[-2] in parents else parents[0]
            parents.remove(parent)
            kept[at] = chain(parent, given[-1])
    further = [chain(parent, child) for child, parents in missing.items() for parent in parents]
    # A root that had no row of its own needs none now.
    named = {step for given in [*kept, *further] if given for step in given[:-1]}
    return kept, [t for t in further if t[1:] or t[0] not in named or t[0] not in old.concepts]
