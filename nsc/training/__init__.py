"""Training the ranker: lists as users bring them, and the Lightning module."""
