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


class Analysis:
    """The tables that the views of one layer are drawn from."""

    def __init__(self, text: Text, layer: Layer) -> None:
        self.text, self.layer, self.k = text, layer, layer.k
        self.members = statistics.membership(text.words, layer.labels, self.k)
        self.spans = statistics.find_spans(layer.labels, text.sentence_of)
        self.cooccurrence = statistics.cooccurrence(self.spans, self.lefts(Brushes()), self.k)
        # Positions in the order of the membership table, so that each row owns a slice.
        self._positions = np.lexsort((layer.labels, text.words))
        self._firsts = np.r_[0, np.cumsum(self.members.counts)]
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
            lefts = self.lefts(Brushes(lengths=brushes.lengths))
            filtered = statistics.cooccurrence(self.spans, lefts, self.k)
        if not brushes.members:
            return {"cooccurrence": filtered.tolist(), "overlay": None}
        rows = self.selected_words(brushes.members)[self.members.words]
        clusters, shares = self.members.clusters[rows], self.members.shares[rows]
        overlay = {
            "words": np.bincount(clusters, minlength=self.k).tolist(),
            "density": statistics.density(clusters, shares, self.k).round(2).tolist(),
            "cooccurrence": statistics.cooccurrence(
                self.spans, self.lefts(brushes), self.k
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

    def lefts(self, brushes: Brushes) -> np.ndarray:
        """[spans], whether the brushes let a span count as the left one of a pair."""
        kept = np.ones(len(self.spans.starts), dtype=bool)
        if brushes.lengths:
            cluster, low, high = brushes.lengths
            lengths = self.spans.lengths
            kept &= (self.spans.clusters != cluster) | ((lengths >= low) & (lengths <= high))
        if brushes.members:
            kept &= self.spans.holding(self.selected_words(brushes.members)[self.text.words])
        return kept

    def word_clusters(self, word: int) -> list[Json]:
        """Where a word's occurrences fall, the commonest cluster first."""
        members = self.members
        rows = np.flatnonzero(members.words == word)
        return [
            {
                "cluster": int(members.clusters[row]),
                "count": int(members.counts[row]),
                "membership": float(members.shares[row]),
            }
            for row in rows[np.argsort(-members.counts[rows], kind="stable")]
        ]

    def telling_words(self, cluster: int, brush: Range | None = None) -> list[Json]:
        rows = statistics.telling(self.members, cluster)
        if brush:
            rows = rows[self.selected_words(brush)[self.members.words[rows]]]
        return [
            {
                "text": self._usual_form(row),
                "count": int(self.members.counts[row]),
                "membership": float(self.members.shares[row]),
            }
            for row in rows[:_TELLING_WORDS]
        ]

    def _describe(self, cluster: int) -> Json:
        rows = self.members.clusters == cluster
        return {
            "occurrences": int(self.members.counts[rows].sum()),
            "distinct": int(rows.sum()),
            "words": self.telling_words(cluster),
        }

    def _usual_form(self, row: int) -> str:
        """How a word is most often written in a cluster, so that names keep their capitals."""
        positions = self._positions[self._firsts[row] : self._firsts[row + 1]]
        forms = self.text.forms
        return Counter(forms[position] for position in positions.tolist()).most_common(1)[0][0]
