"""One concept at several layers of a model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from nsc.conceptor.algebra import Conceptor
from nsc.conceptor.serialization import SINGLE, read_conceptors, write_conceptors
from nsc.errors import NSCError
from nsc.options.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class LayeredConceptor(Mapping[int, Conceptor]):
    """A conceptor for each layer, with the algebra of one. `Encoder.concept` makes these.

    Attributes:
        samples: by layer, the model's states of the members and of the background, for LEACE.
    """

    conceptors: Mapping[int, Conceptor]
    samples: Mapping[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def words(self, count: int = 10) -> list[str]:
        """The words that it stands for at its last layer."""
        return self[max(self)].words(count)

    def adapted(self, factor: float) -> "LayeredConceptor":
        return replace(self, conceptors={layer: self[layer].adapted(factor) for layer in self})

    def similarity(self, other: "LayeredConceptor") -> float:
        """The mean over the layers."""
        self._require_layers(other)
        return float(np.mean([self[layer].similarity(other[layer]) for layer in self]))

    def shared(self, other: "LayeredConceptor") -> "LayeredConceptor":
        return self._each(Conceptor.shared, other)

    def without(self, other: "LayeredConceptor") -> "LayeredConceptor":
        return self._each(Conceptor.without, other)

    def save(self, path: str | Path) -> None:
        """Write a safetensors file, which `nsc.load_conceptor` reads back."""
        write_conceptors(self, path)

    def __and__(self, other: "LayeredConceptor") -> "LayeredConceptor":
        return self._each(Conceptor.__and__, other)

    def __or__(self, other: "LayeredConceptor") -> "LayeredConceptor":
        return self._each(Conceptor.__or__, other)

    def __invert__(self) -> "LayeredConceptor":
        return LayeredConceptor({layer: ~self[layer] for layer in self})

    def __getitem__(self, layer: int) -> Conceptor:
        return self.conceptors[layer]

    def __iter__(self) -> Iterator[int]:
        return iter(self.conceptors)

    def __len__(self) -> int:
        return len(self.conceptors)

    def __repr__(self) -> str:
        last, quota = self[max(self)], np.mean([one.quota for one in self.values()])
        model = f" of {last.space.name}" if last.space else ""
        return (
            f"<nsc conceptors: rank {len(last.values)} of {last.width}, mean quota {quota:.3g}, "
            f"layers {', '.join(map(str, self))}{model}>"
        )

    def _require_layers(self, other: "LayeredConceptor") -> None:
        if not isinstance(other, LayeredConceptor) or set(self) != set(other):
            raise NSCError(f"{self} and {other} do not combine; make both at the same layers.")

    def _each(
        self, combine: Callable[[Conceptor, Conceptor], Conceptor], other: "LayeredConceptor"
    ) -> "LayeredConceptor":
        self._require_layers(other)
        return LayeredConceptor({layer: combine(self[layer], other[layer]) for layer in self})


def load_conceptor(path: str | Path, *, model: Any = None) -> Any:
    """Open what a conceptor's `save` wrote.

    Args:
        model: the one to read its words with, if not the one that the file names.
    """
    found = read_conceptors(path, model if isinstance(model, Model | None) else Model(model))
    parts = {part: Conceptor(**fields) for part, fields in found.items()}
    return parts.get(SINGLE) or LayeredConceptor(parts)
