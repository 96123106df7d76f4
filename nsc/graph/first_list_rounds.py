"""The list rounds of weights in format 1, which read every pair. Nothing here may change."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from nsc.graph.chances import Contest
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.learned.network import FIRST_READINGS, Inputs, ensemble

# Dropping chances below this keeps the products sparse on a long list.
_NEGLIGIBLE = 0.02


def first_odds(table: ArcTable, contest: Contest) -> np.ndarray:
    """[m]: the table's log-odds after its rounds."""
    assert table.log_odds is not None
    columns = np.column_stack([table.log_odds, *(table.readings[name] for name in FIRST_READINGS)])
    logits, clues = columns[:, :3], columns[:, 3:]
    for networks in table.list_weights.rounds:
        logits = ensemble(networks, _inputs(logits, clues, contest))
    return logits[:, 0].astype(float)


def _inputs(logits: np.ndarray, clues: np.ndarray, contest: Contest) -> Inputs:
    """From the last round's logits [m, 3] on a symmetric list of pairs, and its fixed clues."""
    parents, children, size = contest.parents, contest.children, contest.size
    chance, reverse = contest.chances(logits[:, 0]), contest.reverse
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
