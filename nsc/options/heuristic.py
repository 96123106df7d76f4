"""How clouds are compared: the heuristic and the kernel."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from nsc.errors import require_choice, require_integer, require_number

CORRELATIONS = ("pearson", "centered", "uncentered")


@dataclass(frozen=True)
class Heuristic:
    """A built-in heuristic, by name.

    Attributes:
        evidence: what `containment` reads: `combined`, `conceptor` or `head`.
        weights: a file that `nsc.fit` wrote, for `learned`; None takes the shipped one.
    """

    name: str = "auto"
    _: KW_ONLY
    evidence: str = "combined"
    weights: str | Path | None = None

    def __post_init__(self) -> None:
        require_choice("heuristic.evidence", self.evidence, ("combined", "conceptor", "head"))


@dataclass(frozen=True)
class Kernel:
    """`linear`, or a Gaussian (`rbf`) kernel approximated by `features` random features.

    `bandwidth` is relative to the typical distance between two states.
    """

    name: str = "linear"
    _: KW_ONLY
    features: int = 512
    bandwidth: float = 0.5

    def __post_init__(self) -> None:
        require_choice("kernel", self.name, ("linear", "rbf"))
        require_integer("kernel.features", self.features, least=2)
        require_number("kernel.bandwidth", self.bandwidth, positive=True)
