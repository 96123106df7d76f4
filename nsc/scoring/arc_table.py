"""The candidate arcs of a list, with all that a heuristic says of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from nsc.scoring.candidates import NEVER, Candidates

LEAST_RELATEDNESS = 0.35
"""Below this factor two terms count as unrelated. Chosen by hand."""

COLUMNS = ("parents", "children", "order", "relatedness", "log_odds", "candidate", "vectors")
GROUPS = ("parts", "odds_parts", "readings")
# What an arc holds that was never scored.
_BLANK = {"order": -np.inf, "relatedness": 1, "log_odds": NEVER, "candidate": True}


class Reranker(Protocol):
    """What the rest of a list says about each arc. A result keeps it, to be solved again."""

    @property
    def kind(self) -> str:
        """Its name in a run's folder."""

    def revise(self, table: "ArcTable", candidates: Candidates) -> dict[str, np.ndarray]:
        """[m] each: the named parts that the list adds to the pairs' log-odds."""

    def follow(self, table: "ArcTable", candidates: Candidates, odds: np.ndarray) -> np.ndarray:
        """[m]: what a person's decisions add to these log-odds. A review asks after each one."""

    def probabilities(
        self, table: "ArcTable", odds: np.ndarray, chances: np.ndarray
    ) -> np.ndarray | None:
        """[m]: that each arc is right; None if that is not known."""

    def gains(
        self, table: "ArcTable", odds: np.ndarray | None, chances: np.ndarray | None
    ) -> np.ndarray:
        """[m]: above 0 for an arc worth drawing, and above 1 if worth a further parent."""

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """JSON values and arrays, from which it can be made again."""


@dataclass(frozen=True)
class ArcTable:
    """The m scored pairs of `size` terms. With (i, j), the table always holds (j, i).

    No row depends on the other rows: what the list says of an arc belongs to the choice.

    Attributes:
        order: the heuristic's value; -inf for an arc that a constraint added unscored.
        relatedness: the symmetric factor in [0, 1]; None when it is switched off.
        parts: named parts of the evidence behind `order`.
        log_odds: that the one is the other's parent, against its having none; None for a
            heuristic that gives only a direction.
        odds_parts: named parts, whose sum is `log_odds`.
        readings: the named measurements that the heuristic drew on.
        candidate: which rows may be drawn; None for all.
        vectors: what the ranker's pair stage made of each pair.
        reranker: None for the default, which only prices very large families.
    """

    size: int
    parents: np.ndarray  # [m]
    children: np.ndarray  # [m]
    heuristic: str
    order: np.ndarray  # [m]
    relatedness: np.ndarray | None = None  # [m]
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    log_odds: np.ndarray | None = None  # [m]
    odds_parts: dict[str, np.ndarray] = field(default_factory=dict)
    readings: dict[str, np.ndarray] = field(default_factory=dict)
    reranker: Reranker | None = None
    candidate: np.ndarray | None = None  # [m]
    vectors: np.ndarray | None = None  # [m, width]

    @cached_property
    def values(self) -> np.ndarray:
        return self.order if self.relatedness is None else self.order * self.relatedness

    @cached_property
    def reverse(self) -> np.ndarray:
        """[m]: the row of each pair's reverse."""
        return self.find(self.children, self.parents)

    def dense(self) -> np.ndarray:
        """[n, n], with 0 on the diagonal and -inf off the shortlist."""
        matrix = np.full((self.size, self.size), -np.inf)
        np.fill_diagonal(matrix, 0.0)
        matrix[self.parents, self.children] = self.values
        return matrix

    def find(self, parents: Any, children: Any) -> np.ndarray:
        """The row of each pair, or -1 off the shortlist."""
        keys, ranks = self._sorted_keys
        wanted = np.asarray(parents, dtype=np.int64) * self.size + np.asarray(children, np.int64)
        if not len(keys):
            return np.full(wanted.shape, -1)
        found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[found] == wanted, ranks[found], -1)

    def take(self, rows: np.ndarray) -> "ArcTable":
        return self._mapped(lambda _, __, column: column[rows])

    def joined(self, *others: "ArcTable") -> "ArcTable":
        """The rows of all the tables. A column that another lacks is left blank there."""

        def longer(group: str | None, name: str, column: np.ndarray) -> np.ndarray:
            pieces = [column]
            for other in others:
                found = getattr(other, group).get(name) if group else getattr(other, name)
                shape = len(other.order), *column.shape[1:]
                blank = np.full(shape, 0 if group else _BLANK.get(name, 0), column.dtype)
                pieces.append(blank if found is None else found)
            return np.concatenate(pieces)

        return self._mapped(longer)

    def including(self, parents: np.ndarray, children: np.ndarray) -> "ArcTable":
        """With an unscored row for each of these pairs, and their reverses, that it lacks."""
        ends = both_directions(np.array([parents, children]), self.size)
        parents, children = ends[:, self.find(*ends) < 0]
        unscored = ArcTable(self.size, parents, children, "", np.full(len(parents), -np.inf))
        return self.joined(unscored) if len(parents) else self

    def columns(self) -> Iterator[tuple[str | None, str, np.ndarray]]:
        """Every array, with its group if it is in one, and its name."""
        yield from ((None, n, getattr(self, n)) for n in COLUMNS if getattr(self, n) is not None)
        for group in GROUPS:
            yield from ((group, name, column) for name, column in getattr(self, group).items())

    @cached_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self.parents.astype(np.int64) * self.size + self.children
        ranks = np.argsort(keys, kind="stable")
        return keys[ranks], ranks

    def _mapped(self, change: Callable[[str | None, str, np.ndarray], np.ndarray]) -> "ArcTable":
        changes: dict[str, Any] = {group: {} for group in GROUPS}
        for group, name, column in self.columns():
            (changes[group] if group else changes)[name] = change(group, name, column)
        return replace(self, **changes)


def both_directions(pairs: np.ndarray, size: int) -> np.ndarray:
    """[2, m]: the distinct pairs among these and their reverses, in order."""
    ends = pairs.astype(np.int64)
    return np.array(np.divmod(np.unique(ends * size + ends[::-1]), size))
