"""A taxonomy: concepts with ids, their arcs, and the file that they came from."""

import gzip
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, zip_longest
from pathlib import Path
from typing import Any

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.files import atomic
from nsc.taxonomy.contents import DEFAULT_PREFIX, Arc, Contents, LossyWriteError, Source, ids_of
from nsc.taxonomy.keys import SENSE, Names, as_concept, keyed, keys_of
from nsc.taxonomy.reading import (
    announced,
    check_columns,
    check_sheet,
    cycle_in,
    open_source,
    read_contents,
    require_arcs,
)
from nsc.taxonomy.records.codes import Codes
from nsc.taxonomy.writing import changes_table, written_back
from nsc.text.tables import whole_suffix

logger = logging.getLogger(__name__)


def read_taxonomy(
    path: str | Path,
    *,
    language: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, Any] | None = None,
    hierarchy: str | None = None,
    key: str = "taxonomy",
) -> "Taxonomy":
    """Read a table, JSON, YAML, paths, an outline, SKOS, OWL, OBO or GraphML.

    A file with no arcs is refused, unless it has a place for them, such as a `parent` column.

    Args:
        language: that of the labels, where the file has several. By default English.
        encoding: for a file that is not Unicode.
        sheet: a workbook's sheet. By default the one with the arcs.
        columns: the column or field of `id`, `code`, `term`, `parent`, `children`, `definition`,
            `synonyms` or `tiers`, where the headings do not say it.
        hierarchy: `codes`, if a concept's parent has the longest code that its own begins with.
        key: what messages call the file.
    """
    how = {"sheet": sheet, "columns": columns, "hierarchy": hierarchy}
    source, contents = _checked(path, key, {}, language=language, encoding=encoding, **how)
    if not contents.may_be_flat:
        require_arcs(source, contents)
    elif not contents.arcs and len(contents.concepts) > 1:
        logger.warning("%s has no arcs.", source.name)
    return _taxonomy(source, announced(source, contents))


def taxonomy_with_arcs(
    path: str | Path,
    key: str = "taxonomy",
    others: Mapping[str, object] | None = None,
    **reading: Any,
) -> "Taxonomy":
    """`read_taxonomy` for a command, whose keys may be meant for its `others` inputs."""
    source, contents = _checked(path, key, others or {}, **reading)
    require_arcs(source, contents)
    return _taxonomy(source, announced(source, contents))


def load_taxonomy(path: str | Path, key: str = "taxonomy", **reading: Any) -> "Taxonomy":
    """A file that a run has read before, which may be a flat list."""
    source = open_source(path, key, **reading)
    return _taxonomy(source, announced(source, _filled(source)))


def _checked(
    path: str | Path, key: str, others: Mapping[str, object], **reading: Any
) -> tuple[Source, Contents]:
    check_sheet(reading.get("sheet"), [path, *others.values()])
    source = open_source(path, key, **reading)
    contents = _filled(source)
    check_columns({key: contents, **others}, **reading)
    return source, contents


def _filled(source: Source) -> Contents:
    contents = read_contents(source)
    if not contents.concepts:
        raise NSCError(f"{source.name} holds no concepts; see docs/taxonomies.md for its format.")
    return contents


def _taxonomy(source: Source, contents: Contents) -> "Taxonomy":
    return Taxonomy.of(contents, (source, contents)).without_cycles(source.name)


class Taxonomy:
    """Concepts and the arcs from parent to child. A concept may have several parents.

    Args:
        concepts: labels or Concepts, or a mapping of keys to Concepts.
        arcs: (parent, child) pairs, by key, label or id.

    Attributes:
        graph: keyed by id, or by label where a concept has no id. Nodes carry `label`,
            `synonyms`, `definition`, and `id`, which is None without one.
    """

    def __init__(
        self,
        concepts: Mapping[str, Concept] | Iterable[str | Concept] = (),
        arcs: Iterable[Sequence[str]] = (),
    ) -> None:
        known = concepts if isinstance(concepts, Mapping) else keyed(concepts)
        ids, names = dict(zip(known, ids_of(known), strict=True)), Names(known)

        def find(name: str) -> str:
            if (key := names.find(name, "An arc")) is None:
                raise NSCError(f"An arc names {name!r}, which is not a concept; add it.")
            return ids[key]

        by_id = {ids[key]: concept for key, concept in known.items()}
        self.graph = _graph(Contents(by_id, [(find(a), find(b)) for a, b in arcs]))
        self._origin: tuple[Source, Contents] | None = None
        self._index: tuple[dict[str, str], Names] = {}, Names({})

    @classmethod
    def of(cls, contents: Contents, origin: tuple[Source, Contents] | None = None) -> "Taxonomy":
        taxonomy = cls()
        taxonomy.graph, taxonomy._origin = _graph(contents), origin
        return taxonomy

    @classmethod
    def from_graph(cls, graph: nx.DiGraph) -> "Taxonomy":
        """From a result's graph. Each sense of a concept becomes a concept."""
        return cls(concepts_in(graph), graph.edges)

    def __repr__(self) -> str:
        return f"<Taxonomy of {len(self.graph)} concepts and {self.graph.size()} arcs>"

    @property
    def concepts(self) -> Mapping[str, Concept]:
        """The concepts by id."""
        return _Concepts(self.graph)

    @property
    def suffix(self) -> str:
        """The suffix of the file that it was read from."""
        return whole_suffix(self._origin[0].path) if self._origin else ".tsv"

    def keys(self) -> dict[str, str]:
        """Each id's key: the label, or `label [id]` where two concepts share it."""
        return dict(zip(self.graph, keys_of(list(self.concepts.values())), strict=True))

    def find(self, name: str | Concept) -> str | None:
        """The id of the concept with this id, key, label or synonym."""
        if isinstance(name, str) and name in self.graph:
            return name
        # Building the index takes a pass over the concepts, so it is kept while they last.
        if len(self._index[0]) != len(self.graph):
            ids = {key: id_ for id_, key in self.keys().items()}
            names = Names({key: self.concepts[id_] for key, id_ in ids.items()})
            self._index = ids, names
        ids, names = self._index
        return None if (key := names.find(name)) is None else ids[key]

    def path(self, id_: str) -> list[str]:
        """The ids from a root down to this one, by each first parent."""
        path = {id_: None}
        while (id_ := next(iter(self.graph.pred[id_]), id_)) not in path:
            path[id_] = None
        return list(reversed(path))

    def ids_for(
        self,
        concepts: Iterable[str | Concept],
        prefix: str | None = None,
        parents: Sequence[str | None] = (),
    ) -> list[str]:
        """An id for each new concept: its own, or `prefix` and the next free number.

        With no prefix, a taxonomy without ids gets none, and a concept stands under its label.
        Where the file's ids are codes, a concept gets the next free one under its id in `parents`.
        """
        new = [as_concept(concept) for concept in concepts]
        taken = {*self.graph, *(self._origin[1].reserved if self._origin else ())}
        taken.update(self._origin[1].concepts if self._origin else ())
        for concept in (concept for concept in new if concept.id):
            if concept.id in taken:
                raise NSCError(f"The id {concept.id!r} of {concept.label!r} is taken; change it.")
            taken.add(str(concept.id))
        nodes = self.graph.nodes.values()
        numbered = prefix is not None or 2 * sum(bool(n.get("id")) for n in nodes) > len(nodes)
        fresh = _fresh_ids(DEFAULT_PREFIX if prefix is None else str(prefix), taken)
        has_codes = prefix is None and parents and self._origin and self._origin[1].ids_are_codes
        codes, ids = Codes(sorted(taken) if has_codes else ()), []
        for concept, parent in zip_longest(new, parents):
            needs_one = numbered or concept.label in taken
            own = concept.id or (parent in codes.parents and codes.issue(parent))
            ids.append(own or (next(fresh) if needs_one else concept.label))
            taken.add(ids[-1])
        return ids

    def changed(
        self,
        *,
        add: Mapping[str, str | Concept] | None = None,
        link: Iterable[Arc] = (),
        unlink: Iterable[Arc] = (),
        rename: Mapping[str, str] | None = None,
        synonyms: Mapping[str, Iterable[str]] | None = None,
        remove: Iterable[str] = (),
    ) -> "Taxonomy":
        """A copy with changes, all by id, that still writes back to its file's format whole.

        Args:
            add: new concepts, under ids from `ids_for`.
            link: (parent, child) arcs to add. `unlink` lists those to drop first.
            synonyms: further synonyms.
            remove: concepts to drop with their arcs. SKOS, OWL and OBO keep them as obsolete.
        """
        contents = self._contents()
        concepts = dict(contents.concepts)
        for id_, given in (add or {}).items():
            if id_ in concepts or (self._origin and id_ in self._origin[1].reserved):
                raise NSCError(f"The id {id_!r} is taken; give the new concept another.")
            concept = as_concept(given)
            concepts[id_] = replace(concept, id=None if id_ == concept.label else id_)
        linked, unlinked = [(a, b) for a, b in link], {(a, b) for a, b in unlink}
        removed = set(remove)
        ends = [end for arc in (*linked, *unlinked) for end in arc]
        for id_ in (*ends, *removed, *(rename or ()), *(synonyms or ())):
            if id_ not in concepts:
                raise NSCError(f"The taxonomy has no concept with the id {id_!r}; correct it.")
        for id_, label in (rename or {}).items():
            concepts[id_] = replace(concepts[id_], label=label)
        for id_, more in (synonyms or {}).items():
            names = (*concepts[id_].synonyms, *([more] if isinstance(more, str) else more))
            concepts[id_] = replace(concepts[id_], synonyms=names)
        arcs = [arc for arc in contents.arcs if arc not in unlinked] + linked
        kept = {id_: concept for id_, concept in concepts.items() if id_ not in removed}
        contents = Contents(kept, [arc for arc in arcs if removed.isdisjoint(arc)])
        return Taxonomy.of(contents, self._origin).without_cycles("The changed taxonomy")

    def without_cycles(self, name: str) -> "Taxonomy":
        """Itself, unless it has a cycle. `name` opens the message."""
        if cycle := cycle_in(self.graph, self.concepts):
            raise NSCError(f"{name} has a cycle: {cycle}; reverse or drop one of these arcs.")
        return self

    def write(self, path: str | Path) -> Path:
        """Write the format that the suffix names, and return the path written.

        In the format that it was read in, the file keeps all else that it holds. Where it cannot,
        `changes_table` is written in its place, as `<stem>.changes.tsv`, with a warning.
        """
        file = Path(path).expanduser()
        try:
            data = self.to_bytes(whole_suffix(file))
        except LossyWriteError as error:
            stem = file.name[: -len(whole_suffix(file)) or None]
            file, data = file.with_name(f"{stem}.changes.tsv"), self.changes_table()
            logger.warning("%s They are listed in %s instead.", error, file.name)
        with atomic(file) as scratch:
            scratch.write_bytes(data)
        return file

    def to_bytes(self, suffix: str) -> bytes:
        """The file in the format of this suffix, or a `LossyWriteError` that says what is lost."""
        from nsc.taxonomy.formats import FORMATS, TEXT

        if suffix.lower().endswith(".gz"):
            return gzip.compress(self.to_bytes(suffix[:-3]), mtime=0)
        suffix, contents = suffix.lower(), self.without_cycles("The taxonomy")._contents()
        if self._origin and (data := written_back(*self._origin, contents, suffix)) is not None:
            return data
        if suffix not in FORMATS and suffix != self.suffix.removesuffix(".gz"):
            raise NSCError(f"No format has the suffix {suffix!r}; use one of: {' '.join(FORMATS)}.")
        return FORMATS.get(".xlsx" if suffix == ".xlsm" else suffix, TEXT).write(contents, suffix)

    def changes_table(self) -> bytes:
        """How it differs from the file that it was read from, as TSV."""
        old = self._origin[1] if self._origin else Contents({}, [])
        return changes_table(old, self._contents())

    def _contents(self) -> Contents:
        arcs = [(parent, child) for child, parents in self.graph.pred.items() for parent in parents]
        return Contents(dict(self.concepts), arcs)


def concepts_in(graph: nx.DiGraph) -> dict[str, Concept]:
    """The concepts of a result's graph, by node. A sense has its number after label and id."""
    concepts = {}
    for node, facts in graph.nodes(data=True):
        term = facts.get("term", node)
        sense = found[0] if node != term and (found := SENSE.search(node)) else ""
        concepts[node] = Concept(
            facts.get("label", term) + sense,
            id=facts["id"] + sense if facts.get("id") else None,
            definition=facts.get("definition"),
            synonyms=facts.get("synonyms") or (),
        )
    return concepts


class _Concepts(Mapping[str, Concept]):
    """A view of the graph's nodes, so that a change to the graph is a change to the taxonomy."""

    def __init__(self, graph: nx.DiGraph) -> None:
        self._nodes: Mapping[str, dict[str, Any]] = graph.nodes

    def __getitem__(self, id_: str) -> Concept:
        facts = self._nodes[id_]
        return Concept(
            facts.get("label", id_),
            id=facts.get("id", id_),
            definition=facts.get("definition"),
            synonyms=facts.get("synonyms", ()),
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)


def _graph(contents: Contents) -> nx.DiGraph:
    graph: nx.DiGraph = nx.DiGraph()
    graph.add_nodes_from((id_, vars(concept)) for id_, concept in contents.concepts.items())
    graph.add_edges_from(contents.arcs)
    return graph


def _fresh_ids(prefix: str, taken: set[str]) -> Iterator[str]:
    """New ids that count on from the highest in use, with as many digits."""
    rests = (id_[len(prefix) :] for id_ in taken if id_.startswith(prefix))
    last = max((rest for rest in rests if re.fullmatch("[0-9]{1,18}", rest)), key=int, default="0")
    ids = (f"{prefix}{number:0{len(last)}}" for number in count(int(last) + 1))
    return (id_ for id_ in ids if id_ not in taken)
