"""What each thing that a reviewer does comes to, as rows of decisions.tsv."""

from nsc.errors import NSCError
from nsc.graph.decisions.log import Decision
from nsc.graph.decisions.subjects import subjects_of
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
    """Builds one step for `Review.take`, by any one of its methods. Terms are numbers."""

    def __init__(self, review: Review) -> None:
        self._review, self._now = review, review.now
        self._adding: set[str] = set()

    def accept(self, *terms: int) -> list[Decision]:
        """The terms stay where they are drawn."""
        return [row for term in terms for row in self._place(term, self._now.parents[term])]

    def accept_above(self, probability: float) -> list[Decision]:
        if self._now.choice.probabilities is None:
            raise NSCError("This heuristic gives no probabilities, so accept terms one by one.")
        # The page shows whole percents, and an arc counts as it is shown.
        shown = [round(100 * min(sure)) if sure else -1 for sure in sureness(self._review)]
        terms = [t for t in open_terms(self._review) if shown[t] >= round(100 * probability, 6)]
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
        """A concept that was dissolved or left out comes back under its name."""
        name = self._new_name(name)
        subjects = {one for pair in subjects_of(self._review.decisions) for one in pair if one}
        holders = [one for one in subjects if term_key(name) in map(term_key, one.names)]
        returns = any(not one.into and term_key(one.names[-1]) == term_key(name) for one in holders)
        row = Decision("new" if holders and not returns else "add", name)
        if parent is None:
            return [row]
        label, id_ = self._names(parent)
        return [*self._added(parent), row, Decision("move", name, label, "", id_)]

    def rename(self, term: int, name: str) -> list[Decision]:
        """An invented concept stands for its children, so they stay with it under any name."""
        label, id_ = self._names(term)
        is_invented = self._now.keys[term] in self._review.invented
        kept = self._keep(*self._children(term)) if is_invented else []
        return [
            *self._added(term),
            *kept,
            Decision("rename", label, self._new_name(name, term), id_),
        ]

    def dissolve(self, term: int) -> list[Decision]:
        key = self._now.keys[term]
        if key in self._review.index and key not in self._review.lookup.invented:
            raise NSCError("Only an invented or added concept can be dissolved.")
        return self._remove("dissolve", term)

    def omit(self, term: int) -> list[Decision]:
        """The term is left out, here and in later runs."""
        return self._remove("omit", term)

    def merge(self, term: int, into: int) -> list[Decision]:
        """`into` gains the term's names and children, and its place if it stood below it."""
        if term == into:
            raise NSCError("A concept cannot be merged into itself.")
        parents, rows = self._now.parents, []
        if self._path(term, into, settled_only=False):
            rows = self._place(into, parents[term]) if parents[term] else []
            rows = rows or [row for p in parents[into] for row in self.reject(into, p)]
        elif between := self._path(into, term, settled_only=False):
            # The log must show that `into` stands above, or it would take the term's place.
            rows = self._keep(*between[1:])
        children = (child for child in self._children(term) if child != into)
        return [*rows, *self._keep(*children), *self._rows("merge", term, into)]

    def _remove(self, action: str, term: int) -> list[Decision]:
        """The arcs around the term are written down, so that its children rise in any later run."""
        children = self._children(term)
        return [*(self._keep(term, *children) if children else []), *self._rows(action, term)]

    def _children(self, term: int) -> list[int]:
        return [child for child, parents in enumerate(self._now.parents) if term in parents]

    def _keep(self, *terms: int) -> list[Decision]:
        """The terms stay where they are drawn, without being decided."""
        now, rows = self._now, []
        for term in terms:
            if now.keys[term] not in now.decided.parents and term not in self._review.fixed:
                rows += [row for p in now.parents[term] for row in self._rows("keep", term, p)]
        return rows

    def _place(self, term: int, parents: list[int]) -> list[Decision]:
        if not parents:
            return self.top(term)
        stays = set(self._now.parents[term]) <= set(parents)
        actions = ["accept" if stays else "move", *["accept"] * (len(parents) - 1)]
        pairs = zip(actions, parents, strict=True)
        return [row for action, parent in pairs for row in self._rows(action, term, parent)]

    def _rows(self, action: str, term: int, other: int | None = None) -> list[Decision]:
        label, id_ = self._names(term)
        other_label, other_id = ("", "") if other is None else self._names(other)
        added = [*self._added(term), *([] if other is None else self._added(other))]
        return [*added, Decision(action, label, other_label, id_, other_id)]

    def _added(self, term: int) -> list[Decision]:
        """A later run may not invent the same concept, so the first step that names one adds it."""
        key = self._now.keys[term]
        if key not in self._review.invented or key in self._now.decided.added | self._adding:
            return []
        self._adding.add(key)
        return [Decision("add", self._now.label(term))]

    def _names(self, term: int) -> tuple[str, str]:
        """Its present name, and its id if that is the user's own."""
        return self._now.label(term), self._review.lookup.ids.get(self._now.keys[term], "")

    def _new_name(self, name: str, own: int | None = None) -> str:
        if not (name := tidy(name)):
            raise NSCError("Give a name.")
        check_term(name)
        now, decided, wanted = self._now, self._now.decided, term_key(name)
        others = [t for t in range(len(now.keys)) if t != own and not now.is_gone(t)]
        concepts = (decided.concepts[now.keys[term]] for term in others)
        taken = [name for concept in concepts for name in (concept.label, *concept.synonyms)]
        taken += map(now.label, others)
        if wanted in map(term_key, taken):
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
