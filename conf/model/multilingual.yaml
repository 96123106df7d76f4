# BERT for about 100 languages.
defaults:
  - bert

name: google-bert/bert-base-multilingual-cased
