# Keeps capitals.
defaults:
  - bert

name: google-bert/bert-base-cased
