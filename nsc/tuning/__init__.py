"""Searching the settings with Optuna, against known relations."""
