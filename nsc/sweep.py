"""Tune the layer, aperture, heuristic, weights and solver against known relations.

Examples:
    python -m nsc.sweep terms=everyday n_trials=200 n_jobs=2
    python -m nsc.sweep terms.file=terms.txt gold.file=gold.tsv output_dir=tuned
    python -m nsc.sweep heuristic=median search.layer=[4,8,12] search.aperture=log:0.1..30
    python -m nsc.sweep benchmark=trees benchmark.path=dev.tsv benchmark.limit=20

A key that you set is not searched. The same command resumes the study, up to n_trials in all.
"""

from dataclasses import replace
from pathlib import Path

import hydra
from omegaconf import DictConfig

from nsc.cli.jobs import current_job, job
from nsc.cli.launch import launch
from nsc.cli.overrides import key_of
from nsc.cli.recording import claimed, save_config, tracked
from nsc.cli.schema import CONF_DIR
from nsc.files import write_config, write_json


@hydra.main(config_path=str(CONF_DIR), config_name="sweep", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    # Imported here, so that --help and each worker process start without Optuna.
    from nsc.api.inputs import resolved
    from nsc.cli.config import as_dict, refuse_proposing, to_options
    from nsc.cli.sweep_config import best_config, to_space, to_task
    from nsc.cli.sweep_console import show_sweep
    from nsc.clouds.extraction import model_info
    from nsc.scoring.heuristics import settled
    from nsc.tuning.applying import fit_space
    from nsc.tuning.identity import identify
    from nsc.tuning.objective import Objective
    from nsc.tuning.space import config_key
    from nsc.tuning.study import STUDY_FILE, default_folder, open_study, settings
    from nsc.tuning.summary import Summary
    from nsc.tuning.sweep import record_sweep, tune

    refuse_proposing(cfg)
    options = to_options(cfg)
    task = to_task(cfg, options)
    options = replace(options, constraints=resolved(options.constraints, task.concepts, options))
    options = settled(options, task.concepts.values())
    info = None if options.states else model_info(options)
    overridden = list(map(key_of, current_job().overrides))
    space = fit_space(to_space(cfg, overridden), options, info, graphs=task.graphs)
    identity = identify(task, options, space, info, as_dict(cfg)["heuristic"])
    if cfg.output_dir is None:
        cfg.output_dir = str(default_folder(Path("outputs"), identity))

    names = [STUDY_FILE, "config.yaml", "best.yaml", "metrics.json", *Summary.FILES]
    with claimed(cfg, "sweep", names, wait=True) as output:
        # A study of other settings is refused before the model runs.
        with open_study(path := output.lasting(STUDY_FILE), identity):
            pass
        with tracked(cfg, "sweep", without=set(map(config_key, space))) as run:
            objective = Objective.gather(task, options, space, info)
            narrowed = {key.removeprefix("search.") for key in overridden}
            summary = tune(
                path,
                identity,
                objective,
                space,
                run,
                narrowed=narrowed,
                total=cfg.n_trials,
                jobs=cfg.n_jobs,
                folder=output.staging,
            )
            save_config(cfg, output.staging)
            best = best_config(cfg, settings(summary.best), task, options.heuristic_name)
            write_config(output.staging / "best.yaml", best)
            write_json(output.staging / "metrics.json", summary.metrics)
            run.log_files(output.commit())
            record_sweep(run, summary, objective)
    show_sweep(summary, output.path, "evaluate" if "benchmark" in cfg else "run")


if __name__ == "__main__":
    launch(main)
