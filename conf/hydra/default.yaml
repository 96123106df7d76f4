# Unless it is asked to, Hydra logs nothing and leaves no files: config.yaml and MLflow record a run.
defaults:
  - override output: null
  - override job_logging: none
  - override hydra_logging: none
  - _self_

output_subdir: null
# Left like this, a job's directory follows output_dir, and so do those of a multirun.
run:
  dir: ${hydra.runtime.cwd}
sweeper:
  params: {}
