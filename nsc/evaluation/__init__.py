"""Gold relations, and how well a graph recovers them."""
