"""The choice of engine."""

from dataclasses import KW_ONLY, dataclass

from nsc.errors import NSCError, require_choice


@dataclass(frozen=True)
class Engine:
    """`local`, or `ray` with the `address` of a running cluster; None starts one here."""

    name: str = "local"
    _: KW_ONLY
    address: str | None = None

    def __post_init__(self) -> None:
        require_choice("engine", self.name, ("local", "ray"))
        if self.address is not None and not isinstance(self.address, str):
            raise NSCError(f"engine.address={self.address} is not valid; give host:port, or auto.")
