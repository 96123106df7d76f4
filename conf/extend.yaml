# docs/placing.md explains every key.
defaults:
  - keys: [corpus, encoding, language, contexts.match,
           model, trainer, engine, id_prefix, seed, cache_dir]
  - recorded
  - _self_
  - model: null
  - engine: null

taxonomy: null
terms:
  file: null
  list: null
gold:
  file: null
holdout: null
k: 5
