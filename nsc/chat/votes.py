"""From a chat model's replies to votes, and to the trust that they earn."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from nsc.chat.questions import NONE, Question
from nsc.models.chat import Reply

# Chosen by hand, on simulated voters.
_USUAL_AGREEMENT = 0.7
_RIGHT_IF_STEADY = 0.95
_SURE_MATCHED = (0.1, 0.4)
_ABOVE_SHUFFLED = (2, 4)  # standard deviations
_WORTH_IN_CONTROLS = 5
_LEAST_TRUST = 0.25

_UNKNOWN, _CYCLE, _LEFT_OUT = "named an unknown term", "closed a cycle", "were left out"


class Exchange(NamedTuple):
    """One request and its reply. `asked` is None for a request that is known only by its reply."""

    asking: int
    asked: Sequence[int] | None
    reply: Reply


@dataclass
class Votes:
    """What a chat model answered to a question.

    Attributes:
        parents: for each term in question, the parent or `NONE` of each answer that was kept.
        synonyms: how often two terms were said to mean the same.
        invented: the members of each new parent.
        dropped: the other answers, by cause.
        trust: the estimated share of the answers that are right; 0 if they are of no use.
    """

    parents: dict[int, list[int]] = field(default_factory=dict)
    synonyms: Counter[tuple[int, int]] = field(default_factory=Counter)
    invented: dict[str, set[int]] = field(default_factory=dict)
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    trust: float = 0.0

    def shares(self, term: int) -> dict[int, float]:
        """The commonest answer first, and of two as common the earlier."""
        answers = self.parents.get(term, [])
        return {parent: count / len(answers) for parent, count in Counter(answers).most_common()}


def tally(question: Question, exchanges: Iterable[Exchange]) -> Votes:
    votes, askings = Votes(), defaultdict[int, dict[int, int]](dict)
    for exchange in exchanges:
        askings[exchange.asking] = _read(question, exchange, votes) | askings[exchange.asking]
    for _, answers in sorted(askings.items()):
        arcs = [(p, term) for term, p in answers.items() if p != NONE and term in question.chances]
        cycles = nx.strongly_connected_components(nx.DiGraph([*question.known, *arcs]))
        cycle = {term: number for number, terms in enumerate(cycles) for term in terms}
        for term, parent in answers.items():
            if term in question.chances and parent != NONE and cycle[parent] == cycle[term]:
                votes.dropped[_CYCLE] += 1
            else:
                votes.kept += 1
                votes.parents.setdefault(term, []).append(parent)
    # Which twin got which parent is chance, so each has the answers of all.
    pooled: dict[int, list[int]] = {}
    for twins in question.twins:
        if both := [parent for twin in twins for parent in votes.parents.pop(twin, ())]:
            pooled |= {twin: [parent for parent in both if parent != twin] for twin in twins}
    votes.trust = _trust(question, votes) if votes.kept else 0.0
    answered = (votes.parents | pooled).items()
    votes.parents = {term: up for term, up in answered if up and term in question.chances}
    return votes


def _read(question: Question, exchange: Exchange, votes: Votes) -> dict[int, int]:
    """A reply's parent for each term. What else it holds, or lacks, is entered in `votes`."""
    waiting = set(question.chances if exchange.asked is None else exchange.asked)
    families, synonyms = ([], []) if exchange.reply.cut_off else _parsed(exchange.reply.text)
    answers, top = {}, NONE if question.root is None else question.root
    for name, children in families:
        parent = top if name is None else question.find(name)
        for term in map(question.find, children):
            if term is None:
                votes.dropped[_UNKNOWN] += 1
            if term is None or term not in waiting:
                continue
            waiting.remove(term)
            if parent is not None:
                answers[term] = parent
            elif question.naming and isinstance(name, str):
                votes.invented.setdefault(name, set()).add(term)
                votes.kept += 1
            else:
                votes.dropped[_UNKNOWN] += 1
    for names in synonyms:
        same = sorted({term for term in map(question.find, names) if term is not None})
        votes.synonyms.update((same[0], other) for other in same[1:])
    cause = "were cut off" if exchange.reply.cut_off else "were no answer"
    lacking = len(waiting) if exchange.asked is not None else int(not families)
    votes.dropped += Counter({_LEFT_OUT if families else cause: lacking})
    return answers


def _parsed(text: str) -> tuple[list[tuple[Any, list]], list[list]]:
    """The families and the synonyms. A model may think aloud, or put its JSON in a fence."""
    text = text.rpartition("</think>")[2]
    try:
        found = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
        listed = [one for one in found["families"] if isinstance(one, dict) and "parent" in one]
        synonyms = [names for names in found.get("synonyms") or () if isinstance(names, list)]
    except (LookupError, TypeError, ValueError, RecursionError):
        return [], []
    whole = (one for one in listed if isinstance(one.get("children"), list))
    return [(one["parent"], one["children"]) for one in whole], synonyms


def _trust(question: Question, votes: Votes) -> float:
    """Agreement across orders, corrected by the known arcs.

    A model can be steadily wrong, as by putting all terms under one. So it must also keep to the
    list, and have something in common with the ranker. Either of two signs will do, since the
    ranker can be sure and wrong.
    """
    shares = {term: votes.shares(term) for term in votes.parents}
    agreements = [
        (len(answers) * sum(share**2 for share in shares[term].values()) - 1) / (len(answers) - 1)
        for term, answers in votes.parents.items()
        if len(answers) > 1
    ]
    careless = sum(votes.dropped[cause] for cause in (_UNKNOWN, _CYCLE, _LEFT_OUT))
    trust = _RIGHT_IF_STEADY * np.mean([*agreements, _USUAL_AGREEMENT])
    trust *= votes.kept / (votes.kept + careless)
    trust *= max(
        np.interp(_matched(question, shares), _SURE_MATCHED, (0, 1)),
        np.interp(_above_shuffled(question, shares), _ABOVE_SHUFFLED, (0, 1)),
    )
    right = [
        sum(shares[term].get(parent, 0) for parent in question.graph.pred[term])
        for term in shares.keys() - question.chances.keys()
    ]
    trust = (sum(right) + _WORTH_IN_CONTROLS * trust) / (len(right) + _WORTH_IN_CONTROLS)
    return float(min(trust, _RIGHT_IF_STEADY)) if trust >= _LEAST_TRUST else 0.0


def _matched(question: Question, shares: Mapping[int, Mapping[int, float]]) -> float:
    """How often the answers match the ranker's sure arcs, as a share of how often the truth does.

    With no such arcs, the model has the benefit of the doubt.
    """
    matched, expected = _SURE_MATCHED[1], 1.0
    for term in shares.keys() & question.chances.keys():
        for parent, chance in question.chances[term].items():
            if chance > 0.5 and parent != question.root:
                matched += chance**4 * shares[term].get(parent, 0)
                expected += chance**5
    return matched / expected


def _above_shuffled(question: Question, shares: Mapping[int, Mapping[int, float]]) -> float:
    """How much higher the ranker ranks each named parent for its children than for other terms.

    It is a sum of reciprocal ranks, in standard deviations. The largest family is left out, as it
    takes no knowledge to put everything in one place.
    """
    terms = sorted(shares.keys() & question.chances.keys())
    children, marks = defaultdict[int, dict[int, float]](dict), defaultdict[int, dict](dict)
    for term in terms:
        for parent, share in shares[term].items():
            children[parent][term] = share
        for rank, parent in enumerate(question.chances[term], 1):
            marks[parent][term] = 1 / rank
    excess, variance = 0.0, 0.0
    for parent in sorted(children, key=lambda one: sum(children[one].values()))[:-1]:
        mean = sum(marks[parent].values()) / len(terms)
        spread = sum(mark**2 for mark in marks[parent].values()) / len(terms) - mean**2
        for term, share in children[parent].items():
            excess += share * (marks[parent].get(term, 0) - mean)
            variance += share * spread
    return excess / max(variance, 1e-6) ** 0.5
