# docs/senses.md explains every key.
defaults:
  - recorded
  - schema: [model, trainer, engine]
  - model: bert
  - trainer: default
  - engine: local
  - _self_

term: null
k: null
corpus:
  path: null
  column: null
encoding: null
language: null
contexts:
  min: 8
  max: 200
  window: 12
  unit: words
  match: inflected
layer: -1
seed: 0
cache_dir: null
