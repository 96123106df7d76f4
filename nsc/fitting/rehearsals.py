"""Lessons as the list rounds meet them: scored by networks that never saw them, and constrained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nsc.fitting.descent import Example
from nsc.fitting.lessons import Lesson
from nsc.graph.chances import Contest
from nsc.graph.choice import LEAST_CHANCE, calibration_inputs
from nsc.graph.list_rounds import candidates, list_inputs, with_revised
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.learned.evidence import GROUPS, Grouped
from nsc.scoring.learned.network import CLUES, Weights, forward

_ROOTED, _PARTLY_GIVEN = 0.3, 0.06
_OF_DEFINITIONS = np.arange(len(CLUES)) >= CLUES.index("named_early")
_CALIBRATED = ("level", "chance", "odds", "terms", "ends_in_name", "named_early")
_LEAST_CALIBRATION_ARCS = 200


@dataclass(frozen=True)
class Rehearsal:
    """`rows` are the candidates. `framed` says whether the model read the terms, as in use."""

    lesson: Lesson
    logits: np.ndarray
    clues: np.ndarray
    contest: Contest
    rows: np.ndarray
    framed: bool

    def example(self) -> Example:
        contest, rows, answers = self.contest, self.rows, self.lesson.answers

        def of_children(mask: np.ndarray) -> np.ndarray:
            return np.bincount(contest.children, mask, contest.size) > 0

        assert contest.open is not None
        judged, may_abstain = of_children(contest.open), np.zeros(contest.size, bool)
        if contest.to_root is not None:
            # The root takes the chance of having no parent, so a lost parent cannot count as none.
            may_abstain = of_children(answers[:, 0] & contest.to_root)
            judged &= np.isin(np.arange(contest.size), contest.children[rows[answers[rows, 0]]])
        inputs = list_inputs(self.logits, self.clues, contest, rows)
        return Example(inputs, answers[rows], np.ones(len(rows), np.float32), judged, may_abstain)

    def after(self, found: np.ndarray) -> "Rehearsal":
        return replace(self, logits=with_revised(self.logits, self.rows, found, self.contest))


def rehearsals_of(
    lessons: Sequence[Lesson], inputs: Sequence[Grouped], network: Weights, rng: np.random.Generator
) -> list[Rehearsal]:
    """Each lesson without its definitions, and with them if it has any."""
    found = []
    for lesson, grouped in zip(lessons, inputs, strict=True):
        views = [(grouped.only(GROUPS[:-1]), grouped.clues * ~_OF_DEFINITIONS)]
        if grouped.clues[:, _OF_DEFINITIONS].any():
            views.append((grouped.inputs, grouped.clues))
        for seen, clues in views:
            logits, contest = forward(network, seen), _contest(lesson, rng)
            rows, framed = candidates(logits, contest), bool(seen.start.any())
            found.append(Rehearsal(lesson, logits, clues, contest, rows, framed))
    return found


def calibration(rehearsals: Sequence[Rehearsal]) -> dict[str, float]:
    """The weights that say how often an arc worth drawing is right; none from too few arcs."""
    from sklearn.linear_model import LogisticRegression

    columns, right = [], []
    for one in (one for one in rehearsals if one.framed):
        contest, odds = one.contest, one.logits[:, 0].astype(float)
        chances, readings = contest.chances(odds), dict(zip(CLUES, one.clues.T, strict=True))
        table = ArcTable(
            contest.size, contest.parents, contest.children, "", odds, readings=readings
        )
        found = calibration_inputs(table, odds, chances)
        assert contest.open is not None
        kept = (chances > 2 * LEAST_CHANCE) & contest.open
        columns.append(np.column_stack([found[name][kept] for name in _CALIBRATED]))
        right.append(one.lesson.answers[kept, 0])
    answers = np.concatenate(right)
    if min(answers.sum(), (~answers).sum()) < _LEAST_CALIBRATION_ARCS:
        return {}
    model = LogisticRegression(fit_intercept=False, max_iter=500).fit(np.vstack(columns), answers)
    return dict(zip(_CALIBRATED, model.coef_[0].tolist(), strict=True))


def _contest(lesson: Lesson, rng: np.random.Generator) -> Contest:
    """Some lists are told their root, and some most of their arcs."""
    parents, children = lesson.pairs
    size, draw = len(lesson), rng.random()
    contest = Contest(parents, children, size, np.lexsort((parents, children)), parents != children)
    (tops,) = np.nonzero(lesson.above.sum(axis=1) == size - 1)
    if draw < _ROOTED and len(tops):
        return replace(contest, open=children != tops[0], to_root=parents == tops[0])
    if draw > 1 - _PARTLY_GIVEN:
        old = lesson.above.any(axis=1) | (rng.random(size) < 0.6)
        return replace(contest, open=~old[children], given=lesson.answers[:, 0] & old[children])
    return contest
