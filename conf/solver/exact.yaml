# The optimum of a published objective, by linear program.
name: exact
