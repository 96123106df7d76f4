"""Optuna's pictures of a study: how the score rose, and which settings mattered."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from matplotlib import pyplot
from optuna.exceptions import ExperimentalWarning
from optuna.importance import FanovaImportanceEvaluator
from optuna.trial import TrialState
from optuna.visualization.matplotlib import plot_optimization_history, plot_param_importances

from nsc.files import atomic

TRIALS_A_SETTING = 5
"""With fewer scored trials for each searched key, a setting with no effect often ranks first."""

LEAST_TRIALS = 30


def plot_history(path: Path, study: optuna.Study, untuned: float, label: str) -> None:
    with _saved(path):
        axes = plot_optimization_history(study, target_name=label)
        pyplot.gcf().set_size_inches(10, 4)
        axes.axhline(untuned, color="0.3", linestyle="--", linewidth=1, label="before tuning")
        axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1))


def plot_importance(path: Path, study: optuna.Study, label: str) -> None:
    with _saved(path):
        if reason := importance_withheld(study):
            pyplot.figure(figsize=(6, 1)).text(0.5, 0.5, reason, ha="center", va="center")
        else:
            plot_param_importances(study, evaluator(), _searched(study), target_name=label)


def evaluator() -> FanovaImportanceEvaluator:
    """Optuna's default looks only among the best trials, where the telling settings hardly vary."""
    return FanovaImportanceEvaluator(n_trees=32, seed=0)


def importance_withheld(study: optuna.Study) -> str | None:
    """Why the trials cannot tell which settings matter, if they cannot."""
    scored = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    if len(scored) < (needed := max(LEAST_TRIALS, TRIALS_A_SETTING * len(_searched(study)))):
        return f"{len(scored)} trials cannot tell which settings matter; give n_trials={needed}."
    if len({trial.value for trial in scored}) == 1:
        return "Every trial has the same score, so no setting matters."
    return None


def _searched(study: optuna.Study) -> list[str]:
    return sorted({key for trial in study.get_trials(deepcopy=False) for key in trial.params})


@contextmanager
def _saved(path: Path) -> Iterator[None]:
    """Save the figure that the block draws. Optuna changes pyplot's style, which is restored."""
    with pyplot.rc_context(), warnings.catch_warnings(), atomic(path) as scratch:
        warnings.simplefilter("ignore", ExperimentalWarning)
        yield
        pyplot.savefig(scratch, dpi=130, bbox_inches="tight")
        pyplot.close()
