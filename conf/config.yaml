# The options' keys and defaults are those of nsc/options/. docs/configuration.md explains them.
defaults:
  - _self_
  - keys: all
  - recorded
  - terms: seed
  - contexts: null
  - model: null
  - engine: null
  - kernel: null
  - heuristic: null
  - objective: null
  - solver: null
  - experiment: null

terms:
  file: null
  list: null
  count: 50
gold:
  file: null
  list: null
  complete: null
