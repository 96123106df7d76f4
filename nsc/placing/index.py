"""A taxonomy, ready to be compared with new terms. Concepts are known by their position."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from nsc.clouds.vectors import unit
from nsc.options.run import Options
from nsc.placing.descriptions import Descriptions, describe, hashed
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.wording import Wording, Words

SPELLINGS = {"letters": 0.4, "endings": 0.25, "words": 0.35}
"""The views that count shared tokens, with their shares of the one likeness of spelling."""

VIEWS = ("label", "meaning", "contrast", *SPELLINGS)
"""`contrast` is `meaning` less what the whole taxonomy has in common."""

# The constants of this file were chosen by hand. The first two keep a small taxonomy's mean and
# covariance near zero, as if it had that many more concepts.
_MEAN_SHRINKAGE, _COVARIANCE_SHRINKAGE = 20, 200
_VARIANCE_FLOOR = 0.005
_GENERATIONS = 20
_NAMESAKES = 5
_CHILDREN_READ = 64
_SAMPLED = 256

CLOSENESS = ("nearest", "near", "upper_quartile", "mean")


def closeness(cosines: np.ndarray) -> np.ndarray:
    """How close a label lies to a taxonomy's labels, in each way of `CLOSENESS`."""
    ordered = np.sort(cosines)[::-1]
    return np.array([ordered[0], ordered[:5].mean(), ordered[len(ordered) // 4], ordered.mean()])


class Lists:
    """For each concept, a list of others."""

    def __init__(self, matrix: sparse.sparray) -> None:
        self.matrix = sparse.csr_array(matrix)
        self.sizes = np.diff(self.matrix.indptr)

    def __getitem__(self, row: int) -> np.ndarray:
        return self.matrix.indices[self.matrix.indptr[row] : self.matrix.indptr[row + 1]]

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lists end to end: each member's place in `rows`, and the member."""
        owners, entries = self.entries(rows)
        return owners, self.matrix.indices[entries]

    def entries(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = self.sizes[rows]
        owners = np.repeat(np.arange(len(rows)), sizes)
        starts = self.matrix.indptr[rows] - (np.cumsum(sizes) - sizes)
        return owners, np.arange(len(owners)) + starts[owners]


@dataclass(frozen=True)
class Query:
    """A new term. `likeness` is [views, n]: its cosine with each concept in each of `VIEWS`."""

    wording: Wording
    meaning: np.ndarray
    contrast: np.ndarray
    likeness: np.ndarray


class Index:
    """
    Args:
        arcs: [m, 2], parent and child.
    """

    def __init__(self, known: Descriptions, arcs: np.ndarray) -> None:
        self.known, self.arcs, self.size = known, arcs, len(known.concepts)
        down = sparse.csr_array((np.ones(len(arcs), bool), tuple(arcs.T)), (self.size,) * 2)
        self.children, self.parents = Lists(down), Lists(down.T)
        reach = step = self.parents.matrix
        self.depths = np.zeros(self.size, int)
        for _ in range(_GENERATIONS):
            self.depths += np.diff(step.indptr) > 0
            if not (step := step @ self.parents.matrix).nnz:
                break
            reach = reach + step
        self.ancestors = Lists(reach)
        self.descendants = np.bincount(reach.indices, minlength=self.size)
        self.leaves = np.flatnonzero((self.children.sizes == 0) & (self.parents.sizes > 0))
        self.wording: Callable[[int], Wording] = lru_cache(2**14)(
            lambda row: Wording(known.concepts[row])
        )
        # A cached method would make a cycle, which keeps a large index until the next collection.
        self._family_wordings: dict[int, tuple[float, float, float]] = {}

    def __reduce__(self) -> tuple[type["Index"], tuple[Descriptions, np.ndarray]]:
        """A Ray worker is sent these two, and works out the rest."""
        return Index, (self.known, self.arcs)

    def without(self, gone: np.ndarray) -> tuple["Index", list[np.ndarray]]:
        """The taxonomy as if it had never held these concepts, and their parents' places in it."""
        kept = np.ones(self.size, bool)
        kept[gone] = False
        rows, places = np.flatnonzero(kept), np.cumsum(kept) - 1
        rest = Index(self.known.take(rows), places[self.arcs[kept[self.arcs].all(axis=1)]])
        rest.wording = lambda row: self.wording(int(rows[row]))
        return rest, [places[self.parents[row][kept[self.parents[row]]]] for row in gone]

    def queries(self, new: Descriptions) -> Iterator[Query]:
        for block in new.blocks():
            contrasts = self.contrasted(block.meanings)
            views = [block.labels @ self.known.labels.T, block.meanings @ self.known.meanings.T]
            views.append(contrasts @ self.contrasts.T)
            views += [self._tokens[kind].cosines(block.tokens[kind]) for kind in SPELLINGS]
            for row, concept in enumerate(block.concepts):
                likeness = np.stack([view[row] for view in views])
                yield Query(Wording(concept), block.meanings[row], contrasts[row], likeness)

    def named(self, phrases: list[Words]) -> tuple[np.ndarray, np.ndarray]:
        """The concepts that have one of these as a name, each with the phrase's place."""
        names = self._tokens["names"]
        columns, found = names.columns(np.array(hashed(phrases), int))
        owners, concepts = names.holders.of(columns[found])
        few = np.arange(len(owners)) - np.searchsorted(owners, owners) < _NAMESAKES
        return concepts[few], np.flatnonzero(found)[owners[few]]

    def spelling_kernel(self, rows: np.ndarray) -> np.ndarray:
        """[k, k]: how alike these concepts are spelt."""
        owners, entries = self._spellings.entries(rows)
        matrix = self._spellings.matrix
        _, columns, counts = np.unique(
            matrix.indices[entries], return_inverse=True, return_counts=True
        )
        # A token that only one of them has adds to the diagonal alone, which is known to be 1.
        shared = counts[columns] > 1
        dense = np.zeros((len(rows), (counts > 1).sum()), np.float32)
        places = np.cumsum(counts > 1) - 1
        dense[owners[shared], places[columns[shared]]] = matrix.data[entries[shared]]
        kernel = dense @ dense.T
        np.fill_diagonal(kernel, 1)
        return kernel

    def family_wording(self, row: int) -> tuple[float, float, float]:
        """How far a concept's children share its head and its words, and are leaves."""
        if row in self._family_wordings:
            return self._family_wordings[row]
        parent, children = self.wording(row), self.children[row]
        below = [self.wording(child) for child in children[:_CHILDREN_READ].tolist()]
        heads = sum(child.core[-1] == parent.core[-1] for child in below)
        words = sum(len(child.content & parent.content) for child in below) / len(parent.content)
        leaves = np.count_nonzero(self.children.sizes[children] == 0) / max(len(children), 1)
        self._family_wordings[row] = heads / (len(below) + 0.5), words / (len(below) + 0.5), leaves
        return self._family_wordings[row]

    @cached_property
    def usual_closeness(self) -> np.ndarray:
        """The mean and the spread of a concept's `closeness` to the others."""
        if self.size == 1:
            return np.zeros(2 * len(CLOSENESS))
        labels, rows = self.known.labels, range(0, self.size, -(-self.size // _SAMPLED))
        cosines = zip(labels[rows] @ labels.T, rows, strict=True)
        found = [closeness(np.delete(one, row)) for one, row in cosines]
        return np.r_[np.mean(found, axis=0), np.std(found, axis=0)]

    @cached_property
    def contrasts(self) -> np.ndarray:
        return self.contrasted(self.known.meanings)

    @cached_property
    def families(self) -> tuple[np.ndarray, np.ndarray]:
        """[parents + 1, d] sums of children's contrasts, and each concept's row; 0 for a leaf."""
        fertile = self.children.sizes > 0
        sums = self.children.matrix[np.flatnonzero(fertile)].astype(np.float32) @ self.contrasts
        return np.vstack([0 * self.contrasts[:1], sums]), np.cumsum(fertile) * fertile

    def contrasted(self, meanings: np.ndarray) -> np.ndarray:
        mean, whitening = self._whitening
        whitened = (meanings - mean) @ whitening
        return unit(whitened, whitened)

    @cached_property
    def _whitening(self) -> tuple[np.ndarray, np.ndarray]:
        mean = self.known.meanings.sum(axis=0) / (self.size + _MEAN_SHRINKAGE)
        centred = self.known.meanings - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / (self.size + _COVARIANCE_SHRINKAGE))
        return mean, axes / np.sqrt(variances + _VARIANCE_FLOOR)

    @cached_property
    def _tokens(self) -> dict[str, "_Tokens"]:
        return {kind: _Tokens(counts) for kind, counts in self.known.tokens.items()}

    @cached_property
    def _spellings(self) -> Lists:
        scaled = [self._tokens[kind].rows * share**0.5 for kind, share in SPELLINGS.items()]
        return Lists(sparse.hstack(scaled, format="csr"))


def index_of(taxonomy: Taxonomy, options: Options) -> Index:
    """Concepts are numbered in the order of `taxonomy.graph`."""
    places = {id_: place for place, id_ in enumerate(taxonomy.graph)}
    arcs = np.array([(places[a], places[b]) for a, b in taxonomy.graph.edges], int).reshape(-1, 2)
    return Index(describe(list(taxonomy.concepts.values()), options), arcs)


class _Tokens:
    """TF-IDF over the hashes that occur. A new term's unseen tokens still count in its length."""

    def __init__(self, counts: sparse.csr_array) -> None:
        self._hashes, self._uses = np.unique(counts.indices, return_counts=True)
        self._size = counts.shape[0]
        self.rows = self._weighted(counts)
        self.holders = Lists(self.rows.T)

    def columns(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        return columns, self._hashes[columns] == hashes

    def cosines(self, counts: sparse.csr_array) -> np.ndarray:
        return (self._weighted(counts) @ self.holders.matrix).toarray()

    def _weighted(self, counts: sparse.csr_array) -> sparse.csr_array:
        columns, seen = self.columns(counts.indices)
        rarity = 1 + np.log((2 + self._size) / (1 + self._uses[columns] * seen))
        weights = (1 + np.log(counts.data)) * rarity
        owners = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        weights *= seen / np.sqrt(np.bincount(owners, weights**2))[owners]
        shape = counts.shape[0], len(self._hashes)
        return sparse.csr_array((weights.astype(np.float32), columns, counts.indptr), shape)
