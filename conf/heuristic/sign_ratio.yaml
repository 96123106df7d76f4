# Positive against negative eigenvalues of parent - child.
defaults:
  - auto

name: sign_ratio
