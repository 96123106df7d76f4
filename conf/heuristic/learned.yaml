# A small scorer fitted to gold relations.
defaults:
  - auto

name: learned
