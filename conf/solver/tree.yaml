# The best forest: one parent a term at most.
name: tree
# Only the annealer reads these. They are declared so that one multirun can cross solvers.
steps: null
schedule: geometric
