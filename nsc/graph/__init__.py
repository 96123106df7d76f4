"""From scores to a concept graph."""
