"""A finished study: its best trial beside the untuned settings and the baselines."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from optuna.trial import FrozenTrial

from nsc.errors import NSCError
from nsc.files import write_table
from nsc.options.heuristic import Heuristic
from nsc.scoring.heuristics import BASELINES
from nsc.tuning.applying import with_params
from nsc.tuning.importance import explained_shares
from nsc.tuning.judge import Judge
from nsc.tuning.study import Study
from nsc.tuning.tasks import Part, Task

_FEW_HELD_OUT = 10

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    """`scores` holds the task's metric by row (`best`, `untuned`, `baseline_<name>`) and part."""

    task: Task
    trials: Sequence[FrozenTrial]
    best: FrozenTrial
    scores: dict[str, dict[Part, float]]

    FILES = ("trials.tsv", "split.tsv", "history.png", "importance.png")

    @property
    def metrics(self) -> dict[str, float]:
        """Flat. The bare name is the best config's score on all, as its own run reports it."""
        flat: dict[str, float] = {"trials": len(self.trials), "best_trial": self.best.number}
        for row, parts in self.scores.items():
            for part, score in parts.items():
                path = [name for name in (row, part) if name not in ("best", "all")]
                flat["_".join([*path, self.task.metric])] = score
        return flat

    def save(self, folder: Path) -> None:
        from nsc.tuning.plots import plot_history, plot_importance

        keys, metric = list(self.best.params), self.task.metric
        rows = (
            [t.number, t.value, *(t.params[key] for key in keys), t.user_attrs.get("error")]
            for t in self.trials
        )
        write_table(folder / "trials.tsv", ["trial", f"tuned_{metric}", *keys, "error"], rows)
        parts: tuple[Part, ...] = ("tuned", "held_out")
        members = ((name, part) for part in parts for name in self.task.members(part))
        write_table(folder / "split.tsv", ["name", "part"], members)
        label = f"{metric} on the tuned {self.task.unit}"
        plot_history(folder / "history.png", self.trials, self.scores["untuned"]["tuned"], label)
        scored = [trial for trial in self.trials if trial.value is not None]
        shares = explained_shares([t.params for t in scored], [t.value or 0.0 for t in scored])
        plot_importance(folder / "importance.png", shares, len(scored), label)


def summarise(study: Study, judge: Judge) -> Summary:
    scored = [trial for trial in study.trials if trial.value is not None]
    if not scored:
        raise NSCError(f"Every trial failed: {study.trials[0].user_attrs['error']}")
    # Of equal trials the first wins, so tuning leaves the user's settings only for a gain.
    best = max(scored, key=lambda trial: trial.value or 0.0)
    options, task = judge.options, judge.task
    rivals = {"best": with_params(options, best.params), "untuned": options}
    clouds = judge.clouds_for(options)
    # The baselines read the untuned settings' layer, as they do in a run.
    layer = "auto" if clouds.layer is None else clouds.layer
    for name in BASELINES:
        if name != "frequency" or clouds.occurrences is not None:
            rivals[f"baseline_{name}"] = replace(options, layer=layer, heuristic=Heuristic(name))
    held = len(task.members("held_out"))
    parts: list[Part] = ["tuned", "held_out", "all"] if held else ["tuned", "all"]
    scores = {row: {p: judge.measure(rival, p) for p in parts} for row, rival in rivals.items()}
    _warn(best, scores, held, task.unit)
    return Summary(task, study.trials, best, scores)


def _warn(best: FrozenTrial, scores: dict[str, dict[Part, float]], held: int, unit: str) -> None:
    if abs(scores["best"]["tuned"] - (best.value or 0.0)) > 1e-9:
        logger.warning(
            "The best trial scored %.3f when it was stored and scores %.3f now, so the code or "
            "the machine has changed; start afresh in another output_dir.",
            best.value,
            scores["best"]["tuned"],
        )
    if not held:
        logger.warning("Nothing is held out, so the tuned score overstates what new terms get.")
    elif held < _FEW_HELD_OUT:
        logger.warning("The held-out score rests on just %d of the %s: it is noisy.", held, unit)
    if held and scores["best"]["held_out"] < scores["untuned"]["held_out"]:
        logger.warning("The untuned settings do better on the held-out %s; prefer them.", unit)
