# The mean eigenvalue of parent - child.
defaults:
  - auto

name: mean
