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

from omegaconf import DictConfig

from nsc.cli.launch import claimed, launch, overridden_keys, save_config, tracked
from nsc.files import write_config, write_json


def main(cfg: DictConfig) -> None:
    # Imported here, so that --help and each worker process start without Optuna.
    from nsc.api.accounting import provenance_of
    from nsc.api.inputs import resolved
    from nsc.cli.config import as_dict, to_options
    from nsc.cli.sweep_config import best_config, to_space, to_task
    from nsc.cli.sweep_console import show_sweep
    from nsc.models.hub import describe
    from nsc.scoring.heuristics import settled
    from nsc.tuning.applying import fit_space, with_params
    from nsc.tuning.identity import identify
    from nsc.tuning.judge import Judge
    from nsc.tuning.space import config_key
    from nsc.tuning.study import STUDY_FILE, default_folder, open_study
    from nsc.tuning.summary import Summary, summarise
    from nsc.tuning.trials import record_study, run_trials

    options = to_options(cfg)
    task = to_task(cfg, options)
    options = replace(options, constraints=resolved(options.constraints, task.concepts, options))
    options = settled(options, task.concepts.values())
    info = None if options.states else describe(options.model)
    space = fit_space(to_space(cfg, overridden_keys()), options, info, graphs=task.graphs)
    identity = identify(task, options, space, info, as_dict(cfg)["heuristic"])
    if cfg.output_dir is None:
        cfg.output_dir = str(default_folder(Path("outputs"), identity))

    names = [STUDY_FILE, "config.yaml", "best.yaml", "metrics.json", *Summary.FILES]
    with (
        claimed(cfg, "sweep", names, wait=True) as output,
        open_study(output.lasting(STUDY_FILE), identity) as study,
        tracked(cfg, "sweep", without=set(map(config_key, space))) as run,
    ):
        judge = Judge.gather(task, options, space, info)
        run_trials(study, judge, space, run, total=cfg.n_trials, jobs=cfg.n_jobs)
        summary = summarise(study, judge)
        save_config(cfg, output.staging)
        best = best_config(cfg, summary.best.params, task, options.heuristic_name)
        write_config(output.staging / "best.yaml", best)
        write_json(output.staging / "metrics.json", summary.metrics)
        summary.save(output.staging)
        run.log_files(output.commit())

        tuned = with_params(options, summary.best.params)
        run.log_figures(summary.metrics)
        run.log_tags(provenance_of(judge.clouds_for(tuned), tuned))
        record_study(run, study, summary.best, task.metric)
    show_sweep(summary, output.path, "evaluate" if "benchmark" in cfg else "run")


if __name__ == "__main__":
    launch("sweep", main)
