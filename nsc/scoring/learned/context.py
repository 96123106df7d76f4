"""What the rest of a list says about an arc: rivals, siblings, levels skipped and depth."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from nsc.scoring.chances import parent_chances
from nsc.scoring.learned.network import Inputs

# Dropping chances below this keeps the products sparse on a long list.
_NEGLIGIBLE = 0.02


def context_inputs(
    logits: np.ndarray, clues: np.ndarray, parents: np.ndarray, children: np.ndarray, size: int
) -> Inputs:
    """From the last round's logits [m, 3] on a symmetric list of pairs, and its fixed clues."""
    forward_keys, backward_keys = parents * size + children, children * size + parents
    ranks = np.argsort(forward_keys)
    reverse = ranks[np.searchsorted(forward_keys, backward_keys, sorter=ranks)]
    chance = parent_chances(logits[:, 0], children, size)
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
