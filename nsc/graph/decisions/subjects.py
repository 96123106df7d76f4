"""Which concept each row of a log is about.

The log alone says which rows share a subject, through any renames. Each subject is then looked up
once in a list of concepts. That list may be older than the log, or may already reflect a part of
it, as a later run's concepts and a download do.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from nsc.concept import Concept
from nsc.graph.decisions.log import Decision
from nsc.taxonomy.contents import DEFAULT_PREFIX
from nsc.taxonomy.keys import SENSE
from nsc.text.terms import MAX_TERMS, term_key

REMOVALS = ("merge", "dissolve", "omit")

_NAMESAKE_MARK = re.compile(r" \[[^\]]+\]$")
# The review replays its whole log at each decision.
_folded = lru_cache(MAX_TERMS)(term_key)


@dataclass(eq=False)
class Subject:
    """A concept as the log knows it.

    Attributes:
        names: in the order that it had them, so the last is its final name.
        undone: the removals after which it was added back.
        removal: the action that removed it for good, if any; `into` is a merge's target.
        took_from: the subjects that had one of its names before it.
        lost_name: whether another subject has taken a name that it had.
        key: its concept in the list, once bound; None if the list lacks it.
        merged_already: whether the list shows that its merge has been applied.
    """

    names: list[str]
    id: str = ""
    added: bool = False
    undone: tuple[str, ...] = ()
    removal: str = ""
    into: "Subject | None" = None
    took_from: tuple["Subject", ...] = ()
    lost_name: bool = False
    key: str | None = None
    merged_already: bool = False

    def merge_targets(self) -> list["Subject"]:
        """The subject that it was merged into, the one that that was merged into, and so on."""
        targets = [self]
        while targets[-1].into:
            targets.append(targets[-1].into)
        return targets[1:]

    @property
    def survivor(self) -> "Subject":
        return self.merge_targets()[-1] if self.into else self


def subjects_of(log: Sequence[Decision]) -> list[tuple[Subject, Subject | None]]:
    """For each row, the subjects of `term` and `other`. A name means its latest holder."""
    holders: dict[str, Subject] = {}

    def named(name: str, id_: str) -> Subject:
        if (subject := holders.get(_folded(name))) is None:
            subject = holders[_folded(name)] = Subject([name])
        if not subject.into and not id_.startswith(DEFAULT_PREFIX):
            subject.id = id_ or subject.id
        return subject.survivor

    def give(name: str, subject: Subject) -> None:
        if (holder := holders.get(_folded(name), subject)) is not subject:
            subject.took_from, holder.lost_name = (*subject.took_from, holder), True
        holders[_folded(name)] = subject
        subject.names.append(name)

    pairs = []
    for row in log:
        if row.action == "new":
            give(row.term, Subject([]))
        term = named(row.term, row.term_id)
        other = named(row.other, row.other_id) if row.other and row.action != "rename" else None
        if row.action in ("add", "new"):
            term.undone += (term.removal,) if term.removal else ()
            term.added, term.removal = True, ""
        elif row.action == "rename":
            give(row.other, term)
        elif row.action in REMOVALS and other is not term:
            term.removal, term.into = row.action, other if row.action == "merge" else None
        pairs.append((term, other))
    return pairs


def _earlier_holders_first(subjects: Iterable[Subject], seen: set[Subject]) -> Iterator[Subject]:
    for subject in subjects:
        if subject not in seen:
            seen.add(subject)
            yield from _earlier_holders_first(subject.took_from, seen)
            yield subject


class ConceptIndex:
    """A list of concepts, in which subjects are looked up.

    Args:
        invented: the concepts that a `dissolve` may remove, as the user did not list them.
        issued: the concepts whose ids NSC may have issued, and may issue again to others.
        senses: whether `plant#2` names a sense of plant.
    """

    def __init__(
        self,
        concepts: Mapping[str, Concept],
        *,
        invented: Collection[str] = (),
        issued: Collection[str] = (),
        senses: bool = False,
    ) -> None:
        self.concepts, self.invented, self._senses = concepts, invented, senses
        self.ids = {
            key: concept.id
            for key, concept in concepts.items()
            if concept.id and key not in issued and not concept.id.startswith(DEFAULT_PREFIX)
        }
        self._by_id = {id_: key for key, id_ in self.ids.items()}
        self._labels: dict[str, list[str]] = defaultdict(list)
        self._synonyms: dict[str, list[str]] = defaultdict(list)
        for key, concept in concepts.items():
            long = f"{concept.label} [{concept.id}]" if concept.id else key
            for name in {term_key(name) for name in (key, concept.label, long)}:
                self._labels[name].append(key)
            for name in set(map(term_key, concept.synonyms)):
                self._synonyms[name].append(key)

    def labelled(self, name: str) -> list[str]:
        """The keys of the concepts with this label or key, in any case."""
        return [name] if name in self.concepts else self._labels.get(_folded(name), [])

    def with_synonym(self, name: str) -> list[str]:
        return self._synonyms.get(_folded(name), [])

    def bind(self, subjects: Sequence[Subject]) -> None:
        """Give each subject its key, by name and else by id. `subjects` are in the log's order."""
        # A name that passed from one subject to another goes to the first, unless the list already
        # has that one under a later name.
        claims: dict[str, Subject] = {}
        for subject in _earlier_holders_first(subjects, set()):
            if subject.into and subject.lost_name and self.with_synonym(subject.names[-1]):
                subject.merged_already = True
            elif not self._claim(subject, claims) and subject.removal in ("", "merge"):
                self._reclaim(subject, claims, {subject})
        earlier: set[str | None] = set()
        for subject in subjects:
            # If earlier rows know the id's concept by its own name, this name is another's.
            if subject.key is None and self._by_id.get(subject.id) not in earlier:
                subject.key = self._by_id.get(subject.id)
            elif subject.key is not None:
                earlier.add(subject.key)
        for subject in subjects:
            if subject.into and subject.key is not None:
                subject.merged_already = subject.key in (t.key for t in subject.merge_targets())
        for subject in subjects:
            if subject.merged_already:
                subject.key = None

    def _claim(self, subject: Subject, claims: dict[str, Subject]) -> bool:
        """Bind the subject by the best of its names that no other has claimed."""
        for name, key in self._candidates(subject):
            if name not in claims:
                claims[name], subject.key = subject, key
                return True
        return False

    def _reclaim(self, subject: Subject, claims: dict[str, Subject], seen: set[Subject]) -> bool:
        """Take a name from a holder that the log removes, or that has another name to go by."""
        for name, key in self._candidates(subject):
            holder = claims[name]
            # An added concept need not be in the list, so it takes only a name merged into it.
            if holder in seen or (subject.added and subject not in holder.merge_targets()):
                continue
            if holder.removal:
                holder.key, holder.merged_already = None, holder.into is not None
            elif not (
                self._claim(holder, claims) or self._reclaim(holder, claims, seen | {holder})
            ):
                continue
            claims[name], subject.key = subject, key
            return True
        return False

    def _candidates(self, subject: Subject) -> Iterator[tuple[str, str]]:
        """Each folded name with its concept: labels before synonyms, and later names first."""
        names, own = list(reversed(dict.fromkeys(subject.names))), self._by_id.get(subject.id)
        # Dissolving an invention says nothing of a term that the user has listed since.
        only_invented = (
            subject.added and subject.removal == "dissolve" and "omit" not in subject.undone
        )
        for find in (self.labelled, self.with_synonym, *[self._otherwise] * (not subject.added)):
            found = [(_folded(name), find(name)) for name in names]
            yield from ((name, key) for name, keys in found for key in keys if key == own)
            for name, keys in found:
                if len(keys) == 1 and (keys[0] in self.invented or not only_invented):
                    yield name, keys[0]

    def _otherwise(self, name: str) -> list[str]:
        """A sense, a former namesake's key, or an id that was written in place of a name."""
        if self._senses and (sense := SENSE.search(name)):
            return [key + sense[0] for key in self.labelled(name[: sense.start()])]
        if name in self._by_id:
            return [self._by_id[name]]
        bare = self.labelled(_NAMESAKE_MARK.sub("", name))
        return [key for key in bare if not self.concepts[key].id]
