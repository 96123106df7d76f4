"""The page on which a person corrects a graph, and all that stands behind it."""
