# docs/senses.md explains every key.
defaults:
  - _self_
  - model: bert
  - engine: local

term: null
k: null
corpus:
  path: null
  column: null
contexts:
  min: 8
  max: 200
  window: 12
  unit: words
  match: inflected

model:
  revision: null
  pooling: mean
  quantize: null
  module: null
  weights: pretrained
  trust_remote_code: false
trainer:
  accelerator: auto
  devices: 1
  precision: 32-true
engine:
  address: null
layer: -1

seed: 0
cache_dir: null
output_dir: null
tracking:
  uri: null
  experiment: nsc
