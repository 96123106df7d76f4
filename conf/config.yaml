# docs/configuration.md explains every key.
defaults:
  - _self_
  - terms: seed
  - contexts: auto
  - model: bert
  - engine: local
  - kernel: linear
  - heuristic: auto
  - objective: hierarchy
  - solver: anneal
  - experiment: null

terms:
  file: null
  list: null
  count: 50
gold:
  file: null
  list: null
  complete: null
corpus:
  path: null
  column: null
states:
  path: null
encoding: null
language: null
id_prefix: null
modality: text
relation: is_a
examples: null

contexts:
  min: 8
  max: 64
  window: 6
  unit: words
  match: inflected
  missing: frames
  balance: true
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

layer: auto
senses: null
kernel:
  features: 512
  bandwidth: 0.5
aperture: 1.0
correlation: auto
heuristic:
  evidence: combined
  weights: null
  _target_: null
relatedness: true
constraints:
  root: null
  require: []
  forbid: []
  taxonomy: null
resamples: 20

seed: 0
cache_dir: null
output_dir: null
tracking:
  uri: null
  experiment: nsc
