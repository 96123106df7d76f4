# The config of nsc.run. docs/configuration.md explains every key.
# Later entries of the list win, so an experiment can override all the rest.
defaults:
  # The structured configs of nsc/cli/schema.py, which type these groups.
  - schema: [terms, contexts, model, trainer, engine, kernel, heuristic, objective, solver]
  - _self_
  - recorded
  - terms: seed
  - contexts: auto
  - model: bert
  - trainer: default
  - engine: local
  - kernel: linear
  - heuristic: auto
  - objective: hierarchy
  - solver: anneal
  - experiment: null

# Inputs
gold:
  file: null # known relations, which only judge the graph
  list: null
  complete: null
corpus:
  path: null # a file, folder or glob
  column: null
states:
  path: null # your own activations, in place of a model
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
modality: text # or image, audio
relation: is_a # or part_of
examples: null

# Scores
sentence_model: sentence-transformers/all-MiniLM-L6-v2 # or a folder
layer: auto
senses: null # or auto
aperture: 1.0
correlation: auto # or pearson, centered, uncentered
breadth: false # true: spectral heuristics read frames scaled by breadth, not members
relatedness: true
propose: false
chat:
  model: null # its answers become evidence for the ranker; see docs/chat.md
  url: null # an OpenAI-compatible server
  requests: null # or files in the OpenAI Batch format
  answers: null
  votes: 3
  max_requests: 200
  timeout: 300.0
  concurrency: 4

# Graph
constraints:
  root: null
  require: []
  forbid: []
  taxonomy: null
  decisions: null
id_prefix: null
resamples: 20

seed: 0
cache_dir: null # NSC_CACHE_DIR, else the user's cache folder
