"""A review as its page receives it."""

from functools import cached_property
from typing import Any

import numpy as np

from nsc.graph.decisions.log import Decision
from nsc.pages.report import summary
from nsc.pages.report.explanation import decided_by, describe_pairs, describe_term, ranked_rows
from nsc.pages.review.outcome import changes
from nsc.pages.review.queue import ranked_terms, sizes_below, sureness
from nsc.pages.review.session import Review
from nsc.pages.review.synonyms import likely_synonyms

CANDIDATES = 30

_VERBS = {"new": "add", "omit": "leave out"}


class Views:
    def __init__(self, review: Review) -> None:
        self._review, self._by = review, decided_by(review.result)

    @cached_property
    def _synonyms(self) -> dict[tuple[int, int], str]:
        return likely_synonyms(self._review.result)

    def state(self) -> dict[str, Any]:
        """The whole graph and its queue. `moved` lists (term, its parents before the last step)."""
        review, now = self._review, self._review.now
        sure, below = sureness(review), sizes_below(now.parents)
        terms = range(len(now.keys))
        gone = {term for term in terms if now.is_gone(term)}
        kept = now.decided.parents.keys() - now.decided.settled
        before = zip(terms, review.before.parents, now.parents, strict=False)
        return {
            "revision": review.revision,
            "subtitle": f"{review.folder.name} · {summary.subtitle(review.result)}",
            "by": self._by,
            "calibrated": now.choice.probabilities is not None,
            "labels": [now.label(term) for term in terms],
            "other_names": self._other_names(),
            "parents": now.parents,
            "sure": sure,
            "below": below,
            "queue": ranked_terms(review, sure, below),
            "settled": sorted(now.settled),
            "fixed": sorted(review.fixed),
            "gone": sorted(gone),
            "kept": [term for term in terms if now.keys[term] in kept],
            "unplaced": sorted(now.unplaced),
            "dissolvable": [
                t for t in terms if t >= len(review.draft) or now.keys[t] in review.lookup.invented
            ],
            "invented": sorted(review.index[key] for key in review.invented),
            "moved": [(t, old) for t, old, new in before if old != new and t not in gone],
            "synonyms": [
                (*pair, reason)
                for pair, reason in self._synonyms.items()
                if gone.isdisjoint(pair) and not review.fixed.issuperset(pair)
            ],
            "undo": _name(review.last_step()),
            "redo": _name(review.undone[-1] if review.undone else []),
            "misfits": now.decided.misfits,
        }

    def term(self, term: int) -> dict[str, Any]:
        """A term's candidate parents, and what is known of it and of those that are drawn."""
        review, now = self._review, self._review.now
        result, table = review.result, review.result.pairs
        # Once a term is settled it has no rivals, so its former ones are shown.
        choice = review.unconstrained if term in now.settled else now.choice
        rows = np.flatnonzero(table.children == term)
        rows = rows[[not now.is_gone(parent) for parent in table.parents[rows].tolist()]]
        ranked = ranked_rows(table, choice, self._by, rows)
        drawn = np.isin(table.parents[ranked], now.parents[term])
        ranked = ranked[drawn | (np.arange(len(ranked)) < CANDIDATES)]
        facts = {}
        for node in (term, *now.parents[term]):
            key = now.keys[node]
            facts[node] = describe_term(result, key, review.index) if key in review.index else {}
            synonyms = now.decided.concepts[key].synonyms
            facts[node] |= {"label": now.label(node), "synonyms": synonyms or None}
        return {"pairs": describe_pairs(table, choice, ranked, self._by), "facts": facts}

    def _other_names(self) -> dict[int, list[str]]:
        """The synonyms and former names that a search finds a term by."""
        now = self._review.now
        found: dict[int, list[str]] = {}
        for term, key in enumerate(now.keys):
            if concept := now.decided.concepts.get(key):
                names = {*concept.synonyms, *now.decided.names.get(key, ())} - {now.label(term)}
                found |= {term: sorted(names)} if names else {}
        return found

    def changes(self) -> list[dict[str, Any]]:
        return [change._asdict() | {"node": term} for term, change in changes(self._review)]


def _name(step: list[Decision]) -> str | None:
    if not step:
        return None
    last, accepted = step[-1], {row.term for row in step if row.action == "accept"}
    if last.action == "accept" and len(accepted) > 1:
        return f"accept {len(accepted):,} terms"
    return f"{_VERBS.get(last.action, last.action)} {last.term}"
