"""The config's keys and defaults, read from the dataclasses of the options.

A command's YAML takes them from the group `keys`: `all`, or a list such as [seed, contexts.min].
They are plain values and not Hydra's typed nodes, as the options' own checks explain more.
"""

from dataclasses import MISSING, fields
from typing import Any

from hydra.core.config_store import ConfigStore

from nsc.options.contexts import Corpus
from nsc.options.run import Options


def register() -> None:
    store = ConfigStore.instance()
    keys = option_keys()
    nodes = {"all": keys} | {key: {key: value} for key, value in keys.items()}
    nodes |= {f"contexts.{key}": {"contexts": {key: v}} for key, v in keys["contexts"].items()}
    for name, node in nodes.items():
        store.store(name, node, group="keys", package="_global_")


def option_keys() -> dict[str, Any]:
    keys = _defaults(Options)
    # In Python these are one value. The corpus carries some options that are keys already.
    keys["corpus"] = {key: value for key, value in _defaults(Corpus).items() if key not in keys}
    keys["states"] = {"path": None}
    keys["heuristic"]["_target_"] = None
    keys["examples"] = keys["constraints"]["taxonomy"] = None
    return keys


def _defaults(kind: Any) -> dict[str, Any]:
    values = {"name": kind.name} if hasattr(kind, "name") else {}
    for field in fields(kind):
        if field.metadata.get("config") is False:
            continue
        if field.default_factory is not MISSING:
            values[field.name] = _defaults(field.default_factory)
        else:
            values[field.name] = None if field.default is MISSING else field.default
    return values
