"""A concept in a model's own coordinates: its members' states, set against a background."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.extraction import Part
from nsc.clouds.sources import extraction_for
from nsc.conceptor import Conceptor
from nsc.conceptor.layered import LayeredConceptor
from nsc.conceptor.space import Space
from nsc.options.run import Options
from nsc.text.frames import Frame, load_frames, load_reference
from nsc.text.passage import Passage

# These three were chosen by hand, with GPT-2 on the tuning categories of experiments/causal.py.
APERTURE = 10.0
DAMPING = 0.02
"""How far directions are damped for their variance in the background, relative to the mean's."""

SPREAD = 0.1
"""What the members' differences count for, beside their mean. Erasing those costs perplexity."""

_CONTEXTS = ("The {term}", "I saw {a term}", "We discussed {terms}", "Look at this {term}")
_ORDINARY = Path(__file__).parents[1] / "text" / "data" / "ordinary.txt"


class Contrast:
    """The background at some layers: other nouns, whose mean is the origin, and ordinary text.

    A plain conceptor of a few words also holds what all words share, and erasing that harms the
    model. So the members' states first pass through NOT the background's conceptor.
    """

    def __init__(
        self, options: Options, layers: Sequence[int], against: Sequence[str] = ()
    ) -> None:
        self._model, self._layers = options.model, layers
        self._extraction = extraction_for(options)
        self._frames = tuple(Frame("neutral", text, options.language) for text in _CONTEXTS)
        if path := options.contexts.frames:
            slot = self._extraction.info.slot
            self._frames = load_frames(path, "is_a", slot, options.language, options.encoding)
        nouns = self._states(
            against or load_reference(options.contexts.reference, options.encoding)
        )
        text = self._read([[passage] for passage in _ordinary_text()], layers)
        self._others = {layer: np.vstack([nouns[layer], text[layer]]) for layer in layers}
        self._spaces, self._backgrounds = {}, {}
        for layer in layers:
            origin = nouns[layer].mean(axis=0, dtype=float)
            parts = [(part[layer] - origin) / len(part[layer]) ** 0.5 for part in (nouns, text)]
            length = float(np.linalg.norm(parts[0])) or 1.0
            self._spaces[layer] = Space(self._model, layer, origin, np.full(len(origin), length))
            both = np.vstack(parts)
            variances, axes = np.linalg.eigh(both.T @ both)
            self._backgrounds[layer] = axes, variances.clip(min=0) / (variances.mean() or 1.0)

    def concept(
        self,
        terms: Sequence[str],
        aperture: float | str = APERTURE,
        damping: float = DAMPING,
        spread: float = SPREAD,
    ) -> LayeredConceptor:
        members, conceptors = self._states(terms), {}
        for layer, space in self._spaces.items():
            points = (members[layer] - space.origin) / space.scale
            axes, variances = self._backgrounds[layer]
            centre = points.mean(axis=0)
            points = centre + spread * (points - centre)
            left = (points @ axes / (1 + damping * variances)) @ axes.T
            size = np.linalg.norm(left) / len(left) ** 0.5 or 1.0
            fitted = Conceptor.fit(left / size, aperture=aperture)
            conceptors[layer] = replace(fitted, space=space, centre=centre)
        samples = {layer: (members[layer], self._others[layer]) for layer in members}
        return LayeredConceptor(conceptors, samples)

    def _states(self, terms: Sequence[str]) -> dict[int, np.ndarray]:
        groups = [[frame.fill(term) for frame in self._frames] for term in terms]
        return self._read(groups, self._layers)

    def _read(self, groups: list[list[Passage]], layers: Sequence[int]) -> dict[int, np.ndarray]:
        found: dict[tuple[int, Part], np.ndarray] = {}
        self._extraction.fetch(
            groups,
            layers,
            lambda index, layer, entry: found.update({(index, layer): entry.arrays["states"]}),
            pack=lambda _, layer, states: Entry({"states": states.spans[int(layer)]}),
            description="Terms in context",
        )
        return {layer: np.vstack([found[n, layer] for n in range(len(groups))]) for layer in layers}


def _ordinary_text() -> list[Passage]:
    """Every word and stop, except a line's first."""
    return [
        Passage(line, tuple(word.span() for word in re.finditer(r"\w+|[.,]", line))[1:])
        for line in _ORDINARY.read_text(encoding="utf-8").splitlines()
    ]
