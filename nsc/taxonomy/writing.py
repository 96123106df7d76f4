"""Writing changes back into the file that was read, or else as a table of their own."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from graphlib import TopologicalSorter

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.files import guarded
from nsc.taxonomy.contents import DEFAULT_PREFIX, Contents, LossyWriteError, Source
from nsc.taxonomy.reading import read_quietly
from nsc.taxonomy.records.codes import Codes
from nsc.text.tables import delimited
from nsc.text.terms import term_key

logger = logging.getLogger(__name__)


def written_back(source: Source, old: Contents, new: Contents, suffix: str) -> bytes | None:
    """The source with `new` in place of `old`, or None if a new file is to be written."""
    if suffix == source.suffix and (old.concepts, old.parents) == (new.concepts, new.parents):
        return source.data
    if old.layout is None:
        return None
    try:
        data = old.layout.rewrite(old, _with_codes(old, new) if old.ids_are_codes else new, suffix)
        if data is not None and old.is_inferred:
            _check(replace(source, data=data, sheet=old.sheet), new)
    except LossyWriteError as reason:
        if not old.layout.is_bare:
            message = f"{source.name} cannot take the changes without loss, as {reason}."
            raise LossyWriteError(message) from None
        logger.warning("%s is written in NSC's own layout, as %s.", source.name, reason)
        return None
    return data


def changes_table(old: Contents, new: Contents) -> bytes:
    """TSV with a row for each concept that is added or removed, and for each changed field."""
    rows = [("change", "id", "term", "old", "new"), *_changes(old, new)]
    return delimited(([guarded(cell) for cell in row] for row in rows), "\t").encode()


def _changes(old: Contents, new: Contents) -> Iterator[tuple[str, ...]]:
    concepts = {**old.concepts, **new.concepts}

    def parents(contents: Contents, id_: str) -> str:
        above = (concepts[parent] for parent in contents.parents.get(id_, ()))
        return " | ".join(p.label + (f" [{p.id}]" if p.id else "") for p in above)

    for id_, now in concepts.items():
        was, named = old.concepts.get(id_, Concept(now.label)), (now.id or "", now.label)
        kind = "added" if id_ not in old.concepts else "moved" if id_ in new.concepts else "removed"
        if kind != "moved" or set(old.parents[id_]) != set(new.parents[id_]):
            yield kind, *named, parents(old, id_), parents(new, id_)
        for kind, before, after in (
            ("renamed", was.label, now.label),
            ("definition", was.definition or "", now.definition or ""),
            ("synonyms", " | ".join(was.synonyms), " | ".join(now.synonyms)),
        ):
            if before != after:
                yield kind, *named, before, after


def _with_codes(old: Contents, new: Contents) -> Contents:
    """Each added concept has a code under its parent, in place of NSC's id or a stale code."""
    added = [id_ for id_ in new.concepts if id_ not in old.concepts and new.parents[id_]]
    codes, ids = Codes(old.concepts), dict[str, str]()
    order = TopologicalSorter({id_: new.parents[id_] for id_ in added}).static_order()
    misfits = []
    for id_ in (id_ for id_ in order if id_ not in old.concepts and new.parents[id_]):
        if codes.fits(id_, parent := new.parents[id_][0]):
            codes.add(id_, parent)
        elif id_.startswith(DEFAULT_PREFIX) or codes.is_under_any(id_) or not new.concepts[id_].id:
            misfits.append(id_)
    for id_ in misfits:
        parent = ids.get(first := new.parents[id_][0], first)
        if parent in codes.parents and (code := codes.issue(parent)):
            ids[id_] = code
    if len({ids.get(id_, id_) for id_ in new.concepts}) < len(new.concepts):
        return new
    concepts = {ids.get(i, i): replace(c, id=ids.get(i, c.id)) for i, c in new.concepts.items()}
    return Contents(concepts, [(ids.get(a, a), ids.get(b, b)) for a, b in new.arcs])


def _check(written: Source, expected: Contents) -> None:
    """Refuse an edited file that does not read back as the expected taxonomy."""
    problem = "its layout cannot hold these changes"
    try:
        found = read_quietly(written)
    except NSCError as error:
        raise LossyWriteError(problem) from error
    if _shape(found) != _shape(expected):
        raise LossyWriteError(problem)


def _shape(contents: Contents) -> Counter[tuple[str, ...]]:
    labels = {id_: term_key(concept.label) for id_, concept in contents.concepts.items()}
    return Counter(
        (labels[child], *sorted(labels[parent] for parent in parents))
        for child, parents in contents.parents.items()
    )
