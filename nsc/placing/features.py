"""A shortlist of parents for each new term, and each candidate's features.

Past one cosine with every concept, the work is on the term's nearest concepts and their relatives.
The numbers in this file were chosen by hand, on held-out leaves of real taxonomies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from nsc.clouds.vectors import unit
from nsc.models.engines import choose_engine
from nsc.options.run import Options
from nsc.placing.descriptions import Descriptions
from nsc.placing.index import CLOSENESS, SPELLINGS, VIEWS, Index, Lists, Query, closeness
from nsc.text import wording

SHORTLIST = 64
APERTURE = 2**0.5

_NEIGHBOURS = 128
_LABEL, _MEANING, _CONTRAST = map(VIEWS.index, ("label", "meaning", "contrast"))
_NEARNESS = np.array([0, 0.6, 0.6, 0.2, 0.1, 0.1], np.float32)
_SPELLING = np.array([0, 0, 0, *SPELLINGS.values()], np.float32)
_TEMPERATURES = np.array([0.05, 0.05, 0.1, 0.1, 0.1, 0.1], np.float32)[:, None]
_NAMING_WORDS = 30
_SIZES_SEEN = 4, 4000

_KERNELS = ("mixed", "curved")
_VOTERS = (*VIEWS, *_KERNELS)


def _each(kinds: str, views: Sequence[str]) -> list[str]:
    return [f"{kind}_{view}" for kind in kinds.split() for view in views]


GROUPS = {
    "likeness": (*_each("own", VIEWS), *_each("vote", _VOTERS)),
    "children": (
        *_each("nearest mean", VIEWS),
        *_each("vote", _VOTERS),
        *("centre", "joined", "rivalled", "tight", "near", "conceptor"),
    ),
    "branch": (*_each("parent", VIEWS), *_each("descendants siblings parents", _VOTERS), "path"),
    "analogy": (*_each("parent moved meaning", _KERNELS), "votes"),
    "wording": (
        *wording.LABEL_FEATURES,
        *_each("ending inner", ("best", "any")),
        *("heads", "words", "heads_broken", "words_broken"),
    ),
    "definition": (*wording.DEFINITION_FEATURES, "first_best", "first_any"),
    "shape": (
        *("leaves", "children", "leaf", "descendants", "depth", "root", "length", "lists"),
        *("defined", "size", "term_length", "term_defined"),
        *_each("best", VIEWS),
        *_each("term usual spread", CLOSENESS),
    ),
}
"""The features' names, by the part that an explanation credits them to."""


@dataclass(frozen=True)
class Shortlists:
    """
    Attributes:
        candidates: [q, k] concepts.
        features: [q, k, ·], in the order of `GROUPS`.
        labels: [q, d], the new terms' embeddings.
    """

    candidates: np.ndarray
    features: np.ndarray
    labels: np.ndarray


def shortlists(index: Index, new: Descriptions) -> Shortlists:
    candidates, features = [], []
    for query in index.queries(new):
        near = Neighbours(index, query)
        chosen, votes = near.shortlist(min(SHORTLIST, index.size))
        candidates.append(chosen)
        features.append(_features(index, query, near, chosen, votes).T.astype(np.float32))
    return Shortlists(np.array(candidates), np.array(features), new.labels)


def shortlists_by_block(index: Index, new: Descriptions, options: Options) -> Iterator[Shortlists]:
    """A lone block stays in this process, as sending the index would take longer than the work."""
    blocks, engine = new.blocks(), choose_engine(options.engine, options.model, options.trainer)
    return (engine.map if len(blocks) > 1 else map)(partial(shortlists, index), blocks)


def family_fits(
    states: np.ndarray, families: np.ndarray, term: np.ndarray, size: int
) -> np.ndarray:
    """[size]: xᵀ C x, where C is the OR of the conceptors of each family's states.

    OR adds correlation matrices, so C is known from the members' Gram matrix, and one
    block-diagonal system serves every family.
    """
    gram, cosines = states @ states.T * (families[:, None] == families), states @ term
    return np.bincount(families, _ridge(gram, cosines, APERTURE**-2) * cosines, size)


class Neighbours:
    """A term's nearest concepts, and the say that each has in where it goes.

    In a view, the say falls with distance. Under a kernel, it is the concept's coefficient when
    the term is rebuilt from all of them, so that near-duplicates share one vote.
    """

    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query = index, query
        self.rows = rows = highest(_NEARNESS @ query.likeness, _NEIGHBOURS)
        likeness = query.likeness[:, rows]
        self.contrasts, meanings = index.contrasts[rows], index.known.meanings[rows]
        mixed = 0.6 * self.contrasts @ self.contrasts.T + 0.4 * index.spelling_kernel(rows)
        curved = np.exp(2 * (meanings @ meanings.T - 1))
        self.rebuilt = np.stack(
            [
                _ridge(mixed, 0.6 * likeness[_CONTRAST] + 0.4 * _SPELLING @ likeness, 0.3),
                _ridge(curved, np.exp(2 * (likeness[_MEANING] - 1)), 0.2),
            ]
        )
        self.votes = softmax(likeness / _TEMPERATURES, axis=1)
        # The step from a child to its parent, as these concepts take it, is taken from the term.
        owners, parents = index.parents.of(rows)
        shares = self.rebuilt[:, owners] / index.parents.sizes[rows][owners].astype(np.float32)
        above = shares @ index.contrasts[parents]
        self.parent = unit(above)
        self.moved = unit(query.contrast + above - self.rebuilt @ self.contrasts)
        step = shares @ index.known.meanings[parents] - self.rebuilt @ meanings
        self.moved_meaning = unit(query.meaning + step)

    def shortlist(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The concepts with the most votes from themselves and their kin, and those votes."""
        index, rows, term = self._index, self.rows, self._query.wording
        broad = softmax(self._query.likeness[:, rows] / (1.5 * _TEMPERATURES), axis=1)
        say = np.array([0, 1, 1, 0.3, 0.3, 0.3]) @ broad + self.rebuilt.clip(min=0).mean(axis=0)
        owners, parents = index.parents.of(rows)
        heirs, grandparents = index.parents.of(parents)
        below, ancestors = index.ancestors.of(rows)
        families, members = np.unique(parents, return_inverse=True)
        elders, siblings = index.children.of(families)
        phrases = [*wording.phrases(term.label), *wording.phrases(term.definition[:_NAMING_WORDS])]
        named, places = index.named([phrase for phrase, _ in phrases])
        starts = np.array([start for _, start in phrases])[places]
        fertile = index.children.sizes[siblings] > 0
        concepts, weights = zip(
            (rows, say * np.where(index.children.sizes[rows], 1, 0.2)),
            (parents, say[owners]),
            (grandparents, 0.12 * say[owners][heirs]),
            (ancestors, 0.002 * say[below]),
            (siblings, 0.04 * np.bincount(members, say[owners])[elders] * fertile),
            (named, 0.1 / (1 + starts / 5)),
            strict=True,
        )
        totals = np.bincount(np.concatenate(concepts), np.concatenate(weights), index.size)
        pool = (
            np.flatnonzero(totals) if np.count_nonzero(totals) >= count else np.arange(index.size)
        )
        chosen = pool[highest(totals[pool], count)]
        return chosen, totals[chosen]


def _features(
    index: Index, query: Query, near: Neighbours, chosen: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """[·, k], in the order of `GROUPS`."""
    own, ones = index.contrasts[chosen], np.ones(len(chosen))
    sizes = index.children.sizes[chosen]
    is_child = _among(index.parents, near.rows, chosen)
    is_self = near.rows[:, None] == chosen
    families = np.unique(index.parents.of(chosen)[1])
    shared = _among(index.parents, near.rows, families) @ _among(index.parents, chosen, families).T

    def vote(kin: np.ndarray) -> np.ndarray:
        return np.vstack([np.sqrt(near.votes @ kin), near.rebuilt @ kin])

    sums = index.families[0][index.families[1][chosen]]
    centres = unit(sums)
    rivals = unit(centres + 0.5 * own)
    members, owners = np.nonzero(is_child + is_self)
    below, ancestors = index.ancestors.of(chosen)
    line, places = np.unique(ancestors, return_inverse=True)
    spread = np.zeros((len(chosen), len(line)), np.float32)
    spread[below, places] = 0.7 / np.sqrt(index.ancestors.sizes[chosen][below])
    rows = [
        query.likeness[:, chosen],
        vote(is_self),
        *_nearest_and_mean(index.children, chosen, query.likeness),
        vote(is_child),
        centres @ query.contrast,
        unit(centres + own) @ query.contrast,
        _ridge(rivals @ rivals.T, rivals @ query.contrast, 0.3),
        (sums * centres).sum(axis=1) / sizes.clip(min=1),
        (centres * own).sum(axis=1),
        family_fits(near.contrasts[members], owners, query.contrast, len(chosen)),
        _nearest_and_mean(index.parents, chosen, query.likeness)[1],
        vote(_among(index.ancestors, near.rows, chosen)),
        vote((shared > 0) & ~is_self),
        vote(_among(index.parents, chosen, near.rows).T),
        unit(own + spread @ index.contrasts[line]) @ query.contrast,
        near.parent @ own.T,
        near.moved @ own.T,
        near.moved_meaning @ index.known.meanings[chosen].T,
        np.log(votes + 1e-4),
        *_of_words(index, query.wording, chosen),
        np.outer(query.likeness.max(axis=1), ones),
        np.outer(closeness(query.likeness[_LABEL]), ones),
        np.outer(index.usual_closeness, ones),
    ]
    return np.vstack(rows)


def _of_words(index: Index, term: wording.Wording, chosen: np.ndarray) -> list[np.ndarray]:
    """The features from the group `wording` to `term_defined`."""
    parents = [index.wording(row) for row in chosen.tolist()]
    pairs = np.array([wording.pair_features(parent, term) for parent in parents], np.float32).T
    said = dict(zip(wording.FEATURES, pairs, strict=True))
    lengths, ones = np.log([len(parent.label) for parent in parents]), np.ones(len(chosen))

    def best_and_any(claims: np.ndarray) -> np.ndarray:
        return np.array([(claims > 0) & (claims == claims.max()), ones * claims.any()])

    heads, words, leaves = np.array([index.family_wording(row) for row in chosen.tolist()]).T
    sizes, depths = index.children.sizes[chosen], index.depths[chosen]
    size = np.log(np.clip(index.size, *_SIZES_SEEN))
    return [
        pairs[: len(wording.LABEL_FEATURES)],
        best_and_any(said["ends_in_name"] * (1 + lengths)),
        best_and_any(said["holds_name"] * (1 + lengths)),
        *(heads, words, heads * (1 - said["same_head"]), words * (1 - said["parent_words_shared"])),
        pairs[len(wording.LABEL_FEATURES) :],
        best_and_any(said["named_early"] * (1 + 0.1 * said["named_length"])),
        *(leaves, np.log1p(sizes), sizes == 0, np.log1p(index.descendants[chosen])),
        *(np.log1p(depths), depths == 0, lengths),
        np.array([(len(p.parts) > len(p.names), bool(p.definition)) for p in parents]).T,
        np.outer([size, np.log(len(term.label)), bool(term.definition)], ones),
    ]


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest values, highest first."""
    best = (
        np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    )
    return best[np.lexsort((best, -values[best]))]


def _ridge(gram: np.ndarray, cosines: np.ndarray, penalty: float) -> np.ndarray:
    return np.linalg.solve(gram + penalty * np.eye(len(gram), dtype=gram.dtype), cosines)


def _among(lists: Lists, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[len(rows), len(others)]: 1 where the other is on the row's list."""
    found = np.zeros((len(rows), len(others)), np.float32)
    if len(others):
        owners, members = lists.of(rows)
        order = np.argsort(others)
        places = order[np.searchsorted(others[order], members).clip(max=len(others) - 1)]
        listed = others[places] == members
        found[owners[listed], places[listed]] = 1
    return found


def _nearest_and_mean(lists: Lists, rows: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """[2, views, k], over each row's list; 0 for an empty one."""
    sizes = lists.sizes[rows]
    found, filled = np.zeros((2, len(likeness), len(rows)), np.float32), sizes > 0
    if filled.any():
        values, starts = likeness[:, lists.of(rows)[1]], (np.cumsum(sizes) - sizes)[filled]
        found[0][:, filled] = np.maximum.reduceat(values, starts, axis=1)
        found[1][:, filled] = np.add.reduceat(values, starts, axis=1) / sizes[filled]
    return found
