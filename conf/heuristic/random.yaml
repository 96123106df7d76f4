# Baseline: seeded noise.
defaults:
  - auto

name: random
