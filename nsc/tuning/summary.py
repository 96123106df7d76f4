"""A finished study: its best trial beside the untuned settings and the baselines."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import optuna
from optuna.trial import FrozenTrial

from nsc.errors import NSCError
from nsc.evaluation.baselines import OF_EVERY_RUN, run_baselines
from nsc.files import write_table
from nsc.tuning.objective import Objective
from nsc.tuning.study import finished_trials, settings
from nsc.tuning.tasks import Part, Task

_FEW_HELD_OUT = 10


@dataclass(frozen=True)
class Summary:
    """`scores` holds the task's metric by row (`best`, `untuned`, `baseline_<name>`) and part."""

    task: Task
    trials: list[FrozenTrial]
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

    def notes(self) -> Iterator[str]:
        """What to know before quoting the result."""
        best, untuned, unit = self.scores["best"], self.scores["untuned"], self.task.unit
        if abs(best["tuned"] - (self.best.value or 0.0)) > 1e-9:
            yield (
                f"The best trial scored {self.best.value:.3f} when it was stored and scores "
                f"{best['tuned']:.3f} now, so the code or the machine has changed; "
                "start afresh in another output_dir."
            )
        if untuned["tuned"] >= 1:
            yield f"The untuned settings are perfect on the tuned {unit}: nothing to gain."
        if not (held := len(self.task.members("held_out"))):
            yield "Nothing is held out, so the tuned score overstates what new terms get."
        elif held < _FEW_HELD_OUT:
            yield f"The held-out score rests on just {held} of the {unit}: it is noisy."
        if held and best["held_out"] < untuned["held_out"]:
            yield f"The untuned settings do better on the held-out {unit}; prefer them."

    def save(self, study: optuna.Study, folder: Path, keys: list[str]) -> None:
        from nsc.tuning.plots import plot_history, plot_importance

        metric = self.task.metric
        rows = (
            [
                trial.number,
                trial.value,
                *map(settings(trial).get, keys),
                trial.user_attrs.get("error"),
            ]
            for trial in self.trials
        )
        write_table(folder / "trials.tsv", ["trial", f"tuned_{metric}", *keys, "error"], rows)
        parts: tuple[Part, ...] = ("tuned", "held_out")
        members = ((name, part) for part in parts for name in self.task.members(part))
        write_table(folder / "split.tsv", ["name", "part"], members)
        label = f"{metric} on the tuned {self.task.unit}"
        plot_history(folder / "history.png", study, self.scores["untuned"]["tuned"], label)
        plot_importance(folder / "importance.png", study, label)


def summarise(study: optuna.Study, objective: Objective) -> Summary:
    trials = finished_trials(study)
    if not (scored := [trial for trial in trials if trial.value is not None]):
        raise NSCError(f"Every trial failed: {trials[0].user_attrs['error']}")
    # Of equal trials the first wins, so tuning leaves the user's settings only for a gain.
    best = max(scored, key=lambda trial: trial.value or 0.0)
    options, task = objective.options, objective.task
    scores = {"best": objective(settings(best)), "untuned": objective({})}
    clouds = objective.clouds_for(options)
    for name, predictions in run_baselines(OF_EVERY_RUN, task.benchmark, clouds, options):
        scores[f"baseline_{name}"] = task.scores(predictions)
    return Summary(task, trials, best, scores)
