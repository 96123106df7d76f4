"""Fitting the learned heuristic to known relations."""
