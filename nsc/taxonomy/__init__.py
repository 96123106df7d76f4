"""Concepts and their known relations, read from and written to users' files."""
