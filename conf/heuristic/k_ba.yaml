# The sum of the eigenvalues over the sum of their sizes.
defaults:
  - auto

name: k_ba
