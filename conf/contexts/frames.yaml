# Short written sentences, which need no corpus.
defaults:
  - auto

name: frames
