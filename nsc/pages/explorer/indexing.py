"""Which layers are indexed, and how they are clustered."""

from dataclasses import dataclass

from nsc.errors import NSCError, require_integer
from nsc.models.hub import resolve_layer
from nsc.models.states import ModelInfo

MAX_CLUSTERS = 100
"""Each cluster needs a glyph that can be told from the others."""


@dataclass(frozen=True, kw_only=True)
class Indexing:
    """`layer` is a number, a list of them, `all`, or `auto` for four evenly spaced layers."""

    layer: int | str | list[int] = "auto"
    k: int = 50
    restarts: int = 4

    def __post_init__(self) -> None:
        require_integer("k", self.k, least=2)
        require_integer("restarts", self.restarts, least=1)
        if self.k > MAX_CLUSTERS:
            raise NSCError(f"k={self.k} is too many clusters to show; give at most {MAX_CLUSTERS}.")
        listed = self.layer if isinstance(self.layer, list) else [self.layer]
        if self.layer not in ("auto", "all") and {type(layer) for layer in listed} != {int}:
            raise NSCError(
                f"layer={self.layer} is not valid; give a number, a list like [3,6], all or auto."
            )

    def layers(self, info: ModelInfo) -> list[int]:
        if self.layer == "all":
            return list(range(info.depth + 1))
        if self.layer == "auto":
            return sorted({-(-info.depth * quarter // 4) for quarter in (1, 2, 3, 4)})
        listed = self.layer if isinstance(self.layer, list) else [int(self.layer)]
        return sorted({resolve_layer(info, layer) for layer in listed})
