# docs/senses.md explains every key.
defaults:
  - keys: [corpus, encoding, language, contexts.min, contexts.unit, contexts.match,
           model, trainer, engine, seed, cache_dir]
  - recorded
  - _self_
  - model: null
  - engine: null

term: null
k: null
contexts:
  max: 200
  window: 12
layer: -1
