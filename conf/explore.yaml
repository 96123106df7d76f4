# docs/explorer.md explains every key.
defaults:
  - recorded
  - schema: [model, trainer, engine, heuristic, objective, solver]
  - model: bert_cased
  - trainer: default
  - engine: local
  - heuristic: auto
  - objective: hierarchy
  - solver: anneal
  - _self_

corpus:
  path: null # by default a built-in text
  column: null
encoding: null
index:
  path: null # a finished index, to open it again
model:
  pooling: last
layer: auto
k: 50
restarts: 4
aperture: 1.0
correlation: auto
relatedness: true
serve: true
port: null
seed: 0
cache_dir: null
