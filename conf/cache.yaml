defaults:
  - hydra: default
  - _self_

cache_dir: null
prune: null # a part as the list names it, or all
unused_days: 0 # prune only what has not been used for this long
