# Baseline: the commoner term is the broader. It needs a corpus.
defaults:
  - auto

name: frequency
