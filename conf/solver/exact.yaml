# The optimum of a published objective, by linear program.
name: exact
# Only the annealer reads these. They are declared so that one multirun can cross solvers.
steps: null
schedule: geometric
