"""Inventing the parents that a list lacks, from what its terms' up slots share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.kernel import lift_frames
from nsc.clouds.sources import frames as frame_source
from nsc.clouds.vocabulary import vocabulary_of
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.graph.solve import Solution, asked_by, solve
from nsc.options.run import Options
from nsc.scoring.score import prepared, score, score_rows
from nsc.text.labels import singular
from nsc.text.word_lists import word_list

# All chosen by hand, on lists of leaves from experiments/data/common_train.tsv.
_LEVELS = 2
_CROWDED = 8
"""A parent of this many children is offered a level between."""

_SURE = 0.9
_WORDS_A_TERM, _LEAST_SHARE = 12, 0.01
_PRICE = 0.5
"""What a new node must add to its members' log-odds, in all."""

_LEAST_MEMBERS = 2
_OTHER_NAMES = 4

Proposals = dict[str, tuple[str, ...]]
"""Each invented node, with other names that would suit its members."""


def propose(clouds: CloudSet, options: Options) -> tuple[CloudSet, Proposals]:
    """The clouds with those of the invented terms after them."""
    proposals: Proposals = {}
    whole, solution = clouds, _solved(clouds, options)
    for _ in range(_LEVELS):
        found = _names_for(_needy(solution, whole), whole, solution, options)
        if not found:
            break
        proposals |= found
        # The solver has the last word, and a name that it gives too few children goes.
        while True:
            whole = _with(clouds, proposals, options)
            solution = _solved(whole, options)
            families = Counter(whole.terms[parent] for parent, _ in solution.ends)
            weakest = min(proposals, key=families.__getitem__, default=None)
            if weakest is None or families[weakest] >= _LEAST_MEMBERS:
                break
            del proposals[weakest]
    return prepared(whole, options), proposals


def check_proposing(options: Options) -> None:
    if options.propose and (
        options.senses
        or not options.has_frames
        or options.heuristic_name not in ("containment", "learned")
    ):
        raise NSCError(
            "propose=true names groups from frames; use it with heuristic=containment or learned, "
            "and without senses=auto."
        )


def _solved(clouds: CloudSet, options: Options) -> Solution:
    table = score(clouds, options, **asked_by(options.constraints, clouds.terms))
    return solve(table, clouds.terms, options)


def _needy(solution: Solution, clouds: CloudSet) -> np.ndarray:
    """The terms whose parent is still open, and is absent, unsure or crowded."""
    table, choice = solution.table, solution.choice
    parents, children = table.parents[solution.arcs], table.children[solution.arcs]
    assert choice.chances is not None
    roomy = np.bincount(parents, minlength=len(clouds))[parents] < _CROWDED
    placed = children[roomy & (choice.chances[solution.arcs] >= _SURE)]
    return np.setdiff1d(table.children[choice.open], [*placed, *table.children[choice.given]])


def _names_for(
    needy: np.ndarray, clouds: CloudSet, solution: Solution, options: Options
) -> Proposals:
    """Greedily, the names that most raise the odds of the needy terms' best parents."""
    names = _candidates(needy, clouds, options)
    if not names:
        return {}
    wider = _with(clouds, names, options)
    parents, children = np.meshgrid(np.arange(len(clouds), len(wider)), needy, indexing="ij")
    odds = score_rows(wider, parents.ravel(), children.ravel(), options).log_odds
    table = solution.table
    assert odds is not None and table.log_odds is not None
    odds, standing = odds.reshape(len(names), -1), np.zeros(len(clouds))
    drawn = solution.arcs
    # An arc that a flat list drew for want of better has no standing to defend.
    held = table.log_odds + solution.choice.parts.get("flat", 0)
    np.maximum.at(standing, table.children[drawn], held[drawn])
    standing, chosen = standing[needy], []
    while True:
        gains = (odds - standing).clip(min=0)
        worth = gains.sum(axis=1) - gains.max(axis=1)
        if worth.max() < _PRICE:
            break
        chosen.append(int(worth.argmax()))
        standing = np.maximum(standing, odds[chosen[-1]])
    found = {}
    # A later name may have taken all of an earlier one's members.
    for row in (row for row in chosen if (odds[row] >= standing).any()):
        fits = odds[:, odds[row] >= standing].mean(axis=1)
        others = (
            names[other] for other in np.argsort(-fits) if other not in chosen and fits[other] > 0
        )
        found[names[row]] = tuple(others)[:_OTHER_NAMES]
    return found


def _candidates(needy: np.ndarray, clouds: CloudSet, options: Options) -> list[str]:
    """The nouns that the head offers for several of the terms, and that the list lacks."""
    assert clouds.frames
    if not clouds.frames.head:
        raise NSCError(
            "propose=true takes its names from the output head; use a model that has one."
        )
    vocabulary, language = vocabulary_of(options), clouds.frames.frames[0].language
    best, chances = vocabulary.likeliest(clouds.frames.take(needy), "up", _WORDS_A_TERM)
    offers = Counter(
        name
        for words, shares in zip(best, chances, strict=True)
        for name in {
            singular(vocabulary.words[word], language) for word in words[shares >= _LEAST_SHARE]
        }
    )
    listed = (name for concept in clouds.described for name in (concept.label, *concept.synonyms))
    taken = (
        {singular(name, language).casefold() for name in listed}
        | word_list("function_words")
        | word_list("general_words")
    )
    return sorted(
        name for name, count in offers.items() if count >= _LEAST_MEMBERS and name not in taken
    )


def _with(clouds: CloudSet, names: Iterable[str], options: Options) -> CloudSet:
    """An invented term is read in frames alone, as the corpus was not searched for it."""
    new = {name: Concept(name) for name in names}
    counts = clouds.occurrences
    wider = replace(
        clouds,
        terms=(*clouds.terms, *new),
        sampled=(*clouds.sampled, *[None] * len(new)),
        occurrences=None if counts is None else np.pad(counts, (0, len(new))),
        concepts={**clouds.concepts, **new},
        extras={},
    )
    framed = frame_source.add({clouds.layer: wider}, options)[clouds.layer]
    return lift_frames(replace(framed, notes=clouds.notes), options.kernel, options.seed)
