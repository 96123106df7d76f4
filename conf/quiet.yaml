# Part of every command. Unless it is asked to, Hydra logs nothing and leaves no files of its own.
defaults:
  - override hydra/output: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

hydra:
  output_subdir: null
  sweeper:
    params: {}
