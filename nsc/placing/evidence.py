"""A shortlist of parents for each new term, and what speaks for each of them.

Past one cosine with every concept, the work is on the term's nearest concepts and their relatives.
The numbers in this file were chosen by hand, on held-out leaves of the prior's taxonomies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from scipy.special import softmax

from nsc.clouds.vectors import unit
from nsc.models.engines.local import Spread
from nsc.placing.descriptions import Descriptions
from nsc.placing.index import SPELLINGS, VIEWS, Index, Lists, Query
from nsc.text import wording

SHORTLIST = 64
APERTURE = 2**0.5

_NEIGHBOURS = 128
_MEANING, _CONTRAST = VIEWS.index("meaning"), VIEWS.index("contrast")
_NEARNESS = np.array([0, 0.6, 0.6, 0.2, 0.1, 0.1], np.float32)
_SPELLING = np.array([0, 0, 0, *SPELLINGS.values()], np.float32)
_TEMPERATURES = np.array([0.05, 0.05, 0.1, 0.1, 0.1, 0.1], np.float32)[:, None]
_NAMING_WORDS = 30

_KERNELS = ("mixed", "curved")
_VOTERS = (*VIEWS, *_KERNELS)
FEATURES = (
    *(f"likeness.{what}_{view}" for what in ("own", "best") for view in VIEWS),
    *(f"likeness.vote_{voter}" for voter in _VOTERS),
    *(f"children.{what}_{view}" for what in ("nearest", "mean") for view in VIEWS),
    *(f"children.vote_{voter}" for voter in _VOTERS),
    *(
        f"children.{name}"
        for name in ("centre", "joined", "rivalled", "tight", "near", "conceptor")
    ),
    *(f"branch.parent_{view}" for view in VIEWS),
    *(
        f"branch.{kin}_{voter}"
        for kin in ("descendants", "siblings", "parents")
        for voter in _VOTERS
    ),
    "branch.path",
    *(f"analogy.{what}_{kernel}" for what in ("parent", "moved", "meaning") for kernel in _KERNELS),
    "analogy.votes",
    *(f"wording.{name}" for name in wording.LABEL_FEATURES),
    *(f"definition.{name}" for name in wording.DEFINITION_FEATURES),
    *(
        f"{name}_{how}"
        for name in ("wording.ending", "wording.inner", "definition.first")
        for how in ("best", "any")
    ),
    *(f"wording.{name}" for name in ("heads", "words", "heads_broken", "words_broken")),
    *(f"shape.{name}" for name in ("leaves", "children", "leaf", "descendants", "depth", "root")),
    *(
        f"shape.{name}"
        for name in ("length", "lists", "defined", "size", "term_length", "term_defined")
    ),
)
"""Each is `part.name`, where the part is what an explanation credits it to."""


@dataclass(frozen=True)
class Evidence:
    """
    Attributes:
        candidates: [q, k] concepts, padded with -1.
        features: [q, k, len(FEATURES)].
        partial: [q], whether the taxonomy has concepts off the shortlist.
        kinship: [q, j], what says whether the term belongs in this taxonomy at all.
    """

    candidates: np.ndarray
    features: np.ndarray
    partial: np.ndarray
    kinship: np.ndarray

    def take(self, rows: np.ndarray) -> "Evidence":
        return Evidence(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, pieces: Sequence["Evidence"]) -> "Evidence":
        return cls(*(np.concatenate([getattr(p, f.name) for p in pieces]) for f in fields(cls)))

    def marks(self, parents: Sequence[np.ndarray]) -> np.ndarray:
        """[q, k]: which candidates are among each term's `parents`."""
        return np.array([np.isin(*pair) for pair in zip(self.candidates, parents, strict=True)])


def gather_evidence(index: Index, new: Descriptions, shortlist: int = SHORTLIST) -> Evidence:
    count, width = len(new.concepts), min(shortlist, index.size)
    candidates = np.full((count, shortlist), -1)
    features = np.zeros((count, shortlist, len(FEATURES)), np.float32)
    kinship = []
    for row, query in enumerate(index.queries(new)):
        near = Neighbours(index, query)
        chosen, votes = near.shortlist(width)
        candidates[row, :width] = chosen
        features[row, :width] = features_of(index, query, near, chosen, votes).T
        kinship.append(_kinship(index, query, features[row, :width]))
    is_partial = np.full(count, width < index.size)
    return Evidence(candidates, features, is_partial, np.array(kinship, np.float32))


def evidence_by_block(
    index: Index, new: Descriptions, spread: Spread, shortlist: int = SHORTLIST
) -> Iterator[Evidence]:
    """A lone block stays in this process, as sending the index would take longer than the work."""
    blocks = new.blocks()
    gather = partial(gather_evidence, index, shortlist=shortlist)
    return (spread if len(blocks) > 1 else map)(gather, blocks)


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


def features_of(
    index: Index, query: Query, near: Neighbours, chosen: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """[len(FEATURES), k]"""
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
        np.outer(query.likeness.max(axis=1), ones),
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
    ]
    return np.vstack(rows)


def _of_words(index: Index, term: wording.Wording, chosen: np.ndarray) -> list[np.ndarray]:
    """The features from `wording.*` on."""
    parents = [index.wording(row) for row in chosen.tolist()]
    pairs = np.array([wording.pair_features(parent, term) for parent in parents], np.float32).T
    said = dict(zip(wording.FEATURES, pairs, strict=True))
    lengths, ones = np.log([len(parent.label) for parent in parents]), np.ones(len(chosen))
    rows = [pairs]
    for claim in (
        said["ends_in_name"] * (1 + lengths),
        said["holds_name"] * (1 + lengths),
        said["named_early"] * (1 + 0.1 * said["named_length"]),
    ):
        rows += [(claim > 0) & (claim == claim.max()), ones * claim.any()]
    heads, words, leaves = np.array([index.habits(row) for row in chosen.tolist()]).T
    sizes, depths = index.children.sizes[chosen], index.depths[chosen]
    return [
        *rows,
        *(heads, words, heads * (1 - said["same_head"]), words * (1 - said["parent_words_shared"])),
        *(leaves, np.log1p(sizes), sizes == 0, np.log1p(index.descendants[chosen])),
        *(np.log1p(depths), depths == 0, lengths),
        np.array([(len(p.parts) > len(p.names), bool(p.definition)) for p in parents]).T,
        np.outer([_log_size(index), np.log(len(term.label)), bool(term.definition)], ones),
    ]


_NAMINGS = [FEATURES.index(name) for name in ("wording.ends_in_name", "definition.named_early")]


def _kinship(index: Index, query: Query, features: np.ndarray) -> list[float]:
    meanings = query.likeness[_MEANING]
    nearest, defined = meanings[highest(meanings, 5)].mean(), bool(query.wording.definition)
    return [
        *query.likeness.max(axis=1),
        *(nearest, meanings.mean(), _log_size(index), defined, defined * nearest),
        *features[:, _NAMINGS].max(axis=0),
    ]


def _log_size(index: Index) -> float:
    """Held within the sizes that the prior has seen."""
    return float(np.log(np.clip(index.size, 8, 6000)))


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
