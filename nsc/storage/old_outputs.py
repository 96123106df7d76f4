"""Recognising an output folder that has no list of its files, as release 0.1 wrote them."""

import re
from pathlib import Path

_BASELINES = ("random", "frequency", "cosine", "ends_in_parent", "gold_root", "random_weights")
# Each command wrote the first of its files first, so even a killed one left that.
_FILES = {
    "run": "graph.tsv graph.graphml graph.dot graph.ttl coverage.tsv parents.tsv metrics.json "
    "config.yaml scores.npz clouds.safetensors result.json report.html",
    "sweep": "study.db config.yaml best.yaml metrics.json trials.tsv split.tsv history.png "
    "importance.png",
    "evaluate": "predictions.tsv metrics.json results.tsv config.yaml "
    + " ".join(f"predictions.{name}.tsv" for name in _BASELINES),
    "explore": "index.npz clusters.tsv config.yaml",
    "senses": "senses.tsv senses.html config.yaml",
    "fit": "learned.safetensors config.yaml",
    "compare": "compare.html",
}
_PAGE = rb'<meta name="generator" content="NSC '
# What the first files hold, and those whose names any project may use.
_SIGNATURES = {
    "graph.tsv": rb"\Aparent\tchild\tscore\t",
    "parents.tsv": rb"\Achild\trank\tparent\tscore\tgain",
    "study.db": rb'(?s)\ASQLite format 3.*identity\{"terms": ',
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
        if command == "run" and _is_ours(folder / "result.json"):
            # A finished run's graph is its own even if the user has edited it.
            return command, [n for n in names if n == "graph.tsv" or _is_ours(folder / n)]
        if _is_ours(folder / names[0]):
            found = [name for name in names if _is_ours(folder / name)]
            # One file alone is rather the user's copy, unless it is a whole result.
            if len(found) > 1 or any(folder.glob(".*.partial*")) or command in ("sweep", "compare"):
                return command, found
    return None


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.search(_SIGNATURES.get(path.name, b""), file.read(_HEAD_BYTES)) is not None
