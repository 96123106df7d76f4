"""What a reviewer takes home: the taxonomy under the user's ids, and the list of changes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nsc.errors import NSCError
from nsc.pages.review.extensions import extended_file
from nsc.pages.review.session import Review
from nsc.taxonomy.contents import ids_of
from nsc.taxonomy.keys import Names
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy


class Change(NamedTuple):
    """One difference from the draft. `by` is `reviewer`, or `solver` for a term that followed."""

    change: str
    term: str
    term_id: str
    old: str
    new: str
    by: str = "reviewer"


def changes(review: Review) -> Iterator[tuple[int, Change]]:
    """Each change, with its term's number."""
    now, rejected = review.now, set(review.now.decided.rejected)
    for term, key in enumerate(now.keys):
        old, new = review.concepts.get(key), now.decided.concepts.get(key)
        label, id_ = now.label(term), (old and old.id) or ""
        drafted = review.draft[term] if old else []
        if new is None:
            into = now.decided.merged.get(key)
            yield term, Change("merged" if into else "dissolved", label, id_, "", into or "")
            continue
        if old and old.label != new.label:
            yield term, Change("renamed", label, id_, old.label, new.label)
        if not old or set(drafted) != set(now.parents[term]):
            ends = (" | ".join(map(now.label, drawn)) for drawn in (drafted, now.parents[term]))
            refused = any((now.keys[parent], key) in rejected for parent in drafted)
            by = "reviewer" if not old or refused or term in now.settled else "solver"
            yield term, Change("moved" if old else "added", label, id_, *ends)._replace(by=by)


class Outcome:
    """Writes the reviewed graph into the file that its terms came from, where there is one."""

    def __init__(self, review: Review) -> None:
        self._review = review

    @cached_property
    def source(self) -> tuple[Taxonomy | None, str]:
        """The file's taxonomy, or else why it cannot be had."""
        review, config = self._review, self._review.result.config
        named = (config.get("constraints", {}).get("taxonomy"), config.get("terms", {}).get("file"))
        paths = (extended_file(review.result, review.folder), *named)
        path = next((one for one in paths if isinstance(one, str | Path)), None)
        if path is None:
            return None, ""
        try:
            how = {key: config.get(key) for key in ("language", "encoding")}
            return read_taxonomy(path, key="file", **how), ""
        except NSCError as error:
            # A plain list of terms is no taxonomy, and has nothing to keep.
            if Path(path).expanduser().is_file() and Path(path).suffix in (".txt", ".md"):
                return None, ""
            return None, f"Downloads hold only what the run kept of its terms' file. {error}"

    @property
    def suffix(self) -> str:
        source = self.source[0]
        return source.suffix if source and source.suffix not in (".txt", ".md") else ".ttl"

    def taxonomy(self) -> Taxonomy:
        review, now = self._review, self._review.now
        base = self.source[0] or Taxonomy.from_graph(review.result.graph)
        ids, concepts = self._ids_in(base), now.decided.concepts
        lacking = {key: concept for key, concept in concepts.items() if key not in ids}
        # The file may have changed since the run, and given a concept's id to another.
        fresh = [replace(c, id=None) if c.id in base.graph else c for c in lacking.values()]
        added = dict(zip(lacking, base.ids_for(fresh), strict=True))
        kept = {key: id_ for key, id_ in ids.items() if key in concepts}
        ours, ids = set(ids.values()), ids | added
        drawn = [
            (ids[now.keys[parent]], ids[key])
            for key, parents in zip(now.keys, now.parents, strict=True)
            for parent in parents
        ]
        wanted, old = set(drawn), review.concepts
        return base.changed(
            add={id_: lacking[key] for key, id_ in added.items()},
            link=[arc for arc in drawn if not base.graph.has_edge(*arc)],
            unlink=[arc for arc in base.graph.edges if ours >= set(arc) and arc not in wanted],
            rename={
                id_: concepts[key].label
                for key, id_ in kept.items()
                if key not in old or concepts[key].label != old[key].label
            },
            synonyms={id_: concepts[key].synonyms for key, id_ in kept.items()},
            remove=ours - set(kept.values()),
        )

    def _ids_in(self, base: Taxonomy) -> dict[str, str]:
        """The id of each of the run's concepts that `base` has."""
        concepts = self._review.concepts
        if base is not self.source[0]:
            return dict(zip(concepts, ids_of(concepts), strict=True))
        by_key = {key: id_ for id_, key in base.keys().items()}
        names = Names({key: replace(base.concepts[i], synonyms=()) for key, i in by_key.items()})
        ids = {}
        for key, concept in concepts.items():
            if concept.id and concept.id in base.graph:
                ids[key] = concept.id
            elif found := key if key in by_key else names.find(concept, "The run"):
                ids[key] = by_key[found]
        return ids
