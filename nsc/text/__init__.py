"""From terms and documents to the passages that a model reads."""
