"""The network that ranks a term's parents: its features, its weights, and how a list is scored."""
