"""Inventing the parents that a list lacks, with names from the output head or a chat model."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nsc.chat.lists import Draft
from nsc.chat.poll import Poll
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.kernel import lift_frames
from nsc.clouds.sources import frames as frame_source
from nsc.clouds.vocabulary import vocabulary_of
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.graph.decisions.log import decisions_of
from nsc.graph.solve import Solution, asked_by, solve
from nsc.options.run import Options
from nsc.scoring.score import prepared, score, score_rows
from nsc.text.labels import singular
from nsc.text.terms import MAX_TERM_LENGTH, term_key
from nsc.text.word_lists import word_list

# All chosen by hand, on lists of leaves from experiments/data/common_train.tsv.
_LEVELS = 2
_CROWDED = 8
"""From this many children on, a parent may get an intermediate level."""

_SURE = 0.9
_WORDS_A_TERM, _LEAST_SHARE = 12, 0.01
_LEAST_GAIN = 0.5
"""The least that a new concept must add to the sum of its members' log-odds."""

_LEAST_MEMBERS = 2
_OTHER_NAMES = 4

Proposals = dict[str, tuple[str, ...]]
"""Each invented node, with other names that would suit its members."""


def propose(
    clouds: CloudSet, options: Options, poll: Poll | None = None
) -> tuple[CloudSet, Proposals]:
    """The clouds with those of the invented terms after them."""
    if poll and (named := _named_by_chat(clouds, options, poll)) is not None:
        return prepared(_with(clouds, named, options) if named else clouds, options), named
    proposals: Proposals = {}
    whole, solution = clouds, _solved(clouds, options)
    for _ in range(_LEVELS):
        found = _names_for(_unplaced(solution, whole), whole, solution, options)
        if not found:
            break
        proposals |= found
        # Solve with the new names, and drop those that get too few children, one at a time.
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


def _named_by_chat(clouds: CloudSet, options: Options, poll: Poll) -> Proposals | None:
    """None if the model's answers are of no use."""
    draft = Draft(clouds, options, **asked_by(options.constraints, clouds.terms))
    (votes,) = poll.ask([replace(draft.question, naming=True)])
    taken, names = _taken(clouds, options), Proposals()
    for name, members in votes.invented.items():
        key = singular(term_key(name), options.language or "en").casefold()
        usable = key and name.isprintable() and len(name) <= MAX_TERM_LENGTH
        if usable and len(members) >= _LEAST_MEMBERS and key not in taken:
            names[name.strip()] = ()
            taken.add(key)
    return names if votes.trust else None


def _taken(clouds: CloudSet, options: Options) -> set[str]:
    """The names in the list, and those that a reviewer changed, merged or dissolved."""
    assert clouds.frames
    listed = [name for concept in clouds.described for name in (concept.label, *concept.synonyms)]
    listed += [name for row in decisions_of(options.constraints) for name in (row.term, row.other)]
    return {singular(name, clouds.frames.frames[0].language).casefold() for name in listed}


def _solved(clouds: CloudSet, options: Options) -> Solution:
    table = score(clouds, options, **asked_by(options.constraints, clouds.terms))
    return solve(table, clouds.terms, options)


def _unplaced(solution: Solution, clouds: CloudSet) -> np.ndarray:
    """The unconstrained terms with no parent, an unsure one, or one with many children."""
    table, choice = solution.table, solution.choice
    parents, children = table.parents[solution.arcs], table.children[solution.arcs]
    assert choice.chances is not None
    roomy = np.bincount(parents, minlength=len(clouds))[parents] < _CROWDED
    placed = children[roomy & (choice.chances[solution.arcs] >= _SURE)]
    return np.setdiff1d(table.children[choice.open], [*placed, *table.children[choice.given]])


def _names_for(
    unplaced: np.ndarray, clouds: CloudSet, solution: Solution, options: Options
) -> Proposals:
    """Greedily, the names that most raise the odds of the unplaced terms' best parents."""
    names = _candidates(unplaced, clouds, options)
    if not names:
        return {}
    wider = _with(clouds, names, options)
    parents, children = np.meshgrid(np.arange(len(clouds), len(wider)), unplaced, indexing="ij")
    odds = score_rows(wider, parents.ravel(), children.ravel(), options).log_odds
    table = solution.table
    assert odds is not None and table.log_odds is not None
    odds, to_beat = odds.reshape(len(names), -1), np.zeros(len(clouds))
    drawn = solution.arcs
    # The penalty of a flat list lowers the log-odds that a new parent has to beat.
    held = table.log_odds + solution.choice.parts.get("flat", 0)
    np.maximum.at(to_beat, table.children[drawn], held[drawn])
    to_beat, chosen = to_beat[unplaced], []
    while True:
        gains = (odds - to_beat).clip(min=0)
        worth = gains.sum(axis=1) - gains.max(axis=1)
        if worth.max() < _LEAST_GAIN:
            break
        chosen.append(int(worth.argmax()))
        to_beat = np.maximum(to_beat, odds[chosen[-1]])
    found = {}
    # A later name may have taken all of an earlier one's members.
    for row in (row for row in chosen if (odds[row] >= to_beat).any()):
        fits = odds[:, odds[row] >= to_beat].mean(axis=1)
        others = (
            names[other] for other in np.argsort(-fits) if other not in chosen and fits[other] > 0
        )
        found[names[row]] = tuple(others)[:_OTHER_NAMES]
    return found


def _candidates(unplaced: np.ndarray, clouds: CloudSet, options: Options) -> list[str]:
    """The nouns that the head offers for several of the terms, and that the list lacks."""
    assert clouds.frames
    if not clouds.frames.head:
        raise NSCError(
            "propose=true takes its names from the output head; use a model that has one."
        )
    vocabulary, language = vocabulary_of(options), clouds.frames.frames[0].language
    best, chances = vocabulary.likeliest(clouds.frames.take(unplaced), "up", _WORDS_A_TERM)
    offers = Counter(
        name
        for words, shares in zip(best, chances, strict=True)
        for name in {
            singular(vocabulary.words[word], language) for word in words[shares >= _LEAST_SHARE]
        }
    )
    taken = _taken(clouds, options) | word_list("function_words") | word_list("general_words")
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
