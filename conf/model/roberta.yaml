# A masked model with byte-level subwords.
defaults:
  - bert

name: FacebookAI/roberta-base
