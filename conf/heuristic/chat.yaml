# A chat model's votes alone, as a baseline.
defaults:
  - auto

name: chat
