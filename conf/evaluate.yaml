defaults:
  - config
  - benchmark: trees
  - _self_

# frequency needs corpus.path, and random_weights costs a second pass of the model.
baselines: [random, frequency, cosine, ends_in_parent, gold_root, ends_in_or_root,
            nearest_embedding, random_weights]
