# The states of a slot that replaces the term in its corpus contexts.
defaults:
  - auto

name: masked
