"""Keeping the passwords and tokens of URIs out of configs and messages.

A config holds a URI only in its masked form, `http://ann:***@host`. The whole URI lives in the
environment, where worker processes find it too, and `unmasked` fetches it just before it is used.
"""

import os
import re
from typing import Any
from urllib.parse import unquote

MASK = "***"
KEPT = "NSC_PRIVATE_URIS"
"""The variable in which a command keeps the whole URIs that it was given, one a line."""

_URI_VARIABLES = (KEPT, "MLFLOW_TRACKING_URI", "RAY_ADDRESS")
_SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "OPENAI_API_KEY")
# A URI among these keys names a concept, and must reach the results as it is.
_DATA_KEYS = ("terms.list", "gold.list", "constraints", "examples", "id_prefix")
_HARMLESS = "sslmode|sslrootcert|sslcert|ssl_ca|charset|driver|host|port|timeout|connect_timeout"
# The text before a secret, and the secret. A password may hold any sign, `@` and `/` too.
_SECRETS = (
    re.compile(r"(://[^/:]*:)((?:(?!://).)+)(?=@)"),
    re.compile(r"(^[\w.-]+:)([^/\s]+)(?=@[\w.-]+:\d)"),
    re.compile(r"(https?://)([^/:@]+)(?=@[^:@/]*(?::\d+)?(?:/|$))", re.IGNORECASE),
    re.compile(rf"([?&;#](?!(?:{_HARMLESS})=)[\w.-]+=)([^&]+)"),
)
# Masking a shorter secret wherever it stands would garble a message, and so give it away.
_SHORTEST = 4


def masked(uri: str) -> str:
    """The URI with `***` for its password and its query's values. Other text is unchanged."""
    for pattern in _patterns(uri):
        uri = pattern.sub(rf"\1{MASK}", uri)
    return uri


def masked_config(value: Any, key: str = "") -> Any:
    """A config, or the value at a dotted key, with each URI masked and kept for `unmasked`."""
    if key in _DATA_KEYS or key.partition(".")[0] in _DATA_KEYS:
        return value
    if isinstance(value, dict):
        return {k: masked_config(item, f"{key}.{k}".lstrip(".")) for k, item in value.items()}
    if isinstance(value, list):
        return [masked_config(item, key) for item in value]
    if not isinstance(value, str) or masked(value) == value:
        return value
    os.environ[KEPT] = "\n".join(dict.fromkeys([value, *os.environ.get(KEPT, "").splitlines()]))
    return masked(value)


def unmasked(uri: str) -> str:
    """The whole URI, if the environment holds one with this masked form."""
    if MASK not in uri:
        return uri
    return next((one for one in _known() if masked(one).rstrip("/") == uri.rstrip("/")), uri)


def masked_message(text: str) -> str:
    """A message without secrets, also where a library quotes one apart from its URI."""
    secrets = {os.environ.get(name, "").strip() for name in _SECRET_VARIABLES}
    for uri in _known():
        text = text.replace(uri, masked(uri))
        secrets |= {found[2] for pattern in _patterns(uri) for found in pattern.finditer(uri)}
    for secret in sorted(secrets | set(map(unquote, secrets)), key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = re.sub(rf"(?<![\w./-]){re.escape(secret)}(?![\w-])", MASK, text)
    return re.sub(r"\S*[^\s'\".,;:)]", lambda word: masked(word[0]), text)


def _patterns(uri: str) -> tuple[re.Pattern[str], ...]:
    if re.match("(sqlite|file):", uri):
        return ()
    return _SECRETS if "://" in uri else _SECRETS[1:2]


def _known() -> list[str]:
    return [uri for name in _URI_VARIABLES for uri in os.environ.get(name, "").splitlines()]
