"""Ranking parents for new terms in an existing taxonomy."""
