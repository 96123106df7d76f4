defaults:
  - hydra: default
  - _self_

port: null # the first free one from 5000
tracking:
  uri: null # MLFLOW_TRACKING_URI, else the SQLite store in ./mlruns
  experiment: nsc
