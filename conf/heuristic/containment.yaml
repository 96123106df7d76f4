# How well each term fits the slots of the other's frames.
defaults:
  - auto

name: containment
