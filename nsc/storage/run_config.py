"""Saved configs: writing options as the config that `nsc.run` reads, and upgrading old ones."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nsc.concept import Concept
from nsc.options.columns import Columns
from nsc.options.credentials import masked_config
from nsc.options.heuristic import Heuristic
from nsc.options.run import SOLVERS, Options
from nsc.options.search import Anneal, Constraints, Objective
from nsc.taxonomy.gold import Gold


def to_config(
    terms: Mapping[str, Concept] | Sequence[str], gold: Gold | None, options: Options
) -> dict[str, Any]:
    """Where no config could repeat the run, `unrepeatable` says why."""
    config: dict[str, Any] = dict(vars(options))
    listed = map(_term, terms.values()) if isinstance(terms, Mapping) else terms
    config["terms"] = {"name": "seed", "file": None, "list": list(listed), "count": 50}
    config["corpus"] = {key: getattr(options.corpus, key, None) for key in ("path", "column")}
    config["states"] = {"path": options.states}
    if not isinstance(options.states, str | Path | None):
        config["states"] = {"path": None}
        config["unrepeatable"] = "its states were arrays in memory"
    if not isinstance(options.examples, str | Path):
        # The other files are spelt out, and a replay refuses a key that no input has.
        config |= {"sheet": None, "columns": Columns(), "hierarchy": None}
    if not options.chat:
        # A saved `chat: null` would refuse a later override of its keys.
        del config["chat"]
    own = options.heuristic
    config["heuristic"] = asdict(own if isinstance(own, Heuristic) else Heuristic())
    config["heuristic"]["_target_"] = None
    if not isinstance(own, Heuristic):
        config["heuristic"] |= (target := _target(own))
        if not target:
            config["unrepeatable"] = "its heuristic has no name that can be imported"
    config |= {"output_dir": None, "tracking": {"uri": None, "experiment": "nsc"}}
    config["tracking"]["upload_text"] = False
    return masked_config(plain(config | solving_config(gold, options)))


def solving_config(gold: Gold | None, options: Options) -> dict[str, Any]:
    """The keys that solving the same scores again can change."""
    return plain(
        {
            "gold": {"file": None, "list": gold and gold.arcs, "complete": gold and gold.complete},
            "solver": {"name": options.solver.name, **asdict(Anneal()), **asdict(options.solver)},
            "objective": {"name": options.objective.name, **options.objective.weights._asdict()},
            "constraints": options.constraints,
        }
    )


def solving_options(config: Mapping[str, Any], constraints: Constraints) -> Options:
    """The options that a result's graph was found with."""
    solver = dict(config.get("solver", {"name": Anneal.name}))
    kind = SOLVERS[solver.pop("name")]
    return Options(
        objective=Objective(**config.get("objective", {})),
        solver=Anneal(**solver) if kind is Anneal else kind(),
        constraints=constraints,
        seed=config.get("seed", 0),
    )


def upgraded(config: dict[str, Any]) -> dict[str, Any]:
    """A config that an earlier release saved, in today's terms. Missing keys take defaults."""
    if config.get("senses") in (False, "none", "off"):
        config = config | {"senses": None}
    contexts = config.get("contexts")
    whole = isinstance(contexts, dict) and {"relatedness", "corpus", "tracking"} <= config.keys()
    if whole and "sheet" not in config:
        # Its spectral heuristics read frames, and with breadth unless it says otherwise.
        config = {"breadth": True} | config
        if not config["breadth"] and config["contexts"].get("name") == "auto":
            name = "both" if config["corpus"].get("path") else "frames"
            config["contexts"] = config["contexts"] | {"name": name}
    return config


def _term(concept: Concept) -> str | dict[str, Any]:
    facts = {name: fact for name, fact in vars(concept).items() if fact}
    return facts if len(facts) > 1 else concept.label


def _target(heuristic: Any) -> dict[str, Any]:
    """The keys that build a user's heuristic again, or none if no keys would."""
    named, arguments = heuristic, {}
    if isinstance(heuristic, partial) and not heuristic.args:
        named, arguments = heuristic.func, heuristic.keywords
    elif not hasattr(heuristic, "__qualname__"):
        if not is_dataclass(heuristic) and getattr(heuristic, "__dict__", True):
            return {}
        named, arguments = type(heuristic), vars(heuristic)
    module, name = getattr(named, "__module__", ""), getattr(named, "__qualname__", "")
    found = module != "__main__" and getattr(sys.modules.get(module), name, None) is named
    simple = all(isinstance(value, str | int | float | None) for value in arguments.values())
    free = not {field.name for field in fields(Heuristic)} & set(arguments)
    return {"_target_": f"{module}.{name}", **arguments} if found and simple and free else {}


def plain(value: Any) -> Any:
    """The value in the types that YAML and JSON have."""
    if is_dataclass(value) and not isinstance(value, type):
        keys = (field.name for field in fields(value) if field.metadata.get("config", True))
        return {key: plain(getattr(value, key)) for key in keys}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else value
