# Half of BERT's depth, and twice its speed.
defaults:
  - bert

name: distilbert/distilbert-base-uncased
