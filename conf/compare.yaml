# Output folders, or the ids or names of MLflow runs. They may be plain arguments too.
runs: []
output_dir: null
tracking:
  uri: null
  experiment: nsc
