# The ratio of two terms' breadths, with no conceptor.
defaults:
  - auto

name: breadth
