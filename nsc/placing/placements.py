"""`nsc.place`: where new terms go in an existing taxonomy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nsc.chat.placing import with_votes
from nsc.clouds.extraction import model_info
from nsc.concept import Concept
from nsc.errors import NSCError, require_integer
from nsc.models.sentences import sentence_model
from nsc.options.run import READING, Options
from nsc.placing.descriptions import describe
from nsc.placing.features import SHORTLIST
from nsc.placing.index import Index, index_of
from nsc.placing.ranking import Placer, Ranking
from nsc.placing.substitutes import Usage, informed, read_usage
from nsc.taxonomy.keys import keyed
from nsc.taxonomy.reading import check_keys
from nsc.taxonomy.taxonomy import Taxonomy, taxonomy_with_arcs
from nsc.text.corpus import fingerprint
from nsc.text.terms import check_labels, listed, name_some, term_key
from nsc.version import __version__

RANKS = 5
OPTIONS = (
    *("corpus", "contexts", "model", "sentence_model", "trainer", "engine", "chat"),
    *(*READING, "id_prefix", "seed", "cache_dir"),
)


@dataclass(frozen=True)
class Placement:
    """One parent that a term could have.

    Attributes:
        parent_id: the parent's node in `Taxonomy.graph`, which is its label where there are no ids.
        path: the labels from a root down to the parent.
        attached: whether the term was given this parent. Only a first one can be.
    """

    parent: str
    parent_id: str
    path: tuple[str, ...]
    probability: float
    attached: bool


def place(
    terms: Iterable[str | Concept] | Taxonomy,
    taxonomy: Taxonomy | str | Path,
    *,
    k: int = RANKS,
    **options: Any,
) -> "Placements":
    """Rank the `k` likeliest parents of each new term.

    Args:
        options: the config's keys, such as `corpus`, whose sentences help to place unknown names.
    """
    if unknown := [key for key in options if key not in OPTIONS]:
        raise TypeError(f"{unknown[0]} is not an option; the options are: k, {', '.join(OPTIONS)}.")
    chosen = Options(**options)
    if isinstance(taxonomy, str | Path):
        taxonomy = taxonomy_with_arcs(taxonomy, **chosen.reading)
    else:
        check_keys({}, **chosen.reading)
    return place_new(new_concepts(terms), taxonomy, chosen, k)


def new_concepts(terms: Iterable[str | Concept] | Taxonomy) -> dict[str, Concept]:
    """The distinct terms by key."""
    concepts = keyed(listed(terms.concepts.values() if isinstance(terms, Taxonomy) else terms))
    concepts = {key: concept for key, concept in concepts.items() if term_key(concept.label)}
    check_labels([concept.label for concept in concepts.values()], least=1)
    return concepts


def place_new(
    concepts: Mapping[str, Concept],
    taxonomy: Taxonomy,
    options: Options,
    k: int = RANKS,
    *,
    existing: Mapping[str, str] | None = None,
) -> "Placements":
    """`place`, for concepts and options that are already built.

    Args:
        existing: the id of each term that the taxonomy already holds; by default, found by name.
    """
    require_integer("k", k, least=1)
    if k > SHORTLIST:
        raise NSCError(f"k={k} is above the {SHORTLIST} parents that are weighed; lower it.")
    if not isinstance(taxonomy, Taxonomy) or not taxonomy.graph:
        raise NSCError("taxonomy is not valid; give a file, or an nsc.Taxonomy with concepts.")
    existing = already_in(taxonomy, concepts) if existing is None else existing
    fresh = {key: concept for key, concept in concepts.items() if key not in existing}
    ids = dict(zip(fresh, taxonomy.ids_for(fresh.values(), options.id_prefix), strict=True))
    encoder = sentence_model(options)
    index = index_of(taxonomy, options)
    # The corpus is read first, so that a bad one is refused before the longer work.
    usages = read_usage(concepts, index, options) if options.corpus else []
    placer, new = Placer.of(index, options), describe(list(concepts.values()), options)
    ranking = placer.rank(new)
    provenance = {"version": __version__, "heuristic": "placing"}
    provenance |= {"sentence_model": encoder.name, "sentence_model_revision": encoder.revision}
    placed = Placements(
        dict(concepts), taxonomy, index, new.meanings, ranking, k, ids, dict(existing), provenance
    )
    if options.corpus:
        placed.ranking = informed(ranking, usages, placer)
        placed.usages = dict(zip(concepts, usages, strict=True))
        reader = model_info(options)
        provenance |= {"model": reader.name, "model_revision": reader.revision}
        provenance |= {"corpus_fingerprint": fingerprint(options.corpus)}
        if absent := [key for key, usage in placed.usages.items() if not usage.sentences]:
            placed.notes.append(f"Not in the corpus, and placed without it: {name_some(absent)}.")
    elif unknown := [
        key
        for (key, concept), is_sure in zip(concepts.items(), ranking.sure, strict=True)
        if key in fresh and not (is_sure or concept.definition or options.chat)
    ]:
        placed.notes.append(
            f"Definitions or a corpus may find parents for these names: {name_some(unknown)}."
        )
    if options.chat and fresh:
        _add_votes(placed, options)
    # A code depends on the parent, which is known only now.
    parents = list(map(placed.parents.get, fresh))
    placed.ids |= zip(
        fresh, taxonomy.ids_for(fresh.values(), options.id_prefix, parents), strict=True
    )
    if not placer.is_calibrated:
        placed.notes.append(
            f"The probabilities were calibrated for {placer.prior.encoder}, and may not hold for "
            f"{encoder.name}; measure them with holdout."
        )
    if existing:
        placed.notes.append(
            f"Already in the taxonomy, and left as they are: {name_some([*existing])}."
        )
    return placed


def _add_votes(placed: "Placements", options: Options) -> None:
    """Revise the new terms' probabilities by a chat model's answers."""
    rows, new = [placed.rows[key] for key in placed.ids], [placed.concepts[k] for k in placed.ids]
    parents, probabilities = placed.ranking.parents.copy(), placed.ranking.probabilities.copy()
    voted = with_votes(placed.taxonomy, new, parents[rows], probabilities[rows], options)
    parents[rows], probabilities[rows] = voted.parents, voted.probabilities
    placed.ranking = placed.ranking.revised("votes", parents, probabilities)
    for key, named, shares in zip(placed.ids, voted.parents, voted.votes, strict=True):
        placed.votes[key] = dict(zip(named.tolist(), shares.tolist(), strict=True))
    placed.notes += voted.notes
    placed.provenance |= voted.provenance


def already_in(taxonomy: Taxonomy, concepts: Mapping[str, Concept]) -> dict[str, str]:
    """The ids of the terms that are a label or synonym there, with no other id or definition."""
    named: dict[str, list[tuple[bool, str, Concept]]] = defaultdict(list)
    wanted = {term_key(concept.label) for concept in concepts.values()}
    for id_, old in taxonomy.concepts.items():
        for place, name in enumerate(map(term_key, (old.label, *old.synonyms))):
            if name in wanted:
                named[name].append((place > 0, id_, old))

    def is_same(new: Concept, old: Concept) -> bool:
        if new.id and old.id:
            return new.id == old.id
        return len({term_key(text) for text in (new.definition, old.definition) if text}) < 2

    found = {
        key: [entry[:2] for entry in named[term_key(new.label)] if is_same(new, entry[2])]
        for key, new in concepts.items()
    }
    return {key: min(entries)[1] for key, entries in found.items() if entries}


@dataclass(eq=False, repr=False)
class Placements(Mapping[str, list[Placement]]):
    """Each term's likeliest parents, under its label, or `label [id]` if two terms share that.

    Attributes:
        existing: the id of each term that the taxonomy already holds. Its parents come first, at
            probability 1, and it is not attached again.
        notes: what the user should know before quoting the result.
        provenance: the release and the models, with their revisions.
        usages: what a corpus said of each term.
        votes: by term, the share of a chat model's answers that name each position of the index.
    """

    concepts: dict[str, Concept]
    taxonomy: Taxonomy
    index: Index
    meanings: np.ndarray
    ranking: Ranking
    k: int
    ids: dict[str, str]
    existing: dict[str, str]
    provenance: dict[str, str]
    notes: list[str] = field(default_factory=list)
    usages: dict[str, Usage] = field(default_factory=dict)
    votes: dict[str, dict[int, float]] = field(default_factory=dict)

    def __getitem__(self, term: str) -> list[Placement]:
        row, graph = self.rows[term], self.taxonomy.graph
        ids = [self.nodes[parent] for parent in self.ranking.parents[row]]
        shares = dict(zip(ids, self.ranking.probabilities[row].tolist(), strict=True))
        if (own := self.existing.get(term)) is not None:
            others = [id_ for id_ in ids if own not in self.taxonomy.path(id_)]
            shares = {id_: float(id_ in graph.pred[own]) for id_ in (*graph.pred[own], *others)}
        found: list[Placement] = []
        for id_ in list(shares)[: self.k]:
            path = tuple(graph.nodes[step].get("label", step) for step in self.taxonomy.path(id_))
            attached = not found and bool(self.attached[row])
            found.append(Placement(path[-1], id_, path, shares[id_], attached))
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self.concepts)

    def __len__(self) -> int:
        return len(self.concepts)

    def __repr__(self) -> str:
        return f"<nsc.Placements: {len(self):,} terms, {self.attached.sum():,} attached>"

    def extended(self) -> Taxonomy:
        """The taxonomy with the attached terms. One with no good parent is left out."""
        return self.taxonomy.changed(
            add={self.ids[key]: self.concepts[key] for key in self.parents},
            link=[(parent, self.ids[key]) for key, parent in self.parents.items()],
        )

    @cached_property
    def parents(self) -> dict[str, str]:
        """The id of each attached term's parent."""
        firsts = zip(self.concepts, self.ranking.parents[:, 0], self.attached, strict=True)
        return {key: self.nodes[parent] for key, parent, attached in firsts if attached}

    @cached_property
    def attached(self) -> np.ndarray:
        """[q]: whether each term was given its first parent."""
        return self.ranking.sure & np.array([key not in self.existing for key in self.concepts])

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.concepts)}

    @cached_property
    def nodes(self) -> Sequence[str]:
        """The id at each position of the index."""
        return list(self.taxonomy.graph)
