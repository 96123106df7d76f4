"""The statistics of a labelled text: membership, spans and their co-occurrence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

SPACINGS = 5
"""Pairs of spans are counted with 0 to 4 other spans between them."""

LENGTHS = 8
"""The last length stands for every span of that many words or more."""

DENSITY_GRID = np.linspace(0, 1, 51)
BANDWIDTH = 0.04


@dataclass(frozen=True)
class Membership:
    """The m pairs (w, l) with c(w, l) above zero, sorted by word."""

    words: np.ndarray  # [m]
    clusters: np.ndarray  # [m]
    counts: np.ndarray  # [m], c(w, l)
    shares: np.ndarray  # [m], p(w, l)


@dataclass(frozen=True)
class Spans:
    """The s maximal runs of one label within a sentence, in reading order."""

    starts: np.ndarray  # [s], positions
    stops: np.ndarray  # [s]
    clusters: np.ndarray  # [s]
    following: np.ndarray  # [s], how many more spans its sentence holds

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.minimum(self.stops - self.starts, LENGTHS)

    def holding(self, marked: np.ndarray) -> np.ndarray:
        """[s], whether a span holds one of the marked [n] positions."""
        return np.logical_or.reduceat(marked, self.starts)


def membership(words: np.ndarray, labels: np.ndarray, k: int) -> Membership:
    keys, counts = np.unique(words.astype(np.int64) * k + labels, return_counts=True)
    return Membership(keys // k, keys % k, counts, counts / np.bincount(words)[keys // k])


def density(clusters: np.ndarray, shares: np.ndarray, k: int) -> np.ndarray:
    """[k, grid]: Gaussian kernel sums, whose area over [0, 1] is each cluster's count of words."""
    distinct, which = np.unique(shares, return_inverse=True)
    counts = np.bincount(clusters * len(distinct) + which, minlength=k * len(distinct))
    # Mirroring at both ends keeps the mass that most words have at exactly 1 inside the range.
    centres = np.stack([distinct, -distinct, 2 - distinct])[..., None]
    kernels = np.exp(-0.5 * ((DENSITY_GRID - centres) / BANDWIDTH) ** 2).sum(axis=0)
    return counts.reshape(k, len(distinct)) @ kernels / (BANDWIDTH * np.sqrt(2 * np.pi))


def find_spans(labels: np.ndarray, sentence_of: np.ndarray) -> Spans:
    changes = (labels[1:] != labels[:-1]) | (sentence_of[1:] != sentence_of[:-1])
    starts = np.flatnonzero(np.r_[True, changes])
    sentences = sentence_of[starts]
    following = np.searchsorted(sentences, sentences, side="right") - np.arange(len(starts)) - 1
    return Spans(starts, np.r_[starts[1:], len(labels)], labels[starts].astype(int), following)


def span_lengths(spans: Spans, k: int) -> np.ndarray:
    """[k, LENGTHS]: each cluster's number of spans of 1, 2, ... words."""
    keys = spans.clusters * LENGTHS + spans.lengths - 1
    return np.bincount(keys, minlength=k * LENGTHS).reshape(k, LENGTHS)


def followed(spans: Spans, among: np.ndarray, spacing: int) -> tuple[np.ndarray, np.ndarray]:
    """The left and right spans of the pairs at a spacing whose left one is in the list `among`."""
    lefts = among[spans.following[among] > spacing]
    return lefts, lefts + spacing + 1


def preceded(spans: Spans, among: np.ndarray, spacing: int) -> tuple[np.ndarray, np.ndarray]:
    """The same, for the pairs whose right span is in the list."""
    return followed(spans, among[among > spacing] - spacing - 1, spacing)


def count_pairs(spans: Spans, lefts: np.ndarray, rights: np.ndarray, k: int) -> np.ndarray:
    """[left cluster, right cluster]"""
    keys = spans.clusters[lefts] * k + spans.clusters[rights]
    return np.bincount(keys, minlength=k * k).reshape(k, k)


def cooccurrence(spans: Spans, k: int) -> np.ndarray:
    """[left, right, spacing] counts."""
    every = np.arange(len(spans.starts))
    counts = [count_pairs(spans, *followed(spans, every, gap), k) for gap in range(SPACINGS)]
    return np.stack(counts, axis=-1)


def telling(members: Membership, cluster: int, counts: np.ndarray) -> np.ndarray:
    """A cluster's rows of the membership table, the most telling of the `counts` [m] first.

    A word's weight is its part in the divergence of the cluster's words from the text's, so it
    must be both frequent in the cluster and more at home there than other words are.
    """
    own = members.clusters == cluster
    chance = members.counts[own].sum() / members.counts.sum()
    rows = np.flatnonzero(own & (counts > 0))
    weights = counts[rows] * np.log(members.shares[rows] / chance)
    return rows[np.argsort(-weights, kind="stable")]
