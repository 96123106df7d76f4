"""From frame clouds and gold trees to a fitted scorer."""

from collections.abc import Sequence

import numpy as np

from nsc.clouds.cloud_set import CloudSet, middle_layer
from nsc.fitting.descent import Example, Recipe, descend
from nsc.fitting.lessons import Lesson, lessons_of, varied
from nsc.graph.chances import Contest
from nsc.graph.list_rounds import context_inputs
from nsc.progress import progress
from nsc.scoring.learned.features import Features
from nsc.scoring.learned.fitted import Fitted, witness
from nsc.scoring.learned.network import Inputs, Weights, forward
from nsc.scoring.learned.views import fit_basis

FOLDS = 6
BASIS_SIZE = 256
PAIR_ROUND = Recipe(width=128, epochs=8, dropout=0.45, decay=1.2, rate=3e-3)
LIST_ROUND = Recipe(width=64, epochs=5, dropout=0.1, decay=0.3)
ROUNDS = (PAIR_ROUND, LIST_ROUND, LIST_ROUND)


def fit(clouds: CloudSet, trees: Sequence[Sequence[tuple[int, int]]], seed: int) -> Fitted:
    """`trees` holds each tree's arcs, as places in the clouds."""
    frames, model = clouds.frames, clouds.model
    assert frames and model
    basis = fit_basis(frames, (middle_layer(model.depth), model.depth), BASIS_SIZE)
    features = Features(frames, basis)
    folds = _folds(trees, np.random.default_rng(seed))
    examples = [[_example(features, lesson) for lesson in fold] for fold in folds]
    clues = [[features.clues(inputs) for inputs, _ in fold] for fold in examples]
    rounds: list[list[Weights]] = []
    with progress("Fitting", len(ROUNDS) * len(folds)) as advance:
        for recipe in ROUNDS:
            if rounds:
                examples = list(map(_revised, rounds[-1], examples, clues))
            rounds.append([])
            for held in range(len(folds)):
                others = [e for place, fold in enumerate(examples) if place != held for e in fold]
                rounds[-1].append(descend(others, recipe, seed + held))
                advance(1)
    return Fitted(model.name, model.revision, witness(frames), basis, rounds)


def _folds(
    trees: Sequence[Sequence[tuple[int, int]]], rng: np.random.Generator
) -> list[list[Lesson]]:
    lessons = [lesson for arcs in trees for lesson in lessons_of(arcs, rng)]
    # A single small tree has too few lessons to share out, so samples of its terms make more.
    while len(lessons) < 2 * FOLDS:
        lessons += [lesson.some(max(3, len(lesson.rows) * 2 // 3), rng) for lesson in lessons]
    order = rng.permutation(len(lessons))
    return [varied([lessons[i] for i in order[fold::FOLDS]], rng) for fold in range(FOLDS)]


def _example(features: Features, lesson: Lesson) -> Example:
    parents, children = lesson.pairs
    pairs = features.of_pairs(lesson.rows[parents], lesson.rows[children])
    return Inputs(features.terms[lesson.rows], pairs, parents, children), lesson.answers


def _revised(network: Weights, fold: list[Example], clues: list[np.ndarray]) -> list[Example]:
    """The next round's examples. This network never saw the fold, so it errs as it will in use."""
    return [
        (
            context_inputs(forward(network, one), clue, _contest(one)),
            answers,
        )
        for (one, answers), clue in zip(fold, clues, strict=True)
    ]


def _contest(inputs: Inputs) -> Contest:
    """A lesson holds every pair, by parent and then child."""
    reverse = np.lexsort((inputs.parents, inputs.children))
    return Contest(inputs.parents, inputs.children, len(inputs.terms), reverse)
