"""Which undecided terms matter most: those in an unsure place, with much beneath them."""

from graphlib import TopologicalSorter

import numpy as np
from scipy.special import expit

from nsc.pages.review.session import Review

# Chosen by hand. A wrong parent gives every term below it wrong ancestors, but is one wrong arc.
_WEIGHT_OF_SIZE = 0.15


def open_terms(review: Review) -> list[int]:
    now = review.now
    taken = now.settled | review.fixed
    return [term for term in range(len(now.keys)) if term not in taken and not now.is_gone(term)]


def sureness(review: Review) -> list[list[float]]:
    """For each drawn arc, its probability, or the nearest thing to it that the heuristic has."""
    now, table = review.now, review.result.pairs
    choice, counts = now.choice, list(map(len, now.parents))
    parents = np.array([parent for drawn in now.parents for parent in drawn], dtype=np.int64)
    children = np.repeat(np.arange(len(counts)), counts)
    rows = np.where(np.maximum(parents, children) < table.size, table.find(parents, children), -1)
    values = choice.chances if choice.probabilities is None else choice.probabilities
    sure = expit(choice.gains[rows]) if values is None else values[rows]
    given = np.isin(children, list(now.settled | review.fixed))
    found = iter(np.where(given, 1.0, np.where(rows >= 0, sure, 0.0)).tolist())
    return [[next(found) for _ in drawn] for drawn in now.parents]


def sizes_below(parents: list[list[int]]) -> list[int]:
    """How many terms stand under each, counting one with several parents under its first."""
    below = [0] * len(parents)
    order = TopologicalSorter({term: drawn[:1] for term, drawn in enumerate(parents)})
    for term in reversed(list(order.static_order())):
        for parent in parents[term][:1]:
            below[parent] += below[term] + 1
    return below


def ranked_terms(review: Review, sure: list[list[float]], below: list[int]) -> list[int]:
    terms, parents = open_terms(review), review.now.parents
    # A taxonomy has few tops, so the more terms lack a parent, the likelier each one needs one.
    tops = sum(not drawn and not review.now.is_gone(term) for term, drawn in enumerate(parents))
    doubt = np.array([1 - min(sure[term], default=1 / tops) for term in terms])
    weight = 1 + _WEIGHT_OF_SIZE * np.log1p([below[term] for term in terms])
    return [terms[place] for place in np.argsort(-doubt * weight, kind="stable")]
