"""The public objects, and the calls that compose them."""
