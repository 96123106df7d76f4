# The corpus and frames together.
defaults:
  - auto

name: both
