# The corpus and frames together.
name: both
