"""Tune the layer, aperture, heuristic, weights and solver against known relations.

Examples:
    python -m nsc.sweep terms=everyday n_trials=200 n_jobs=2
    python -m nsc.sweep terms.file=terms.txt gold.file=gold.tsv output_dir=tuned
    python -m nsc.sweep heuristic=median search.layer=[4,8,12] search.aperture=log:0.1..30
    python -m nsc.sweep benchmark=trees benchmark.path=dev.tsv benchmark.limit=20

A key that you set is not searched. The same command resumes the study, up to n_trials in all.
"""

from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from nsc.cli.launch import launch, output_dir, overridden_keys, tracked
from nsc.files import digest, write_json, write_text


def main(cfg: DictConfig) -> None:
    # Imported here, so that --help and each worker process start without Optuna.
    from nsc.api.accounting import provenance_of
    from nsc.cli.config import as_dict, to_options
    from nsc.cli.sweep_config import best_config, to_space, to_task
    from nsc.cli.sweep_console import show_sweep
    from nsc.models.hub import describe
    from nsc.tuning.applying import fit_space, with_params
    from nsc.tuning.identity import identify
    from nsc.tuning.judge import Judge
    from nsc.tuning.study import open_study
    from nsc.tuning.summary import summarise
    from nsc.tuning.trials import run_trials

    options = to_options(cfg)
    task = to_task(cfg, options)
    info = None if options.states else describe(options.model)
    space = fit_space(to_space(cfg, overridden_keys()), options, info, graphs=task.graphs)
    identity = identify(task, options, space, info, as_dict(cfg)["heuristic"])
    if cfg.output_dir is None:
        cfg.output_dir = str(Path("outputs") / f"sweep_{digest(identity)[:10]}")
    folder = output_dir(cfg)

    with tracked(cfg, "sweep") as run, open_study(folder, identity) as study:
        run.log_tags({"nsc.study": study.path})
        write_text(folder / "config.yaml", OmegaConf.to_yaml(cfg))
        judge = Judge.gather(task, options, space, info)
        run_trials(study, judge, space, run, total=cfg.n_trials, jobs=cfg.n_jobs)

        summary = summarise(study, judge)
        best = best_config(cfg, summary.best.params, task)
        write_text(folder / "best.yaml", OmegaConf.to_yaml(best))
        write_json(folder / "metrics.json", summary.metrics)
        summary.save(folder)
        show_sweep(summary, folder, "evaluate" if "benchmark" in cfg else "run")

        tuned = with_params(options, summary.best.params)
        run.log_metrics(summary.metrics)
        run.log_tags(provenance_of(judge.clouds_for(tuned), tuned))
        run.log_files(folder, ["config.yaml", "best.yaml", "metrics.json", *summary.FILES])


if __name__ == "__main__":
    launch("sweep", main)
