# One less the share of the child that the parent lacks.
defaults:
  - auto

name: k_e
