# A small sentence encoder with no output head.
defaults:
  - bert

name: sentence-transformers/all-MiniLM-L6-v2
