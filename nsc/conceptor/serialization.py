"""A conceptor, or one for each of several layers, as a safetensors file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nsc.conceptor.space import Space
from nsc.errors import NSCError, require_version
from nsc.files import atomic
from nsc.options.model import Model

VERSION = 1
SINGLE = "one"
_KEY = "nsc.conceptor"
# Never trust_remote_code, which a file must not be able to grant.
_MODEL_KEYS = ("name", "revision", "weights", "dtype")


def write_conceptors(parts: Mapping[Any, Any], path: str | Path) -> None:
    """Write conceptors by layer, or a lone one under the key `SINGLE`."""
    path = Path(path).expanduser()
    if path.exists() and not (path.is_file() and (_index(path) or not path.stat().st_size)):
        raise NSCError(f"{path} exists, and is no conceptor that NSC saved; choose another name.")
    arrays, facts = {}, {}
    for part, one in parts.items():
        for name in ("basis", "values", "centre", "origin", "scale"):
            if (array := getattr(one, name)) is not None:
                arrays[f"{part}.{name}"] = np.ascontiguousarray(array)
        model = one.space and {key: getattr(one.space.model, key) for key in _MODEL_KEYS}
        facts[part] = {"aperture": one.aperture, "layer": one.layer, "model": model}
    index = json.dumps({"format_version": VERSION, "parts": facts}, default=str)
    with atomic(path) as scratch:
        scratch.write_bytes(save(arrays, metadata={_KEY: index}))


def read_conceptors(path: str | Path, model: Model | None) -> dict[Any, dict[str, Any]]:
    """The fields of each conceptor that `write_conceptors` wrote."""
    path = Path(path).expanduser()
    if not (index := _index(path)):
        raise NSCError(f"{path} is no saved conceptor; give a file that its save() wrote.")
    require_version(path, index.get("format_version"), VERSION)
    try:
        with safe_open(path, framework="numpy") as file:
            return {
                part if part == SINGLE else int(part): _fields(file, part, facts, model)
                for part, facts in index["parts"].items()
            }
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise NSCError(f"{path} is damaged ({error}); save the conceptor again.") from error


def _fields(file: Any, part: str, facts: dict[str, Any], model: Model | None) -> dict[str, Any]:
    def array(name: str) -> np.ndarray:
        return file.get_tensor(f"{part}.{name}")

    space, names = None, file.keys()
    if named := facts["model"]:
        model = model or Model(**{key: named[key] for key in _MODEL_KEYS})
        space = Space(model, facts["layer"], array("origin"), array("scale"))
    centre = array("centre") if f"{part}.centre" in names else None
    arrays = {"basis": array("basis"), "values": array("values"), "centre": centre}
    return arrays | {"space": space, "aperture": facts["aperture"]}


def _index(path: Path) -> dict[str, Any] | None:
    try:
        with safe_open(path, framework="numpy") as file:
            return dict(json.loads((file.metadata() or {})[_KEY]))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        return None
