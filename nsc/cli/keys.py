"""The groups and keys of conf/, and what to tell a user who names another."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nsc.cli.overrides import key_of
from nsc.cli.schema import option_keys
from nsc.errors import NSCError

# A wheel holds conf/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
CONF_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

# The key that people mean when they give a group a name or path of their own.
_MEANT = {
    "model": "name",
    "terms": "file",
    "gold": "file",
    "corpus": "path",
    "states": "path",
    "tracking": "uri",
    "heuristic": "_target_",
}

Options = dict[str, list[str]]


def group_options(extra_dir: Path | None = None) -> Options:
    options: dict[str, set[str]] = {}
    for folder in filter(None, (CONF_DIR, extra_dir)):
        for path in folder.glob("*/*.yaml"):
            # A folder of runs is no group: a user's folder only adds to the groups of conf/.
            if (CONF_DIR / path.parent.name).is_dir() and not path.name.startswith("_"):
                options.setdefault(path.parent.name, set()).add(path.stem)
    return {group: sorted(names) for group, names in sorted(options.items())}


def checked(override: str, options: Options) -> str:
    """The override, unless it would remove a key or put a plain value in a group's place."""
    key, value = key_of(override), override.partition("=")[2].strip("'\"")
    if override.startswith("~") and not key.startswith("hydra"):
        raise NSCError(f"{override} would remove a key that NSC reads; write {key}=null.")
    meant = f"{key}.{_MEANT[key]}={value}" if key in _MEANT else None
    if key in options:
        optional = key in ("experiment", "benchmark") and value == "null"
        if value.removesuffix(".yaml") not in options[key] and not optional:
            own = f"; for your own, write {meant}" if meant else "."
            raise NSCError(
                f"{key}={value} is unknown; choose one of: {', '.join(options[key])}{own}"
            )
        # Many Hydra projects need `+experiment=`, so hands type it.
        return override.lstrip("+")
    group = option_keys().get(key)
    if (meant or isinstance(group, dict)) and not value.startswith("{"):
        meant = meant or ", ".join(f"{key}.{name}" for name in group or ())
        raise NSCError(f"{key} is a group of keys; set {meant}")
    return override


def dotted_keys(node: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield f"{prefix}{key}"
            yield from dotted_keys(value, f"{prefix}{key}.")


def require_key(key: str, known: list[str], where: str = "") -> None:
    if key not in known:
        near = [k for k in known if k.endswith(f".{key}")] or difflib.get_close_matches(key, known)
        fix = f"did you mean {near[0]}?" if near else "see --help for the keys."
        raise NSCError(f"The key {key}{where} is unknown; {fix}")
