"""What each thing that a reviewer does comes to, as rows of decisions.tsv."""

from collections.abc import Iterable

from nsc.errors import NSCError
from nsc.graph.decisions import Decision
from nsc.pages.review.queue import open_terms, sureness
from nsc.pages.review.session import Review
from nsc.text.tables import tidy
from nsc.text.terms import check_term, term_key

_LONGEST_PATH = 12


class CycleError(NSCError):
    """`yields` says that the path has an undecided arc, which could give way."""

    def __init__(self, message: str, yields: bool) -> None:
        super().__init__(message)
        self.yields = yields


class Steps:
    """Each method gives one step for `Review.take`. Terms are numbers, as in `Drawing`."""

    def __init__(self, review: Review) -> None:
        self._review, self._now = review, review.now

    def accept(self, *terms: int) -> list[Decision]:
        """The terms stay where they are drawn."""
        return [row for term in terms for row in self._place(term, self._now.parents[term])]

    def accept_above(self, probability: float) -> list[Decision]:
        if self._now.choice.probabilities is None:
            raise NSCError("This heuristic gives no probabilities, so accept terms one by one.")
        sure = sureness(self._review)
        terms = [t for t in open_terms(self._review) if min(sure[t], default=-1) >= probability]
        if not terms:
            raise NSCError("No undecided arc is that probable.")
        return self.accept(*terms)

    def reject(self, term: int, parent: int) -> list[Decision]:
        return self._rows("reject", term, parent)

    def move(self, term: int, parent: int, force: bool = False) -> list[Decision]:
        self._refuse_cycle(term, parent, force)
        return self._rows("move", term, parent)

    def also(self, term: int, parent: int, force: bool = False) -> list[Decision]:
        """A further parent, beside those that are drawn."""
        self._refuse_cycle(term, parent, force)
        return self._place(term, [*self._now.parents[term], parent])

    def top(self, term: int) -> list[Decision]:
        return self._rows("top", term)

    def add(self, name: str, parent: int | None = None) -> list[Decision]:
        name = self._new_name(name)
        if parent is None:
            return [Decision("add", name)]
        key, id_ = self._names(parent)
        return [*self._kept([parent]), Decision("add", name), Decision("move", name, key, "", id_)]

    def rename(self, term: int, name: str) -> list[Decision]:
        key, id_ = self._names(term)
        return [*self._kept([term]), Decision("rename", key, self._new_name(name, term), id_)]

    def dissolve(self, term: int) -> list[Decision]:
        key = self._now.keys[term]
        if key in self._review.index and key not in self._review.invented:
            raise NSCError("Only an invented or added concept can be dissolved.")
        heirs = self._now.parents[term]
        return [*self._bequeath(term, heirs), *self._rows("dissolve", term)]

    def merge(self, term: int, into: int) -> list[Decision]:
        """`into` gains the term's names and children, and its place if it stood below it."""
        if term == into:
            raise NSCError("A concept cannot be merged into itself.")
        below = self._path(term, into, settled_only=False)
        rise = self._place(into, self._now.parents[term]) if below else []
        if below and not self._now.parents[term]:
            rise = [row for p in self._now.parents[into] for row in self.reject(into, p)]
        return [*rise, *self._bequeath(term, [into]), *self._rows("merge", term, into)]

    def _bequeath(self, term: int, heirs: list[int]) -> list[Decision]:
        rows = []
        for child, parents in enumerate(self._now.parents):
            if term in parents and child not in heirs:
                others = dict.fromkeys(parent for parent in (*heirs, *parents) if parent != term)
                rows += self._place(child, list(others)) if others else []
        return rows

    def _place(self, term: int, parents: list[int]) -> list[Decision]:
        if not parents:
            return self.top(term)
        stays = set(self._now.parents[term]) <= set(parents)
        actions = ["accept" if stays else "move", *["accept"] * (len(parents) - 1)]
        pairs = zip(actions, parents, strict=True)
        return [row for action, parent in pairs for row in self._rows(action, term, parent)]

    def _rows(self, action: str, term: int, other: int | None = None) -> list[Decision]:
        (key, id_), (other_key, other_id) = self._names(term), self._names(other)
        named = [term] if other is None else [term, other]
        return [*self._kept(named), Decision(action, key, other_key, id_, other_id)]

    def _kept(self, terms: Iterable[int]) -> list[Decision]:
        """A later run will not invent the same parents, so those that are named are added."""
        invented = (term for term in terms if self._now.keys[term] in self._review.invented)
        return [Decision("add", key, "", id_) for key, id_ in map(self._names, invented)]

    def _names(self, term: int | None) -> tuple[str, str]:
        if term is None:
            return "", ""
        key = self._now.keys[term]
        return key, self._now.decided.concepts[key].id or ""

    def _new_name(self, name: str, own: int | None = None) -> str:
        if not (name := tidy(name)):
            raise NSCError("Give a name.")
        check_term(name)
        now = self._now
        taken = {
            term_key(text)
            for term, key in enumerate(now.keys)
            if term != own
            for text in (key, now.label(term))
        }
        taken |= {term_key(d.term) for d in self._review.decisions if d.action == "dissolve"}
        synonyms = (name for concept in now.decided.concepts.values() for name in concept.synonyms)
        if term_key(name) in taken or (own is None and term_key(name) in map(term_key, synonyms)):
            raise NSCError(f"The name “{name}” is taken; choose another.")
        return name

    def _refuse_cycle(self, term: int, parent: int, force: bool) -> None:
        firm = self._path(term, parent, settled_only=True)
        path = firm or (None if force else self._path(term, parent, settled_only=False))
        if path:
            names = [self._now.label(node) for node in (*path, term)]
            if len(names) > _LONGEST_PATH:
                names[_LONGEST_PATH - 2 : -2] = ["…"]
            raise CycleError(f"That would close a cycle: {' > '.join(names)}.", yields=not firm)

    def _path(self, upper: int, lower: int, settled_only: bool) -> list[int] | None:
        """The terms from `upper` down to `lower`, if drawn arcs lead there."""
        came_from, reached = {lower: lower}, [lower]
        for node in reached:
            if not settled_only or node in self._now.settled or node in self._review.fixed:
                new = [parent for parent in self._now.parents[node] if parent not in came_from]
                came_from |= dict.fromkeys(new, node)
                reached += new
        if upper not in came_from:
            return None
        path = [upper]
        while path[-1] != lower:
            path.append(came_from[path[-1]])
        return path
