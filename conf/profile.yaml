# docs/workbench.md explains every key.
defaults:
  - recorded
  - schema: [terms, contexts, model, trainer, engine, kernel, heuristic, objective, solver]
  - terms: everyday
  - contexts: auto
  - model: bert
  - trainer: default
  - engine: local
  - kernel: linear
  - heuristic: auto
  - objective: hierarchy
  - solver: tree
  - _self_

models: [] # names, folders or name@revision, in place of `model`
untrained: true
gold:
  file: null
  list: null
  complete: null
corpus:
  path: null
  column: null
encoding: null
language: null
sheet: null
columns: # where the headings do not say it; see docs/taxonomies.md
  id: null
  code: null
  term: null
  parent: null
  children: null
  definition: null
  synonyms: null
  tiers: null
hierarchy: null # or codes
modality: text
relation: is_a
examples: null
aperture: 1.0
correlation: auto
breadth: false
# The output head and the relatedness factor read fixed layers, so they are left out.
heuristic:
  evidence: conceptor
relatedness: false
seed: 0
cache_dir: null
