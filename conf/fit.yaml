# docs/learned.md explains every key.
defaults:
  - keys: [encoding, language, relation, contexts.frames, contexts.reference,
           model, trainer, engine, seed, cache_dir]
  - recorded
  - _self_
  - model: null
  - engine: null

train: null
definitions: null
