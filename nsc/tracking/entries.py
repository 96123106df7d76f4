"""Fitting configs and metrics to what MLflow accepts."""

import re
from collections.abc import Mapping
from typing import Any

from nsc.options.credentials import masked_config

# MLflow's limits, in characters.
_NAME_LENGTH = 250
_VALUE_LENGTH = 6000


def entry_name(name: str) -> str:
    """A name that MLflow takes on every system: `P@1` becomes `P_at_1`."""
    plain = re.sub(r"[^\w/.\- ]", "_", name.replace("@", "_at_"))[:_NAME_LENGTH]
    # A name must also be a plain relative path.
    return "/".join(re.sub(r"^\.+|^$", "_", part, count=1) for part in plain.split("/"))


def entry_text(value: object, key: str = "") -> str:
    """A value as the config spells it. A long one shows that it was cut; config.yaml is whole."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = str(masked_config(value, key))
    return text if len(text) <= _VALUE_LENGTH else text[: _VALUE_LENGTH - 3] + "..."


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat
