# @package _global_
# The method as Bricman published it. It needs corpus.path: frames are too few for its aperture.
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
breadth: true # scales frame clouds only
relatedness: false
solver:
  steps: 10000
  schedule: published
