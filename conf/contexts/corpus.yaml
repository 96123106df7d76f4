# The corpus alone; frames stand in for terms that it lacks.
defaults:
  - auto

name: corpus
