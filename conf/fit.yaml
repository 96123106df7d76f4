# docs/learned.md explains every key.
defaults:
  - _self_
  - model: bert
  - engine: local

train: null
relation: is_a
contexts:
  frames: null
  reference: null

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

seed: 0
cache_dir: null
output_dir: null
tracking:
  uri: null
  experiment: nsc
