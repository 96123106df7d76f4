# The best forest: one parent a term at most.
name: tree
