"""A chat model's votes on where new terms go in a taxonomy."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nsc.chat.poll import Poll
from nsc.chat.questions import NONE, SHORTLIST, Question
from nsc.chat.votes import Votes
from nsc.concept import Concept
from nsc.options.run import Options
from nsc.taxonomy.taxonomy import Taxonomy

# A wrong answer falls on each candidate by this power of the ranker's probability.
_SHARED_MISTAKES = 0.75
_LEAST = 1e-4


class Voted(NamedTuple):
    """[q, k] each, in the columns that were given. A parent from outside takes one of the last."""

    parents: np.ndarray
    probabilities: np.ndarray
    votes: np.ndarray
    notes: list[str]
    provenance: dict[str, str]


def with_votes(
    taxonomy: Taxonomy,
    concepts: Sequence[Concept],
    parents: np.ndarray,
    probabilities: np.ndarray,
    options: Options,
) -> Voted:
    """The probabilities of the new terms' parents once the chat model has been heard.

    Args:
        parents: [q, k] positions in `taxonomy.graph`, the likeliest first.
        probabilities: [q, k]. What a row lacks of 1 is the probability that none of them is right.
    """
    places, old = {id_: place for place, id_ in enumerate(taxonomy.graph)}, len(taxonomy.graph)
    shortlists = zip(parents[:, :SHORTLIST].tolist(), probabilities.tolist(), strict=True)
    question = Question(
        [*(taxonomy.concepts[id_] for id_ in places), *concepts],
        {old + row: dict(zip(*pair, strict=False)) for row, pair in enumerate(shortlists)},
        [(places[parent], places[id_]) for id_ in places for parent in taxonomy.graph.pred[id_]],
        seed=options.seed,
    )
    poll, alone = Poll(options), options.heuristic_name == "chat"
    (votes,) = poll.ask([question])
    # For the votes alone the columns are reversed, so that a term with no answer gains nothing.
    parents = parents[:, ::-1].copy() if alone else parents.copy()
    probabilities = probabilities * float(not alone)
    shares = np.zeros((len(parents), parents.shape[1] + 1))
    for term in votes.parents if votes.trust or alone else ():
        row, answers = term - old, _old_parents(term, votes, old)
        for rank, (parent, count) in enumerate(Counter(answers).most_common()):
            if parent != NONE and parent not in parents[row]:
                parents[row, np.flatnonzero(shares[row, :-1] == 0)[-1]] = parent
            column = -1 if parent == NONE else parents[row].tolist().index(parent)
            shares[row, column] = count / len(answers)
            if alone and parent != NONE:
                probabilities[row, column] = shares[row, column] - _LEAST * (1 + rank)
        if answers and not alone:
            probabilities[row] = _updated(probabilities[row], shares[row], votes.trust)
    provenance = poll.provenance | ({"heuristic": "chat"} if alone else {})
    return Voted(parents, probabilities, shares[:, :-1], poll.notes(), provenance)


def _old_parents(term: int, votes: Votes, old: int) -> list[int]:
    """A term's answers. A new term can be no parent here, so one below it goes where that goes."""
    found = []
    for parent in votes.parents[term]:
        passed = set()
        while parent in votes.parents and parent not in passed:
            passed.add(parent)
            parent = next(iter(votes.shares(parent)))
        found += [parent] * (parent < old)
    return found


def _updated(prior: np.ndarray, shares: np.ndarray, trust: float) -> np.ndarray:
    """Bayes' rule. A model repeats its mistakes, so all its askings count as one answer.

    `shares` has one more entry than `prior`, for none of the candidates.
    """
    prior = np.append(prior, 1 - prior.sum()).clip(min=_LEAST)
    lures = prior**_SHARED_MISTAKES
    # [answer, truth]
    likelihood = (1 - trust) * lures[:, None] / (lures.sum() - lures)
    np.fill_diagonal(likelihood, trust)
    joint = likelihood * prior
    return (shares @ (joint / joint.sum(axis=1, keepdims=True)))[:-1]
