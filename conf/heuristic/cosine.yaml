# Baseline: the cosine of the mean states.
defaults:
  - auto

name: cosine
