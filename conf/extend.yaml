# docs/placing.md explains every key.
defaults:
  - recorded
  - schema: [model, trainer, engine]
  - model: bert
  - trainer: default
  - engine: local
  - _self_

taxonomy: null
terms:
  file: null
  list: null
gold:
  file: null
holdout: null
k: 5
sentence_model: sentence-transformers/all-MiniLM-L6-v2 # or a folder
corpus:
  path: null
  column: null
contexts:
  match: inflected
chat:
  model: null # its answers become evidence for the ranker; see docs/chat.md
  url: null # an OpenAI-compatible server
  requests: null # or files in the OpenAI Batch format
  answers: null
  votes: 3
  max_requests: 200
  timeout: 300.0
  concurrency: 4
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
id_prefix: null
seed: 0
cache_dir: null
