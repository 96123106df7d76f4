"""From clouds and gold trees to a fitted scorer.

The trees are shared out among folds, and each round has one network a fold, which never sees that
fold. The next round learns from those networks' answers on it, so from errors like those of use.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from nsc.clouds.cloud_set import CloudSet, middle_layer
from nsc.fitting.courses import Course
from nsc.fitting.descent import Example, Hider, Recipe, descend
from nsc.fitting.lessons import Lesson, lessons_of, varied
from nsc.fitting.rehearsals import calibration, rehearsals_of
from nsc.progress import progress
from nsc.scoring.learned.evidence import GROUPS, Evidence, Grouped, Known, known_of
from nsc.scoring.learned.features import Features
from nsc.scoring.learned.fitted import Fitted, witness
from nsc.scoring.learned.network import Inputs, Weights, ensemble, forward
from nsc.scoring.learned.views import fit_basis

FOLDS = 4
BASIS_SIZE = 256
FRAME_ROUND = Recipe(width=128, epochs=8, dropout=0.45, decay=1.2, rate=3e-3)
EVIDENCE_ROUND = Recipe(width=64, epochs=8, dropout=0.5, decay=0.8, lists_a_step=16)
LIST_ROUND = Recipe(width=64, epochs=3, dropout=0.2, decay=0.4, lists_a_step=12)
# A second list round learns the habits of the training taxonomies, and does worse on others.
LIST_NETWORKS_A_FOLD = 2

# Of a child's unrelated pairs, a step takes the nearest few, and about this many of the rest.
_NEAREST, _SAMPLED = 4, 8
_PARTLY_DEFINED = 0.1

T = TypeVar("T")


def fit(
    clouds: CloudSet, courses: Sequence[Course], seed: int, unread: Sequence[Known] = ()
) -> tuple[Fitted, list[Fitted]]:
    """The ensemble, and for each fold the networks that left it out.

    Args:
        unread: further terms, numbered after those of the clouds, that the model has not read.
            Their trees teach every round but the first.
    """
    frames, model = clouds.frames, clouds.model
    assert frames and model
    rng = np.random.default_rng(seed)
    basis = fit_basis(frames, (middle_layer(model.depth), model.depth), BASIS_SIZE)
    features = Features(frames, basis)
    known = [*known_of(clouds, features.head), *unread]
    folds = _folds(courses, rng)
    with progress("Fitting", (2 + LIST_NETWORKS_A_FOLD) * FOLDS) as advance:
        first, framed = _frame_round(features, folds, seed, advance)
        grouped = [[_grouped(known, one, framed.get(one), rng) for one in fold] for fold in folds]
        examples = [list(map(_evidence_example, *f)) for f in zip(folds, grouped, strict=True)]
        second = _learn(examples, EVIDENCE_ROUND, seed, advance, _hider(grouped[0][0]))
        rehearsals = [rehearsals_of(*f, rng) for f in zip(folds, grouped, second, strict=True)]
        del framed, grouped
        examples = [[one.example() for one in fold] for fold in rehearsals]
        third = [
            network
            for number in range(LIST_NETWORKS_A_FOLD)
            for network in _learn(examples, LIST_ROUND, seed + number * FOLDS, advance)
        ]
    revised = [
        [
            one.after(ensemble(third[held::FOLDS], example.inputs))
            for one, example in zip(rehearsals[held], examples[held], strict=True)
        ]
        for held in range(FOLDS)
    ]
    known_for = model.name, model.revision, witness(frames), basis
    rounds, extras = [first, second, third], tuple(clouds.extras)
    members = [
        Fitted(
            *known_for,
            [networks[held::FOLDS] for networks in rounds],
            calibration(_without(revised, held)),
            extras,
        )
        for held in range(FOLDS)
    ]
    return Fitted(*known_for, rounds, calibration(_without(revised, None)), extras), members


def _learn(
    examples: list[list[Example]],
    recipe: Recipe,
    seed: int,
    advance: Callable[[float], None],
    hider: Hider | None = None,
) -> list[Weights]:
    networks = []
    for held in range(FOLDS):
        networks.append(descend(_without(examples, held), recipe, seed + held, hider))
        advance(1)
    return networks


def _without(folds: list[list[T]], held: int | None) -> list[T]:
    return [one for place, fold in enumerate(folds) if place != held for one in fold]


def _folds(courses: Sequence[Course], rng: np.random.Generator) -> list[list[Lesson]]:
    folds: list[list[Lesson]] = [[] for _ in range(FOLDS)]
    for course in courses:
        lessons = [lesson for arcs in course.trees for lesson in lessons_of(arcs, rng)]
        if course.fold is not None:
            folds[course.fold] += varied(lessons * course.repeats, rng, course.mixed)
            continue
        # A single small tree has too few lessons to share out, so samples of its terms make more.
        while len(lessons) < 2 * FOLDS:
            lessons += [lesson.some(max(3, len(lesson) * 2 // 3), rng) for lesson in lessons]
        order = rng.permutation(len(lessons))
        for place, fold in enumerate(folds):
            fold += varied(
                [lessons[at] for at in order[place::FOLDS]] * course.repeats, rng, course.mixed
            )
    return folds


def _frame_round(
    features: Features, folds: list[list[Lesson]], seed: int, advance: Callable[[float], None]
) -> tuple[list[Weights], dict[Lesson, np.ndarray]]:
    """The first networks, and the logits and three cosines of each lesson that has frames."""
    read = [[one for one in fold if one.rows.max() < len(features.terms)] for fold in folds]
    examples: dict[Lesson, Example] = {}
    for lesson in dict.fromkeys(one for fold in read for one in fold):
        parents, children = lesson.pairs
        pairs = features.of_pairs(lesson.rows[parents], lesson.rows[children])
        inputs = Inputs(features.terms[lesson.rows], pairs, parents, children)
        examples[lesson] = _example(lesson, inputs, features.clues(inputs)[:, :2].sum(axis=1))
    by_fold = [[examples[one] for one in fold] for fold in read]
    networks = _learn(by_fold, FRAME_ROUND, seed, advance)
    return networks, {
        one: np.hstack([forward(network, inputs), features.clues(inputs)[:, :3]])
        for fold, network in zip(read, networks, strict=True)
        for one in fold
        for inputs in [examples[one].inputs]
    }


def _evidence_example(lesson: Lesson, grouped: Grouped) -> Example:
    return _example(lesson, grouped.inputs, grouped.clues[:, :5].sum(axis=1))


def _hider(grouped: Grouped) -> Hider:
    """Half the lists lose their definitions, and a few the groups before those too."""

    def hide(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        count = len(GROUPS) - np.searchsorted([0.5, 0.93, 0.96], rng.random())
        return grouped.term_groups < count, grouped.pair_groups < count

    return hide


def _grouped(
    known: Sequence[Known], lesson: Lesson, framed: np.ndarray | None, rng: np.random.Generator
) -> Grouped:
    own = [known[row] for row in lesson.rows]
    if rng.random() < _PARTLY_DEFINED:
        share = rng.random()
        own = [one if rng.random() < share else one.undefined() for one in own]
    return Evidence(own).inputs(*lesson.pairs, framed)


def _example(lesson: Lesson, inputs: Inputs, nearness: np.ndarray) -> Example:
    size, answers = len(lesson), lesson.answers
    square = np.full((size, size), -np.inf)
    square[lesson.pairs] = nearness
    near = nearness >= np.sort(square, axis=0)[-min(_NEAREST, size)][inputs.children]
    always = near | (lesson.above | lesson.above.T)[lesson.pairs]
    shares = np.where(always, 1, min(_SAMPLED / size, 1)).astype(np.float32)
    return Example(inputs, answers, shares, np.ones(size), np.zeros(size))
