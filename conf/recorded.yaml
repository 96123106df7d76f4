# Part of every command that leaves a folder and an MLflow run.
output_dir: null # a new folder under outputs/
tracking:
  uri: null # MLFLOW_TRACKING_URI, else the SQLite store in ./mlruns
  experiment: nsc
