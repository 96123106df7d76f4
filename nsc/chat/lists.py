"""A chat model's votes on a list, entered in its table of arcs."""

from dataclasses import replace
from typing import Any

import numpy as np

from nsc.chat.questions import NONE, SHORTLIST, Question
from nsc.chat.votes import Votes
from nsc.clouds.cloud_set import CloudSet
from nsc.errors import NSCError
from nsc.graph.choice import choose
from nsc.graph.constraints import pin
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable, both_directions
from nsc.scoring.ranker.scorer import NetworkReranker
from nsc.scoring.reranker import LinearReranker
from nsc.scoring.score import score, score_rows

# For `heuristic=chat`: the log-odds of an arc that all askings name, and of one that none does.
_UNANIMOUS, _UNNAMED = 4.0, -12.0


class Draft:
    """The ranker's own table of a list, and the question that it leaves for a chat model.

    Args:
        asked: the arguments of `score`.
    """

    def __init__(self, clouds: CloudSet, options: Options, **asked: Any) -> None:
        self._clouds, self._alone = clouds, options.heuristic_name == "chat"
        self._options, self._parents = options.without_chat, asked.get("parents")
        self._table = table = score(clouds, self._options, **asked)
        if not isinstance(table.reranker, NetworkReranker):
            raise NSCError("These heuristic.weights are too old to take votes; fit them again.")
        pins = pin(options.constraints, clouds.terms)
        choice, chances = choose(table, pins), dict[int, dict[int, float]]()
        assert choice.chances is not None
        settled = [child for _, child in pins.required]
        rows = np.flatnonzero(choice.open & ~np.isin(table.children, settled))
        for row in rows[np.argsort(-choice.chances[rows], kind="stable")]:
            if len(likeliest := chances.setdefault(int(table.children[row]), {})) < SHORTLIST:
                likeliest[int(table.parents[row])] = float(choice.chances[row])
        self.question = Question(
            clouds.described, chances, pins.required, pins.root, options.relation, options.seed
        )

    def with_votes(self, votes: Votes) -> ArcTable:
        """The table that the solver gets. Votes that earn no trust leave the ranker's unchanged."""
        if not votes.trust and not self._alone:
            return self._table
        shares = {(p, term): s for term in votes.parents for p, s in votes.shares(term).items()}
        arcs = {arc: share for arc, share in shares.items() if arc[0] != NONE}
        table = self._including([*arcs, *votes.synonyms])
        none = np.array([shares.get((NONE, term), 0.0) for term in range(table.size)])
        readings = {
            "votes": _column(table, arcs),
            "no_parent": none[table.children],
            "synonym_votes": _column(table, votes.synonyms),
        }
        if table.candidate is not None:
            free = self._parents is None or np.isin(table.parents, self._parents)
            table = replace(table, candidate=table.candidate | (readings["votes"] > 0) & free)
        if self._alone:
            return _votes_alone(table, votes, readings)
        assert isinstance(table.reranker, NetworkReranker)
        reranker = replace(table.reranker, trust=votes.trust)
        return replace(table, readings=table.readings | readings, reranker=reranker)

    def _including(self, pairs: list[tuple[int, int]]) -> ArcTable:
        """The model may name a parent from another term's shortlist."""
        table = self._table
        ends = both_directions(np.array(pairs, int).reshape(-1, 2).T, table.size)
        if not (lacking := ends[:, table.find(*ends) < 0]).size:
            return table
        more = score_rows(self._clouds, lacking[0], lacking[1], self._options)
        return table.joined(replace(more, candidate=np.zeros(len(more.order), bool)))


def _column(table: ArcTable, values: dict[tuple[int, int], Any]) -> np.ndarray:
    column = np.zeros(len(table.order))
    column[table.find(*np.array([*values], int).reshape(-1, 2).T)] = [*values.values()]
    return column


def _votes_alone(table: ArcTable, votes: Votes, readings: dict[str, np.ndarray]) -> ArcTable:
    """Each term's commonest answer, with nothing of the ranker's."""
    firsts = [(next(iter(votes.shares(term))), term) for term in votes.parents]
    won = _column(table, {arc: 1 for arc in firsts if arc[0] != NONE}) > 0
    return ArcTable(
        *(table.size, table.parents, table.children, "chat", readings["votes"]),
        log_odds=np.where(won, 0, _UNNAMED) + _UNANIMOUS * readings["votes"],
        readings=readings,
        reranker=LinearReranker(crowding=False),
        candidate=table.candidate,
    )
