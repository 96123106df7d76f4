"""The affine map from a conceptor's coordinates to a model's hidden states."""

from dataclasses import dataclass, replace

import numpy as np

from nsc.errors import NSCError
from nsc.options.model import LOADED, Model


@dataclass(frozen=True, eq=False)
class Space:
    """A point x stands for the state `origin + scale * x` at one layer of a text model."""

    model: Model
    layer: int
    origin: np.ndarray  # [d]
    scale: np.ndarray  # [d]

    @classmethod
    def raw(cls, model: Model, layer: int, width: int) -> "Space":
        return cls(model, layer, np.zeros(width), np.ones(width))

    @property
    def name(self) -> str:
        return str(self.model.name).removesuffix(LOADED)

    def moved(self, origin: np.ndarray, unit: np.ndarray | float) -> "Space":
        """The space whose 0 and 1 are these, in the present coordinates."""
        return replace(self, origin=self.origin + self.scale * origin, scale=self.scale * unit)

    def words(self, directions: np.ndarray, count: int, *, signed: bool) -> list[str]:
        from nsc.models.lens import words_along

        if self.model.loaded is None and str(self.model.name).endswith(LOADED):
            raise NSCError(
                f"This conceptor was made with a loaded {self.name}, which its file does not hold; "
                "give the model again, as in nsc.load_conceptor(path, model=encoder.options.model)."
            )
        steps = directions * self.scale
        return words_along(self.model, self.layer, self.origin, steps, count, signed=signed)


def common_space(first: Space | None, second: Space | None) -> Space | None:
    """Conceptors of different spaces still combine as matrices, but the result lies in neither."""
    if not first or not second or (first.name, first.layer) != (second.name, second.layer):
        return None
    # Batches of other sizes round differently.
    tolerance = 1e-3 * np.linalg.norm(first.scale) / len(first.scale) ** 0.5
    same = np.allclose(first.origin, second.origin, atol=tolerance)
    return first if same and np.allclose(first.scale, second.scale, rtol=1e-3) else None
