"""The choice of engine."""

from dataclasses import KW_ONLY, dataclass

from nsc.errors import require_choice


@dataclass(frozen=True)
class Engine:
    """`local`, or `ray` with the `address` of a running cluster."""

    name: str = "local"
    _: KW_ONLY
    address: str | None = None

    def __post_init__(self) -> None:
        require_choice("engine", self.name, ("local", "ray"))
