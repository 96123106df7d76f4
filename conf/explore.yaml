# docs/explorer.md explains every key.
defaults:
  - keys: [corpus, encoding, model, trainer, engine, layer, seed, cache_dir,
           aperture, correlation, relatedness, heuristic, objective, solver]
  - recorded
  - _self_
  - model: bert_cased
  - engine: null
  - heuristic: null
  - objective: null
  - solver: null

model:
  pooling: last
index:
  path: null
k: 50
restarts: 4
serve: true
port: null
