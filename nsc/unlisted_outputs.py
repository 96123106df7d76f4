"""Telling NSC's files from the user's in a folder of the first release, which kept no list."""

import json
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

_RIVALS = ("random", "frequency", "cosine", "ends_in_parent", "gold_root", "random_weights")
# Each command wrote the first of its files first, so even a killed one left that.
_FILES = {
    "run": "graph.tsv graph.graphml graph.dot graph.ttl coverage.tsv parents.tsv metrics.json "
    "config.yaml scores.npz clouds.safetensors result.json report.html",
    "sweep": "study.db config.yaml best.yaml metrics.json trials.tsv split.tsv history.png "
    "importance.png",
    "evaluate": "predictions.tsv metrics.json results.tsv config.yaml "
    + " ".join(f"predictions.{name}.tsv" for name in _RIVALS),
    "explore": "index.npz clusters.tsv config.yaml",
    "senses": "senses.tsv senses.html config.yaml",
    "fit": "learned.safetensors config.yaml",
    "compare": "compare.html",
}
_PAGE = rb'<meta name="generator" content="NSC '
# What the first files hold, and those whose names any project may use.
_SIGNS = {
    "graph.tsv": rb"\Aparent\tchild\tscore\t",
    "parents.tsv": rb"\Achild\trank\tparent\tscore\tgain",
    "predictions.tsv": rb"\A(parent\tchild\tgold\tscore|tree\tparent\tchild\tscore)\t",
    "index.npz": rb"(?s)\APK.{28}meta\.npy",
    "senses.tsv": rb"\Asense\trank\tx\ty\t",
    "learned.safetensors": rb'"meta":"\{\\"format_version',
    "config.yaml": rb"(?m)^tracking:\s+uri: ",
    "metrics.json": rb'"(arcs|best_trial|format_version)": \d',
    "result.json": rb'\A(\Z|\{\s*"format_version": \d+,\s*"terms")',
    "report.html": _PAGE,
    "compare.html": _PAGE,
}
_HEAD_BYTES = 1 << 22


def recognise(folder: Path, expected: str | None = None) -> tuple[str, list[str]] | None:
    """The command that wrote here, and its files. Where several did, the expected one."""
    for command in sorted(_FILES, key=lambda name: name != expected):
        names = _FILES[command].split()
        if command == "run" and (index := _finished_run(folder)):
            return command, [n for n in names if n != "parents.tsv" or index.get("parents")]
        if _is_ours(folder / names[0]):
            found = [name for name in names if _is_ours(folder / name)]
            # One file alone is rather the user's copy, unless it is a whole result.
            if len(found) > 1 or scratch_files(folder) or command in ("sweep", "compare"):
                return command, found
    return None


def scratch_files(folder: Path) -> list[Path]:
    """What a process left that was killed while it wrote a file."""
    pattern = re.compile(r"\.[0-9a-f]{32}\.partial.*")
    return [path for path in folder.glob(".*.partial*") if pattern.fullmatch(path.name)]


def _finished_run(folder: Path) -> dict | None:
    with suppress(OSError, ValueError):
        if _is_ours(folder / "result.json"):
            return json.loads((folder / "result.json").read_bytes())
    return None


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.name == "study.db":
        uri = f"{path.absolute().as_uri()}?immutable=1"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as database:
            return ("nsc",) in database.execute("SELECT study_name FROM studies").fetchall()
        return False
    if path.name not in _SIGNS:
        return True
    with path.open("rb") as file:
        return re.search(_SIGNS[path.name], file.read(_HEAD_BYTES)) is not None
