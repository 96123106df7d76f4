# The words that the model, and any corpus, take to be the term's kinds.
defaults:
  - auto

name: members
