# docs/workbench.md explains every key.
defaults:
  - keys: [corpus, encoding, language, modality, contexts, relation, examples, kernel, heuristic,
           aperture, correlation, breadth, relatedness, objective, solver,
           model, trainer, engine, seed, cache_dir]
  - recorded
  - _self_
  - terms: everyday
  - contexts: null
  - model: null
  - engine: null
  - kernel: null
  - heuristic: null
  - objective: null
  - solver: tree

terms:
  file: null
  list: null
  count: 50
gold:
  file: null
  list: null
  complete: null
models: [] # names, folders or name@revision, in place of `model`
untrained: true
# The output head and the relatedness factor read fixed layers, so they are left out.
heuristic:
  evidence: conceptor
relatedness: false
