"""Studies of a model that build on the public objects: its layers, and causal tests."""
