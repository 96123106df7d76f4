# Part of every command that leaves a folder and an MLflow run.
defaults:
  - hydra: default
  - _self_

output_dir: null # a new folder under outputs/
tracking:
  uri: null # MLFLOW_TRACKING_URI, else the SQLite store in ./mlruns
  experiment: nsc
  upload_text: false # whether a store elsewhere gets corpus text, images and sounds
