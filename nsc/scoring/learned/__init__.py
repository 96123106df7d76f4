"""A small scorer, fitted to gold relations, on top of the frozen encoder."""
