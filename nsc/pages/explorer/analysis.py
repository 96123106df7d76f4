"""One layer's statistics, and what the two brushes select from them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nsc.pages.explorer import statistics
from nsc.pages.explorer.index import Layer
from nsc.pages.explorer.text import Text

Json = dict[str, Any]

_TELLING_WORDS = 24


class Range(NamedTuple):
    """Values from `low` to `high`, both included, in one cluster."""

    cluster: int
    low: float
    high: float


@dataclass(frozen=True)
class Brushes:
    """A range of membership, which selects words, and a range of span lengths."""

    members: Range | None = None
    lengths: Range | None = None

    def within(self, cluster: int) -> "Brushes":
        """Only those that were drawn in the cluster."""
        both = (self.members, self.lengths)
        return Brushes(*(brush if brush and brush.cluster == cluster else None for brush in both))


class Analysis:
    """The tables that the views of one layer are drawn from."""

    def __init__(self, text: Text, layer: Layer) -> None:
        self.text, self.layer, self.k = text, layer, layer.k
        self.members = statistics.membership(text.words, layer.labels, self.k)
        self.spans = statistics.find_spans(layer.labels, text.sentence_of)
        self.cooccurrence = statistics.cooccurrence(self.spans, self.k)
        # Positions in the order of the membership table, so that each row owns a slice.
        self._positions = np.lexsort((layer.labels, text.words))
        self._firsts = np.r_[0, np.cumsum(self.members.counts)]
        self._row_of = np.empty(len(text), dtype=np.int32)
        self._row_of[self._positions] = np.repeat(
            np.arange(len(self.members.counts)), self.members.counts
        )
        self.clusters = [self._describe(cluster) for cluster in range(self.k)]

    def overview(self) -> Json:
        curves = statistics.density(self.members.clusters, self.members.shares, self.k)
        return {
            "clusters": self.clusters,
            "density": curves.round(2).tolist(),
            "lengths": statistics.span_lengths(self.spans, self.k).tolist(),
            "cooccurrence": self.cooccurrence.tolist(),
            "arcs": self.layer.arcs,
        }

    def brushed(self, brushes: Brushes) -> Json:
        """The co-occurrences that the length brush leaves, and the selected words' overlays."""
        filtered = self.cooccurrence
        if brushes.lengths:
            # Only the brushed cluster's row and column change, so only they are counted again.
            cluster, alone = (
                brushes.lengths.cluster,
                BrushFilter(self, Brushes(lengths=brushes.lengths)),
            )
            filtered = filtered.copy()
            filtered[cluster] = filtered[:, cluster] = 0
            filtered += alone.grid(alone.spans_of(cluster), cluster)
        if not brushes.members:
            return {"cooccurrence": filtered.tolist(), "overlay": None}
        passing = BrushFilter(self, brushes)
        rows = self.selected_words(brushes.members)[self.members.words]
        clusters, shares = self.members.clusters[rows], self.members.shares[rows]
        overlay = {
            "words": np.bincount(clusters, minlength=self.k).tolist(),
            "density": statistics.density(clusters, shares, self.k).round(2).tolist(),
            "cooccurrence": passing.grid(
                np.flatnonzero(passing.holds), brushes.members.cluster
            ).tolist(),
        }
        return {"cooccurrence": filtered.tolist(), "overlay": overlay}

    def selected_words(self, brush: Range) -> np.ndarray:
        """[vocabulary], whether a word's membership of the brushed cluster is in the range."""
        members = self.members
        inside = (members.shares >= brush.low) & (members.shares <= brush.high)
        selected = np.zeros(len(self.text.vocabulary), dtype=bool)
        selected[members.words[inside & (members.clusters == brush.cluster)]] = True
        return selected

    def places(self, positions: np.ndarray) -> list[Json]:
        """Where some occurrences fall, the commonest cluster first."""
        counts = np.bincount(self.layer.labels[positions])
        return [
            {
                "cluster": cluster,
                "count": int(counts[cluster]),
                "membership": float(counts[cluster] / len(positions)),
            }
            for cluster in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        ]

    def occurrences(self, clusters: list[int], brushes: Brushes) -> np.ndarray:
        """The positions in some clusters that each one's own brushes leave."""
        labels = self.layer.labels
        kept = np.isin(labels, clusters)
        if brushes.lengths:
            kept &= np.repeat(BrushFilter(self, brushes).fits, self.spans.stops - self.spans.starts)
        if brushes.members:
            selected = self.selected_words(brushes.members)[self.text.words]
            kept &= selected | (labels != brushes.members.cluster)
        return np.flatnonzero(kept)

    def telling_words(self, cluster: int, brushes: Brushes) -> list[Json]:
        """With their counts in the spans that the cluster's own brushes leave."""
        members, own = self.members, brushes.within(cluster)
        counts = members.counts
        if own.lengths or own.members:
            rows = self._row_of[self.occurrences([cluster], own)]
            counts = np.bincount(rows, minlength=len(counts))
        return [
            {
                "text": self._usual_form(row),
                "count": int(counts[row]),
                "membership": float(members.shares[row]),
            }
            for row in statistics.telling(members, cluster, counts)[:_TELLING_WORDS]
        ]

    def _describe(self, cluster: int) -> Json:
        rows = self.members.clusters == cluster
        return {
            "occurrences": int(self.members.counts[rows].sum()),
            "distinct": int(rows.sum()),
            "words": self.telling_words(cluster, Brushes()),
        }

    def _usual_form(self, row: int) -> str:
        """How a word is most often written in a cluster, so that names keep their capitals."""
        positions = self._positions[self._firsts[row] : self._firsts[row + 1]]
        forms = self.text.forms
        return Counter(forms[position] for position in positions.tolist()).most_common(1)[0][0]


class BrushFilter:
    """Which spans, and which pairs of spans, pass the brushes.

    A brush tests the spans of its own cluster, on either side of a pair. Selected words also occur
    in other clusters: a pair with no span of the brushed one must hold such a word on its left.
    """

    def __init__(self, analysis: Analysis, brushes: Brushes) -> None:
        spans = self._spans = analysis.spans
        self._k, self._members = analysis.k, brushes.members
        # [spans]: whether each passes the length brush, and whether it holds a selected word.
        self.fits = self.holds = np.ones(len(spans.starts), dtype=bool)
        if brushes.lengths:
            cluster, low, high = brushes.lengths
            inside = (spans.lengths >= low) & (spans.lengths <= high)
            self.fits = (spans.clusters != cluster) | inside
        if brushes.members:
            selected = analysis.selected_words(brushes.members)
            self.holds = spans.holding(selected[analysis.text.words])

    def spans_of(self, cluster: int) -> np.ndarray:
        return np.flatnonzero((self._spans.clusters == cluster) & self.fits & self.holds)

    def pairs(self, lefts: np.ndarray, rights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        kept = self.fits[lefts] & self.fits[rights]
        if self._members:
            on_left = self._spans.clusters[lefts] == self._members.cluster
            on_right = self._spans.clusters[rights] == self._members.cluster
            kept &= np.where(on_right, self.holds[rights], self.holds[lefts])
            kept &= self.holds[lefts] | ~on_left
        return lefts[kept], rights[kept]

    def grid(self, among: np.ndarray, cluster: int) -> np.ndarray:
        """[left, right, spacing] counts of the passing pairs that start in the list `among`.

        The cluster's own column counts those that end in the list instead.
        """
        spans, k = self._spans, self._k
        own = among[spans.clusters[among] == cluster]
        counts = np.empty((k, k, statistics.SPACINGS), dtype=int)
        for spacing in range(statistics.SPACINGS):
            starting = self.pairs(*statistics.followed(spans, among, spacing))
            ending = self.pairs(*statistics.preceded(spans, own, spacing))
            counts[..., spacing] = statistics.count_pairs(spans, *starting, k)
            counts[:, cluster, spacing] = statistics.count_pairs(spans, *ending, k)[:, cluster]
        return counts
