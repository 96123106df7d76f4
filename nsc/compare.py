"""Compare two or more runs on one page: their arcs, their scores and their metrics by layer.

A run is an output folder, a multirun's folder, or the id or name of an MLflow run.

Examples:
    python -m nsc.compare out/bert out/gpt2
    python -m nsc.compare defaults heuristic=median
    python -m nsc.compare runs=[out/bert,out/gpt2] output_dir=out/both
"""

import math
from collections.abc import Sequence
from dataclasses import asdict

import hydra
from omegaconf import DictConfig, ListConfig

from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.overrides import key_of, spelt
from nsc.cli.recording import claimed, tracked
from nsc.cli.saved_runs import expand_folders, open_run
from nsc.cli.schema import CONF_DIR
from nsc.files import literal, write_text
from nsc.pages.report.comparison_page import Comparison, render_comparison, require_run_count
from nsc.tracking.store import find_store

_KEYS = ("runs", "output_dir", "tracking")
_PAGE = "compare.html"


@hydra.main(config_path=str(CONF_DIR), config_name="compare", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    listed = cfg.runs if isinstance(cfg.runs, ListConfig) else filter(None, [cfg.runs])
    names = expand_folders(list(map(str, listed)))
    require_run_count(len(names))
    store = find_store(cfg.tracking.uri)
    with claimed(cfg, "compare", [_PAGE]) as output:
        runs, origins = zip(*(open_run(name, store) for name in names), strict=True)
        comparison = Comparison(runs, origins)
        write_text(output.staging / _PAGE, render_comparison(comparison))
        cfg.runs = literal(list(origins))
        with tracked(cfg, "compare", name=comparison.name) as run:
            for second in range(1, len(runs)):
                found = asdict(comparison.agreements[0, second])
                known = {name: value for name, value in found.items() if not math.isnan(value)}
                run.log_metrics(known, step=second + 1)
            run.log_files(output.commit())
    print(_summary(comparison))
    print(f"\nOpen {output.path / _PAGE}")


def start(argv: Sequence[str] | None = None) -> None:
    launch(main, argv, plain=_with_runs)


def _with_runs(arguments: list[str]) -> list[str]:
    """An argument that sets none of this command's keys is a run, as `heuristic=median` is."""
    keys = [text for text in arguments if "=" in text and key_of(text).split(".")[0] in _KEYS]
    runs = [spelt(literal(text)) for text in arguments if text not in keys]
    if not runs:
        return keys
    runs += [text.partition("=")[2].strip("[]") for text in keys if key_of(text) == "runs"]
    return [*keys, f"runs=[{','.join(filter(None, runs))}]"]


def _summary(comparison: Comparison) -> str:
    lines = [f"1  {comparison.labels[0]}"]
    for second, label in enumerate(comparison.labels[1:], start=1):
        found = comparison.agreements[0, second]
        scores = "undefined" if math.isnan(found.spearman) else f"{found.spearman:.2f}"
        lines += [
            f"{second + 1:<2} {label}",
            f"     against 1: {found.kept} arcs kept, {found.gained} gained, {found.lost} lost; "
            f"rank correlation of scores {scores}",
        ]
    return "\n".join([*lines, *comparison.cautions])


if __name__ == "__main__":
    start()
