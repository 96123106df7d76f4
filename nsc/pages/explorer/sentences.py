"""The sentences and phrases behind a selection."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from nsc.pages.explorer import statistics
from nsc.pages.explorer.analysis import Analysis, Brushes, BrushFilter, Json
from nsc.pages.explorer.text import Occurrences, Text

PAGE = 12
"""Sentences in one answer."""

_PHRASES = 12
_PAIRINGS = 12


class GridCell(NamedTuple):
    """A cell of the co-occurrence grid, and a spacing."""

    left: int
    right: int
    spacing: int


def pair_matches(analysis: Analysis, pair: GridCell, brushes: Brushes) -> np.ndarray:
    """[matches, 2, 2]: the start and stop of each left span and of its right span."""
    spans = analysis.spans
    among = np.flatnonzero(spans.clusters == pair.left)
    lefts, rights = BrushFilter(analysis, brushes).pairs(
        *statistics.followed(spans, among, pair.spacing)
    )
    both = np.stack([lefts, rights], axis=1)[spans.clusters[rights] == pair.right]
    return np.stack([spans.starts[both], spans.stops[both]], axis=2)


def cluster_matches(analysis: Analysis, cluster: int, brushes: Brushes) -> np.ndarray:
    """[matches, 1, 2]: the cluster's spans that its own brushes leave."""
    spans = analysis.spans
    kept = BrushFilter(analysis, brushes.within(cluster)).spans_of(cluster)
    return np.stack([spans.starts[kept], spans.stops[kept]], axis=1)[:, None]


def word_matches(analysis: Analysis, found: Occurrences, cluster: int | None) -> np.ndarray:
    """[matches, 1, 2]: a word's or a phrase's occurrences, in one cluster or in all."""
    matches = np.stack([found.starts, found.stops], axis=1)[:, None]
    return (
        matches if cluster is None else matches[analysis.layer.labels[found.positions] == cluster]
    )


def sentence_page(analysis: Analysis, matches: np.ndarray, offset: int) -> Json:
    """Some of the sentences that hold a match, in reading order."""
    text = analysis.text
    homes = text.sentence_of[matches[:, 0, 0]]
    sentences = np.unique(homes)

    def describe(sentence: int) -> Json:
        first, last = text.bounds[sentence : sentence + 2]
        offsets = text.offsets[first:last]
        return {
            "number": sentence,
            "words": text.forms[first:last],
            "spaces": [*(offsets[1:, 0] > offsets[:-1, 1]).tolist(), False],
            "clusters": analysis.layer.labels[first:last].tolist(),
            "matches": (matches[homes == sentence] - first).tolist(),
        }

    return {
        "matches": len(matches),
        "total": len(sentences),
        "sentences": [describe(number) for number in sentences[offset : offset + PAGE].tolist()],
    }


def common_phrases(text: Text, matches: np.ndarray) -> list[Json]:
    """The commonest wordings of the matches that are longer than a word."""
    matches = matches[matches[:, -1, 1] - matches[:, 0, 0] > 1]
    # Slices of bytes hash far faster than tuples of words.
    words, places = text.words.tobytes(), matches * text.words.itemsize
    columns = [
        [words[start:stop] for start, stop in zip(*part.T.tolist(), strict=True)]
        for part in places.swapaxes(0, 1)
    ]
    wordings = list(zip(*columns, strict=True))
    return [
        {"text": _quote(text, matches[wordings.index(wording)]), "count": count}
        for wording, count in Counter(wordings).most_common(_PHRASES)
    ]


def lifts(cooccurrence: np.ndarray) -> np.ndarray:
    """Each count over the count that independent left and right clusters would give."""
    margins = cooccurrence.sum(axis=1, keepdims=True) * cooccurrence.sum(axis=0, keepdims=True)
    return cooccurrence * cooccurrence.sum(axis=(0, 1)) / margins.clip(min=1)


def strongest_pairings(analysis: Analysis) -> list[Json]:
    """Adjacent clusters that pair beyond chance in many different wordings.

    Counting wordings, not occurrences, keeps "of the" from crowding out the open classes.
    """
    spans, words, k = analysis.spans, analysis.text.words, analysis.k
    lefts = np.flatnonzero(spans.following > 0)
    cells = spans.clusters[lefts] * k + spans.clusters[lefts + 1]
    size = len(analysis.text.vocabulary)
    joins = words[spans.stops[lefts] - 1] * size + words[spans.starts[lefts + 1]]
    variety = np.bincount(np.unique(joins * k * k + cells) % (k * k), minlength=k * k)
    lift = lifts(analysis.cooccurrence)[..., 0].ravel()
    weights = variety * np.log(lift.clip(min=1))
    pairings = []
    for cell in np.argsort(-weights, kind="stable")[:_PAIRINGS].tolist():
        if weights[cell] > 0:
            pair = GridCell(cell // k, cell % k, 0)
            matches = pair_matches(analysis, pair, Brushes())
            examples = [phrase["text"] for phrase in common_phrases(analysis.text, matches)[:3]]
            pairings.append(
                {"pair": pair, "count": len(matches), "lift": lift[cell], "examples": examples}
            )
    return pairings


def _quote(text: Text, match: np.ndarray) -> str:
    if match[0, 1] >= match[-1, 0]:
        return text.quote(match[0, 0], match[-1, 1])
    return " … ".join(text.quote(start, stop) for start, stop in match)
