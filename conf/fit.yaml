# docs/method.md explains every key.
defaults:
  - recorded
  - schema: [model, trainer, engine]
  - model: bert
  - trainer: default
  - engine: local
  - _self_

train: null
sentence_model: sentence-transformers/all-MiniLM-L6-v2 # or a folder
definitions: null
lists: null # how many training lists are drawn; by default, one for each term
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
relation: is_a
contexts:
  frames: null
  reference: null
seed: 0
cache_dir: null
