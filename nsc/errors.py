"""The error that users can put right, and the checks that options share."""

import math
from collections.abc import Iterable
from numbers import Integral, Real


class NSCError(ValueError):
    """Bad input or a failed resource. The message is one line: the cause, then the fix."""


def require_choice(key: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if value not in allowed:
        listed = ", ".join("null" if choice is None else str(choice) for choice in allowed)
        raise NSCError(f"{key}={value} is unknown; choose one of: {listed}.")


def require_integer(key: str, value: object, *, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise NSCError(f"{key}={value} is not valid; give a whole number of at least {least}.")


def require_number(key: str, value: object, *, positive: bool = False) -> None:
    """Accept a finite number that is at least 0, or above 0 when `positive`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not math.isfinite(number) or number < 0 or (positive and number == 0):
        bound = "above 0" if positive else "of at least 0"
        raise NSCError(f"{key}={value} is not valid; give a finite number {bound}.")


def require_flag(key: str, value: object) -> None:
    if not isinstance(value, bool):
        raise NSCError(f"{key}={value} is not valid; give true or false.")


def require_version(what: object, found: object, supported: int) -> None:
    """Refuse a stored format that a later release wrote."""
    if not str(found).isdecimal() or int(str(found)) > supported:
        raise NSCError(
            f"{what} has format version {found}, and this release reads up to {supported}; "
            "upgrade NSC to open it."
        )
