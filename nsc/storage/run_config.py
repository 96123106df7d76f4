"""Settings written out as the config that `nsc.run` reads."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.options.search import Anneal
from nsc.taxonomy.gold import Gold


def to_config(terms: Sequence[str], gold: Gold | None, options: Options) -> dict[str, Any]:
    config: dict[str, Any] = {f.name: getattr(options, f.name) for f in fields(options)}
    config["terms"] = {"name": "seed", "file": None, "list": terms, "count": 50}
    config["gold"] = {"file": None, "list": gold and gold.arcs, "complete": gold and gold.complete}
    config["corpus"] = options.corpus or {"path": None, "column": None}
    config["states"] = {"path": options.states and options.states.path}
    config["solver"] = {"name": options.solver.name, **asdict(Anneal()), **asdict(options.solver)}
    config["objective"] = {"name": options.objective.name, **options.objective.weights._asdict()}
    heuristic = options.heuristic
    if isinstance(heuristic, Heuristic):
        config["heuristic"] = asdict(heuristic) | {"_target_": None}
    else:
        named = heuristic if hasattr(heuristic, "__qualname__") else type(heuristic)
        target = f"{named.__module__}.{named.__qualname__}"
        config["heuristic"] = asdict(Heuristic()) | {"_target_": target}
    config |= {"output_dir": None, "tracking": {"uri": None, "experiment": "nsc"}}
    return plain(config)


def plain(value: Any) -> Any:
    """The value in the types that YAML and JSON have."""
    if is_dataclass(value) and not isinstance(value, type):
        return plain(asdict(value))
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else value
