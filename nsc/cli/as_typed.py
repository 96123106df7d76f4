"""Keeping text as it was typed, where Hydra or YAML would read a number, a flag or null.

`3.10` is a term and `2026_01` a folder, but both grammars make numbers of them before any schema
is applied. So such values are quoted before they are parsed.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

TEXT_KEYS = (
    *("output_dir", "cache_dir", "tracking.uri", "tracking.experiment", "engine.address"),
    *("terms.name", "terms.file", "terms.list", "gold.file", "gold.list", "examples"),
    *("corpus", "states", "constraints", "encoding", "language", "sheet", "id_prefix"),
    *("columns", "hierarchy"),
    *("contexts.frames", "contexts.reference", "heuristic.weights"),
    *("chat.model", "chat.url", "chat.requests", "chat.answers"),
    *("model.name", "model.revision", "model.module", "models"),
    *("benchmark.path", "benchmark.train", "benchmark.definitions", "benchmark.tops"),
    *("benchmark.fold", "benchmark.pos", "taxonomy", "train", "definitions", "term"),
    *("runs", "folder", "index.path", "prune", "hydra.run.dir", "hydra.sweep"),
)
"""The keys whose values are names, paths or terms, with all the keys below them."""

_TOKEN = re.compile(
    r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\$\{[^}]*\}|\\.|range\([^)]*\))"""  # Left alone.
    r"|(?:^|(?<=[\[({,])(?<!\\.))\s*(?:(?P<field>\w+)\s*:\s*)?(?P<word>[\w.+-]+(?=\s*(?:$|[,\])}])))?"
)
# OmegaConf reads these as numbers, though YAML 1.1 does not.
_EXPONENT = re.compile(r"[-+]?[\d_.]+[eE][-+]?\d+")
_OCTAL_OR_SEXAGESIMAL = re.compile(r"[-+]?(0\d+|\d+(:\d+)+)")


def is_text(key: str) -> bool:
    return any(f"{key}.".startswith(f"{text}.") for text in TEXT_KEYS)


def typed_override(override: str) -> str:
    """The override with quotes around each word of text that Hydra would change."""
    key, sign, value = override.partition("=")
    inner = name = key.lstrip("+~")
    pieces, done = [key, sign], 0
    for token in _TOKEN.finditer(value):
        before, word = value[: token.start()], token["word"]
        if token["field"]:
            if before.count("{") <= before.count("}"):
                continue  # Outside a dictionary, `a:1.10` is one word of text.
            inner = f"{name}.{token['field']}"
        unset = word == "null" and (token["field"] or before.count("[") <= before.count("]"))
        if word and not unset and is_text(inner) and _hydra_reads(word) != word:
            pieces += [value[done : token.start("word")], f"'{word}'"]
            done = token.end("word")
    return "".join([*pieces, value[done:]])


def misread_scalars(text: str, key: str = "") -> list[yaml.ScalarNode]:
    """The words of a YAML document that need quotes. The document stands at the dotted `key`."""
    found = {node.end_mark.index: node for node in _misread(yaml.compose(text), key, False)}
    return [found[end] for end in sorted(found)]


def typed_yaml(text: str) -> str:
    """The document with quotes around each word that YAML would change."""
    for node in reversed(misread_scalars(text)):
        end = node.end_mark.index
        text = f"{text[: end - len(node.value)]}'{node.value}'{text[end:]}"
    return text


def with_text(value: Any, key: str = "") -> Any:
    """A composed config in which a name such as 2024, which needs no quotes, is text too."""
    if isinstance(value, dict):
        return {k: with_text(item, f"{key}.{k}".lstrip(".")) for k, item in value.items()}
    if isinstance(value, list):
        return [with_text(item, key) for item in value]
    return str(value) if isinstance(value, int | float) and is_text(key) else value


def _hydra_reads(word: str) -> str:
    return str(OverridesParser.create().parse_rule(word, "primitive")) if word.isascii() else word


def _misread(node: yaml.Node | None, key: str, listed: bool) -> Iterator[yaml.ScalarNode]:
    if isinstance(node, yaml.MappingNode):
        for name, item in node.value:
            inner = key if name.value == "<<" else f"{key}.{name.value}".lstrip(".")
            yield from _misread(item, inner, False)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _misread(item, key, True)
    elif isinstance(node, yaml.ScalarNode) and node.value and not node.style:
        word, kind = node.value, node.tag.rpartition(":")[2]
        if not is_text(key):
            # `layer: 010` would be 8. As text it is read in decimal, or refused.
            changed = bool(_OCTAL_OR_SEXAGESIMAL.fullmatch(word))
        elif kind in ("int", "float", "bool"):
            changed = str(yaml.safe_load(word)) != word
        else:
            changed = listed if kind == "null" else bool(_EXPONENT.fullmatch(word))
        if changed:
            yield node
