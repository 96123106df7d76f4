"""Writing files whole or not at all."""

import csv
import hashlib
import json
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nsc.errors import NSCError

# A spreadsheet would run such a cell as a formula, or NSC would skip its row as a comment.
_NEEDS_GUARD = re.compile(r"'*(?:[=+\-@\t\r]|#(?:\s|#|$)|```)")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` once the block has succeeded."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise NSCError(
            f"Cannot write {path}: {error.strerror or error}; "
            "free some space or choose a folder that you can write to."
        ) from error


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def write_config(path: Path, values: dict[str, Any]) -> None:
    """Write resolved values as YAML that OmegaConf reads back unchanged."""
    from omegaconf import OmegaConf

    write_text(path, OmegaConf.to_yaml(literal(values)))


def literal(value: Any) -> Any:
    """Escape `${`, so that OmegaConf does not take text that holds it for an interpolation."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 TSV. Text that a spreadsheet would run gets a leading apostrophe."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(header)
        writer.writerows([_cell(value) for value in row] for row in rows)


def guarded(text: str) -> str:
    """Text as a cell that stays text. An apostrophe that looks like a guard gets one too."""
    return "'" + text if _NEEDS_GUARD.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell


def _cell(value: object) -> object:
    return guarded(value) if isinstance(value, str) else value


def digest(*parts: object) -> str:
    """A stable name for JSON-like content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
