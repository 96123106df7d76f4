"""Fitting the learned heuristic to gold relations."""
