"""From states to clouds and conceptors, and the cache that keeps them."""
