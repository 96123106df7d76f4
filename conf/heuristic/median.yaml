# The median eigenvalue of parent - child.
defaults:
  - auto

name: median
