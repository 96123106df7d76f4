# docs/explorer.md explains every key.
defaults:
  - _self_
  - model: bert_cased
  - engine: local
  - heuristic: auto
  - objective: hierarchy
  - solver: anneal

corpus:
  path: null
  column: null
index:
  path: null

model:
  revision: null
  pooling: last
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

layer: auto
k: 50
restarts: 4

# These and the groups above shape the graph over clusters.
aperture: 1.0
correlation: auto
relatedness: true

serve: true
port: null

seed: 0
cache_dir: null
output_dir: null
tracking:
  uri: null
  experiment: nsc
