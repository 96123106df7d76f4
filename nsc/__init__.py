"""Nested State Clouds: how a neural model organises concepts."""
