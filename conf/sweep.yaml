# docs/tracking.md explains these keys. Every key of a run applies too.
defaults:
  - config
  - search: default
  - benchmark: null
  - _self_

n_trials: 100 # in all, with those that the study holds already
n_jobs: null # one process; with engine=ray, one for each core of the cluster
holdout: 0.3 # the share of the children that the search never sees
