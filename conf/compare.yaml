defaults:
  - _self_
  - recorded

# Output folders, or the ids or names of MLflow runs. They may be plain arguments too.
runs: []
