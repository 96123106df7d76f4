"""The identity of a sweep's study that another release stored, in this release's terms."""

from collections.abc import Mapping
from typing import Any

# Format 1 knew these inputs by other fingerprints, so that equal ones cannot be recognised.
_FINGERPRINTED_ANEW = ("corpus.path", "examples", "constraints.taxonomy")


def migrated_identity(
    stored: Mapping[str, Any], version: int, wanted: Mapping[str, Any], *, named: bool
) -> dict[str, Any]:
    """The stored identity, with whatever an upgrade alone has changed taken from `wanted`.

    Args:
        named: whether the user named the study's folder, and so vouches for the inputs that
            cannot be compared.
    """
    if version > 1 and stored.get("release") == wanted.get("release"):
        return dict(stored)
    # Options come and go between releases, and their defaults change.
    kept = {key: value for key, value in stored.items() if key in wanted or "search." in key}
    was_default = stored.get("defaults", ())
    same = [key for key in wanted.get("defaults", ()) if key not in stored or key in was_default]
    if version == 1:
        same += ["model.revision", "definitions"]
        for key in _FINGERPRINTED_ANEW:
            given = {bool(stored.get(key)), bool(wanted.get(key))}
            same += [key] if given == {False} or (named and given == {True}) else []
        if stored.get("constraints.taxonomy") or stored.get("constraints.require"):
            # It also held out children whose parents were given.
            same.append("holdout")
    return kept | {key: wanted[key] for key in same if key in wanted}
