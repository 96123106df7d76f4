# @package _global_
# The method as Bricman published it. Without corpus.path, frames stand in for the corpus.
# A smaller corpus than BookCorpus needs a lower contexts.min.
defaults:
  - override /heuristic: mean
  - override /objective: published
  - override /solver: anneal

contexts:
  min: 768
  max: null
  window: 300
  unit: characters
  match: verbatim
  missing: drop
  balance: false
layer: -1
aperture: 20.0
correlation: pearson
relatedness: false
solver:
  steps: 10000
  schedule: published
