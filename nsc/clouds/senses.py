"""A word's senses: its cloud split by spectral clustering, and the words that tell them apart.

Each state is joined to its nearest neighbours, and a sense is a part of that graph which few
edges leave. K-means would sooner halve a common sense than find a rare one.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.vectors import unit
from nsc.text.inflection import singular
from nsc.text.word_lists import word_list

NEIGHBOURS = 5
MOST_SENSES = 6
GRAPH_SIZE = 256
"""States in the graph. Any further ones follow their neighbours in it."""

# An eigenvalue of the Laplacian, times the number of states, is about how many edges a cut takes.
_WIDEST_CUT = 4.0
_RESTARTS = 8

_WORD = r"[^\W\d_]{3,}"
_WORDS = 5
# A telling word is in this many of its sense's contexts, and passes Fisher's exact test at this p.
_LEAST_COUNT, _SIGNIFICANT = 3, 0.01


def split_senses(
    states: np.ndarray, k: int | None = None, seed: int = 0, forms: Sequence[str] = ()
) -> np.ndarray:
    """[N]: each state's sense, with 0 the commonest. With no `k`, there may be only one.

    `forms` says how the word is written in each context, so that "plants" is no sense of "plant".
    """
    points = unit(_level_forms(np.asarray(states, np.float64), forms))
    core = points[: max(GRAPH_SIZE, k or 0)]
    if k == 1 or len(core) < (2 if k else 3 * NEIGHBOURS):
        return np.zeros(len(points), int)
    values, vectors = _laplacian_spectrum(core)
    k = k or min(int(np.sum(values * len(core) < _WIDEST_CUT)), MOST_SENSES)
    if k == 1:
        return np.zeros(len(points), int)
    # scikit-learn takes a second to import, and most clouds have one sense.
    from sklearn.cluster import KMeans

    k_means = KMeans(min(k, len(core)), n_init=_RESTARTS, random_state=seed % 2**32)
    labels = k_means.fit_predict(unit(vectors[:, :k]))
    nearest = np.argsort(-points[len(core) :] @ core.T, axis=1)[:, :NEIGHBOURS]
    labels = np.append(labels, np.eye(k)[labels[nearest]].sum(axis=1).argmax(axis=1))
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def sense_members(cloud: Cloud, k: int | None = None, seed: int = 0) -> list[np.ndarray]:
    """The rows of each of a cloud's senses, the most typical first."""
    places = zip(cloud.contexts, cloud.spans, strict=False)
    labels = split_senses(cloud.states, k, seed, [text[a:b].lower() for text, (a, b) in places])
    return [nearest_centre(cloud.states, np.flatnonzero(labels == s)) for s in np.unique(labels)]


def best_substitutes(term: str, words: Sequence[str], fits: np.ndarray) -> list[list[str]]:
    """For each sense, the words that fit it best, among those that fit no other sense better.

    `fits` is [senses, words].
    """
    own, homes = {singular(word) for word in term.lower().split()}, fits.argmax(axis=0)
    chosen = []
    for sense, fit in enumerate(fits):
        found: dict[str, str] = {}
        for row in np.argsort(-fit, kind="stable"):
            word = words[row].lower()
            usable = re.fullmatch(_WORD, word) and word not in word_list("function_words")
            if homes[row] == sense and usable and singular(word) not in own:
                found.setdefault(singular(word), word)
            if len(found) == _WORDS:
                break
        chosen.append(list(found.values()))
    return chosen


def nearest_centre(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some of a cloud's rows, the most typical of them first."""
    offsets = states[rows] - states[rows].mean(axis=0)
    return rows[np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")]


def project(states: np.ndarray) -> np.ndarray:
    """[N, 2]: the states on their first two principal axes."""
    centred = states - states.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    plane = np.zeros((len(states), 2))
    plane[:, : len(states)] = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    return plane


def _level_forms(states: np.ndarray, forms: Sequence[str]) -> np.ndarray:
    """Shift each form's states onto those of the commonest form.

    The shift is measured between near neighbours, which share a sense. One between the forms'
    means would also remove the sense that only one form has.
    """
    names, which, counts = np.unique(list(forms), return_inverse=True, return_counts=True)
    levelled = states.copy()
    for form in range(len(names)):
        if form != counts.argmax():
            own, main = states[which == form], states[which == counts.argmax()]
            nearest = np.argsort(-unit(own) @ unit(main).T, axis=1)[:, :NEIGHBOURS]
            levelled[which == form] += main[nearest].mean(axis=(0, 1)) - own.mean(axis=0)
    return levelled


def _laplacian_spectrum(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rising eigenvalues, and the eigenvectors, of the graph's normalised Laplacian."""
    cosines = points @ points.T
    np.fill_diagonal(cosines, -np.inf)
    count = min(NEIGHBOURS, max(len(points) // 3, 1))
    edges = np.zeros_like(cosines)
    np.put_along_axis(edges, np.argsort(-cosines, axis=1, kind="stable")[:, :count], 1, axis=1)
    edges += edges.T
    scale = edges.sum(axis=1) ** -0.5
    return np.linalg.eigh(np.eye(len(points)) - edges * scale * scale[:, None])


@dataclass(frozen=True)
class WordSenses:
    """`members` holds each sense's rows of the cloud, the most typical first.

    `guessed` says that NSC chose the number of senses. `substitutes` are the words that the model
    would put in the term's place, by sense; a model without an output head has none.
    """

    term: str
    cloud: Cloud
    members: list[np.ndarray]
    occurrences: int
    provenance: dict[str, str]
    guessed: bool = False
    substitutes: Sequence[Sequence[str]] = ()

    @property
    def note(self) -> str:
        """What a reader must know of a guessed number of senses; empty for a given one."""
        count = len(self.members)
        if not self.guessed:
            return ""
        return (
            f"The number of senses, k={count}, is a guess that can leave meanings together. "
            f"If a sense mixes them, run again with k={count + 1} or k={count + 2}."
        )

    @property
    def names(self) -> list[str]:
        return [f"{self.term}#{sense + 1}" for sense in range(len(self.members))]

    def context(self, row: int) -> tuple[str, str, str]:
        """The text before the word, the word, and the text after it."""
        text, (start, end) = self.cloud.contexts[row], self.cloud.spans[row]
        return text[:start], text[start:end], text[end:]

    @property
    def labels(self) -> list[str]:
        """Each name, with the sense's first substitutes if the model has any."""
        pairs = zip_longest(self.names, self.substitutes)
        return [f"{name} ({', '.join(words[:3])})" if words else name for name, words in pairs]

    def telling_words(self) -> list[list[str]]:
        """For each sense, the words that its contexts hold more often than chance would explain.

        A lone sense has no others to differ from, and gets its commonest words.
        """
        from scipy.stats import hypergeom

        held = [Counter(w for row in rows for w in self._words(row)) for rows in self.members]
        anywhere, total = sum(held, Counter[str]()), len(self.cloud.states)
        telling = []
        for counts, rows in zip(held, self.members, strict=True):
            words = sorted(word for word in counts if counts[word] >= _LEAST_COUNT)
            own, overall = (np.array([of[word] for word in words]) for of in (counts, anywhere))
            chances = hypergeom.sf(own - 1, total, overall, len(rows)) * (len(held) > 1)
            ranked = np.lexsort((-own, chances))
            telling.append([words[i] for i in ranked if chances[i] < _SIGNIFICANT][:_WORDS])
        return telling

    def _words(self, row: int) -> set[str]:
        """A word that is common to every subject counts only beside the term, as in "left hand".

        Further off, it parts styles of writing and not senses.
        """
        before, term, after = (part.lower() for part in self.context(row))
        words = set(re.findall(_WORD, f"{before} {after}")) - word_list("general_words")
        words.update(re.findall(rf"({_WORD})[ -]$", before), re.findall(rf"^[ -]({_WORD})", after))
        return words.difference(f"{term} {self.term.lower()}".split(), word_list("function_words"))
