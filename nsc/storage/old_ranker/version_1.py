"""The scorer of fitted weights in format 1. Weights cannot be converted, so it is frozen here."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit

from nsc.clouds.frame_clouds import FrameClouds
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.reranker import crowding, thresholds
from nsc.storage.old_ranker.features import Features, HeadFeatures
from nsc.storage.old_ranker.fitted import Fitted
from nsc.storage.old_ranker.list_rounds import ListRounds
from nsc.storage.old_ranker.network import Inputs, ensemble

READINGS = ("ancestor", "sibling", "up_down", "own_own", "up_up", "ends_in_word", "ends_in")

# Dropping chances below this keeps the products sparse on a long list.
_NEGLIGIBLE = 0.02


def score(frames: FrameClouds, pairs: ArcTable, fitted: Fitted) -> ArcTable:
    features = Features(frames, fitted.basis, frames.terms, _Head(frames) if frames.head else None)
    odds, *columns = features.first_round(fitted.rounds[0], pairs.parents, pairs.children).T
    readings = dict(zip(READINGS, columns, strict=True))
    return replace(
        pairs,
        order=expit((odds + readings["ancestor"]) / 2, dtype=float),
        log_odds=odds,
        odds_parts={"frames": odds},
        readings=readings,
        reranker=FirstRounds(rounds=fitted.rounds[1:]),
    )


class _Head(HeadFeatures):
    """A term that is its own plural counts twice."""

    def word_rows(self) -> np.ndarray:
        rows = super().word_rows()
        rows[(rows[:, :, 0] == rows[:, :, 1]).all(axis=-1), :, -1] += np.log(2)
        return rows


@dataclass(frozen=True)
class FirstRounds(ListRounds):
    """Rounds that read every pair, and have not learnt the price of a large family."""

    kind: ClassVar[str] = "rounds_1"

    def revise(self, table: ArcTable, candidates: Candidates) -> dict[str, np.ndarray]:
        assert table.log_odds is not None
        if not len(table.order):
            return {}
        columns = np.column_stack([table.log_odds, *(table.readings[name] for name in READINGS)])
        logits, clues = columns[:, :3], columns[:, 3:]
        for networks in self.rounds:
            logits = ensemble(networks, _inputs(logits, clues, candidates))
        odds = logits[:, 0].astype(float)
        return {"list": odds - table.log_odds, "crowding": -crowding(odds, candidates)}

    def thresholds(self, table: ArcTable, chances: np.ndarray) -> np.ndarray:
        return thresholds(table, chances)


def _inputs(logits: np.ndarray, clues: np.ndarray, candidates: Candidates) -> Inputs:
    """From the last round's logits [m, 3] on a symmetric list of pairs, and its fixed clues."""
    parents, children, size = candidates.parents, candidates.children, candidates.size
    chance, reverse = candidates.chances(logits[:, 0]), candidates.reverse
    above, beside = expit(logits[:, 1]), expit((logits[:, 2] + logits[reverse, 2]) / 2)

    def matrix(values: np.ndarray) -> sparse.csr_array:
        kept = values > _NEGLIGIBLE
        return sparse.csr_array((values[kept], (parents[kept], children[kept])), (size, size))

    def total(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return np.bincount(ends, values, size)

    def most(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        highest = np.full(size, values.min(), values.dtype)
        np.maximum.at(highest, ends, values)
        return highest

    arc, ancestor, sibling = matrix(chance), matrix(above), matrix(beside)
    paths = [arc @ arc, arc @ sibling, ancestor @ arc, arc @ ancestor, arc.T @ arc, sibling @ arc]
    through = np.stack([path.tocsr()[parents, children] for path in paths], axis=1)
    siblings, degree = total(beside, children), np.bincount(parents, minlength=size).clip(min=1)
    own = np.column_stack([logits, clues])
    means = [np.stack([total(c, e) / degree for c in own.T], 1) for e in (parents, children)]
    terms = np.column_stack(
        [
            *means,
            *(most(column, ends) for column in logits.T for ends in (parents, children)),
            np.log1p([total(chance, parents), total(above, parents), total(above, children)]).T,
            total(above, parents) / degree,
            np.log1p(siblings),
            np.log(1.001 - total(chance, children)),
            most(chance, children),
            np.log(degree.clip(max=60)),
        ]
    )
    terms = np.hstack([terms, terms - terms.mean(axis=0), np.tanh(terms - terms.max(axis=0))])
    pairs = np.column_stack(
        [
            own,
            chance,
            np.log(chance + 1e-4),
            above,
            np.sqrt(through),
            through[:, 1] / (siblings[children] + 0.5),
            *(c - most(c, ends)[ends] for c in own.T[:6] for ends in (parents, children)),
        ]
    )
    pairs = np.hstack([pairs, pairs[reverse]], dtype=np.float32)
    return Inputs(terms.astype(np.float32), pairs, parents, children)
