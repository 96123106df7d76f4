"""What tables and lists share: each row spells a trail of concepts, from parent to child."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from nsc.concept import Concept
from nsc.taxonomy.contents import MAX_DEPTH, Arc, Contents, identified
from nsc.text.tables import Row, Table
from nsc.text.terms import MAX_TERMS, name_some, term_key
from nsc.text.workbooks import UNUSABLE

Trail = tuple[str, ...]

_NO_PARENT: Sequence[str | None] = (None,)
_ARROW = re.compile(r"\\[\\>→-]|(-?>|→)")
_BAR = re.compile(r"\\[\\|]|(\|)")
_TOTAL = re.compile(r"(?:(?:grand|sub)\W?)?(?:totals?|sum|count)(: ?\d+)?:?", re.IGNORECASE)

logger = logging.getLogger(__name__)


def split_path(text: str) -> list[str]:
    return _split(_ARROW, text)


def path_text(labels: Iterable[str]) -> str:
    return " > ".join(re.sub(r"[\\>→]", r"\\\g<0>", label) for label in labels)


def split_list(text: str) -> list[str]:
    return list(filter(None, _split(_BAR, text))) if text else []


def list_text(items: Iterable[str]) -> str:
    return "|".join(re.sub(r"[\\|]", r"\\\g<0>", item) for item in items)


def _split(separator: re.Pattern[str], text: str) -> list[str]:
    """A backslash makes the separator, or another backslash, a part of the text."""
    marked = separator.sub(lambda match: "\0" if match[1] else match[0][1], text)
    return [part.strip() for part in marked.split("\0")]


def refuse_too_many(table: Table, rows: Sequence[Row]) -> None:
    if len(rows) > MAX_TERMS:
        raise table.error(
            rows[MAX_TERMS].line, f"above the limit of {MAX_TERMS:,} terms; split it."
        )


def refuse_total(table: Table, rows: Sequence[Row], label: str, known: Collection[int]) -> None:
    """A last row such as "Total" is a term only if its numbers look like the other rows'.

    `known` are the places of the columns that NSC reads, whose numbers are ids.
    """
    if not (total := _TOTAL.fullmatch(label)) or len(rows) < 2:
        return
    cells = enumerate(zip(*(row.cells for row in reversed(rows)), strict=False))
    columns = [column for place, column in cells if place not in known]
    numbers = [list(map(_number, column)) for column in columns]
    adds_up = any(own and abs(own - sum(filter(None, rest))) <= own / 100 for own, *rest in numbers)
    has_formula = any(own.startswith(UNUSABLE) and "formula" in own for own, *_ in columns)
    has_gap = any(not own.strip() and all(rest) for own, *rest in columns)
    if total[1] or adds_up or has_formula or (has_gap and any(own for own, *_ in numbers)):
        raise table.error(rows[-1].line, f"{label!r} is a row of totals, not a term; delete it.")
    if "total" in label.lower():
        logger.warning("%s, line %d: %r is read as a term.", table.name, rows[-1].line, label)


def _number(cell: str) -> float | None:
    found = re.fullmatch(r"\W?(\d[\d,. ]*)\W?", cell.strip())
    digits = re.sub(r"[,. ](?=\d{3}\b)", "", found[1] if found else "").replace(",", ".").strip()
    return float(digits) if re.fullmatch(r"\d+(\.\d*)?", digits) else None


@dataclass(eq=False, slots=True)
class _Place:
    """A label at the end of one path from the top of the file."""

    parent: "_Place | None"
    concept: Concept
    leaves: set[str] = field(default_factory=set)

    def trail(self) -> list["_Place"]:
        return [*(self.parent.trail() if self.parent else ()), self]


def from_paths(
    table: Table, paths: Sequence[tuple[Row, Sequence[str], Concept]], *, by_path: bool
) -> tuple[dict[str, Concept], list[Arc], list[Trail]]:
    """Concepts, arcs and trails, from each row's ancestors and its own concept.

    `by_path` takes one label on two paths for two concepts. Otherwise that is so only where the
    paths go on to different concepts, which would gain false ancestors if they were joined.
    """
    known: dict[tuple[_Place | None, str], _Place] = {}
    namesakes: dict[str, list[_Place]] = defaultdict(list)
    places: list[_Place] = []
    trails: list[list[_Place]] = []
    for row, ancestors, concept in paths:
        if len(ancestors) >= MAX_DEPTH:
            raise table.error(row.line, f"deeper than the limit of {MAX_DEPTH} levels.")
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
        trails.append(place.trail() if place else [])
    shared = [group for group in namesakes.values() if len(group) > 1]
    if not by_path:
        rooted = all(place.parent for group in shared for place in group)
        shared = [group for group in shared if rooted and _diverge(group)]
        if shared:
            logger.warning(
                "%s: a label that leads to different concepts on each of its paths is a concept "
                "on each: %s. For one with several parents, write one parent>child a line.",
                table.name,
                name_some(group[0].concept.label for group in shared),
            )
    for place in (place for group in shared for place in group if not place.concept.id):
        stand_in = "/".join(step.concept.label for step in place.trail())
        place.concept = replace(place.concept, id=stand_in)
    concepts, found = identified([place.concept for place in places], table.name)
    ids = dict(zip(places, found, strict=True))
    arcs = [(ids[place.parent], ids[place]) for place in places if place.parent]
    return concepts, list(dict.fromkeys(arcs)), [tuple(map(ids.__getitem__, t)) for t in trails]


def _diverge(places: Sequence[_Place]) -> bool:
    below = [place.leaves for place in places if place.leaves]
    return len(below) > 1 and sum(map(len, below)) == len(set().union(*below))


def rerouted(
    trails: Sequence[Trail], old: Contents, new: Contents, *, rooted: bool
) -> tuple[list[Trail | None], list[Trail]]:
    """What becomes of each of a file's trails, and the further ones that `new` needs.

    `rooted` trails start at a root. Others may start anywhere, so one arc will do.
    """

    def trail(parent: str | None, child: str) -> Trail:
        return (child,) if parent is None else (*(new.path(parent) if rooted else [parent]), child)

    def holds(given: Trail) -> bool:
        if not all(step in new.concepts for step in given):
            return False
        joined = all(parent in new.parents[child] for parent, child in pairwise(given))
        was_top = not old.parents[given[0]] and (rooted or len(given) == 1)
        return joined and not (was_top and new.parents[given[0]])

    kept = [given if holds(given) else None for given in trails]
    spelt = {arc for given in kept if given for arc in pairwise((None, *given))}
    missing = {
        child: [parent for parent in parents or _NO_PARENT if (parent, child) not in spelt]
        for child, parents in new.parents.items()
    }
    for at, given in enumerate(trails):
        if kept[at] is None and (parents := missing.get(given[-1])):
            parent = given[-2] if given[1:] and given[-2] in parents else parents[0]
            parents.remove(parent)
            kept[at] = trail(parent, given[-1])
    further = [trail(parent, child) for child, parents in missing.items() for parent in parents]
    # A root that had no row of its own needs none now.
    named = {step for given in [*kept, *further] if given for step in given[:-1]}
    return kept, [t for t in further if t[1:] or t[0] not in named or t[0] not in old.concepts]
