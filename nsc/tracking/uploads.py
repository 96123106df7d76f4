"""Which files a store on another machine gets: none with corpus text, images or sounds.

Files go by an allow-list, so a new kind of output stays local until it is named here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

_WITHOUT_CORPUS = (
    *("config.yaml", "metrics.json", "graph.*", "scores.npz", "coverage.tsv"),
    *("parents.tsv", "proposals.tsv", "placements.tsv", "taxonomy.*"),
    *("best.yaml", "trials.tsv", "split.tsv", "history.png", "importance.png"),
    *("results.tsv", "predictions*.tsv", "profile.*", "learned.safetensors", "compare.html"),
    *("decisions.tsv", "changes.tsv", "reviewed.*"),
)
_RESULT = ("result.json", "report.html", "clouds.safetensors")
_NOTE = (
    "This copy leaves out the corpus's sentences, images and sounds. "
    "The quotes are in the local report, in the run's output folder."
)


def reads_corpus(config: Mapping[str, Any]) -> bool:
    return bool(config.get("corpus.path") or (config.get("corpus") or {}).get("path"))


def shareable(files: Sequence[Path], scratch: Path) -> list[Path]:
    """The files of one folder that may leave. A result's are rewritten into `scratch`."""
    safe = [file for file in files if any(fnmatch(file.name, name) for name in _WITHOUT_CORPUS)]
    names = [file.name for file in files if file.name in _RESULT]
    if "result.json" not in names:
        return safe
    folder = _without_corpus(files[0].parent, scratch)
    return [*safe, *(folder / name for name in names)]


def _without_corpus(folder: Path, scratch: Path) -> Path:
    # Imported here, so that a command that writes no result does not wait for them.
    from nsc.files import write_text
    from nsc.pages.report.page import render_report
    from nsc.result import ResultData
    from nsc.storage import run_folder

    result = ResultData(**run_folder.read(folder))
    if not reads_corpus(result.config):
        return folder
    clouds = {term: replace(cloud, contexts=(), spans=()) for term, cloud in result.clouds.items()}
    result = replace(result, clouds=clouds, quotes={}, notes=[*result.notes, _NOTE])
    # Text can be recovered from its hidden states, so only the report's plots of them leave.
    run_folder.write(replace(result, clouds={}), scratch)
    write_text(scratch / "report.html", render_report(result))
    return scratch
