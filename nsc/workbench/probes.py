"""What a layer's states say of the known families, against shuffled labels.

Both measures leave each child out in turn, and have a closed form for that.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.stats import rankdata

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.vectors import unit
from nsc.text.labels import forms

# A larger family is cut into groups, since each shuffle inverts a matrix of the group's size.
_LARGEST_GROUP = 16


class Families(NamedTuple):
    """The m children that have a sibling, family by family."""

    children: list[str]
    starts: np.ndarray  # each family's first place among them

    @classmethod
    def of(cls, known: nx.DiGraph, terms: Sequence[str]) -> "Families":
        """A child of several parents counts in its largest family. One family tells nothing."""
        members: dict[str, list[str]] = {}
        for child in (term for term in terms if term in known and known.pred[term]):
            members.setdefault(max(known.pred[child], key=known.out_degree), []).append(child)
        kept = [family for family in members.values() if len(family) > 1]
        kept = kept if len(kept) > 1 else []
        starts = np.cumsum([0, *map(len, kept)])[:-1]
        return cls([child for family in kept for child in family], starts)

    @property
    def places(self) -> list[np.ndarray]:
        return np.split(np.arange(len(self.children)), self.starts[1:])


def shuffles(labels: Sequence[str], language: str | None, seed: int) -> np.ndarray:
    """[1 + S, m]: the identity, and then permutations of the terms.

    Terms change places only with those of the same article. A frame has "an apple" and "gold",
    which tells metals from fruit even in an untrained model.
    """
    rng, count = np.random.default_rng(seed), 999 if len(labels) <= 300 else 199
    orders = np.tile(np.arange(len(labels)), (1 + count, 1))
    articles = np.array([forms(label, language).article for label in labels])
    for article in np.unique(articles):
        orders[1:, articles == article] = rng.permuted(orders[1:, articles == article], axis=1)
    return orders


def cosines(clouds: CloudSet, terms: Sequence[str]) -> dict[str, np.ndarray]:
    """By position, the cosines [m, m] of the terms' mean states, less the reference nouns'.

    Centred on a list of few families, each would point away from the others, and a conceptor
    passes both ends of an axis. That centre is used only where there are no frames.
    """
    if frames := clouds.frames:
        assert clouds.layer is not None
        rows, up = [clouds.rows[term] for term in terms], frames.slots_of("up")
        own, slots = frames.reference_means(clouds.layer)
        states = {"own": (frames.own[clouds.layer][rows] - own).mean(axis=1, dtype=float)}
        if len(up):
            states["slot"] = (frames.slots[clouds.layer][rows] - slots)[:, up].mean(1, dtype=float)
    else:
        means = np.array([clouds[term].moments.mean for term in terms])
        states = {"own": means - means.mean(axis=0)}
    return {position: unit(points) @ unit(points).T for position, points in states.items()}


def probe(cosine: np.ndarray, families: Families, orders: np.ndarray) -> np.ndarray:
    """[orders, m]: whether ridge regression on the other children names a child's family.

    In each order, the term `order[k]` is given the family of place k.
    """
    size = len(cosine)
    kernel = cosine + 1  # with an intercept
    hat = np.linalg.solve(kernel + np.eye(size), kernel)  # symmetric
    # Without its own weight, a row is proportional to that of a fit which left the term out.
    np.fill_diagonal(hat, 0)
    family = np.searchsorted(families.starts, np.arange(size), side="right") - 1
    right = np.empty(orders.shape)
    for outcomes, order in zip(right, orders, strict=True):
        votes = np.add.reduceat(hat[order], families.starts)[:, order]
        outcomes[order] = votes.argmax(axis=0) == family
    return right


def shares_in_siblings(cosine: np.ndarray, families: Families, orders: np.ndarray) -> np.ndarray:
    """[orders, m]: xᵀCx, for a child's unit state x and the conceptor C of its siblings.

    C has aperture 1 and the summed correlation matrix, as a member cloud's does.
    """
    shares = np.empty(orders.shape)
    for places in families.places:
        for group in np.array_split(places, -(-len(places) // _LARGEST_GROUP)):
            terms = orders[:, group]
            grams = cosine[terms[:, :, None], terms[:, None]] + np.eye(len(group))
            own, inverse = (np.diagonal(one, 0, 1, 2) for one in (grams, np.linalg.inv(grams)))
            np.put_along_axis(shares, terms, own - 1 / inverse, axis=1)
    return shares


def nesting(cosine: np.ndarray, families: Families, orders: np.ndarray) -> np.ndarray:
    """[orders, m]: the share of the other orders in which less of a child passes. Chance is 0.5.

    The shares themselves would favour a layer whose states all lie along a few directions.
    """
    shares = shares_in_siblings(cosine, families, orders).round(9)
    return (rankdata(shares, axis=0) - 1) / (len(orders) - 1)


Probe = Callable[[np.ndarray, Families, np.ndarray], np.ndarray]
PROBES: dict[str, tuple[Probe, str]] = {
    "probe": (probe, "parent_accuracy"),
    "nesting": (nesting, "nested"),
}
"""By system, each measure and the name of its metric."""
