"""A chat model's answers as votes: one more source of evidence for the ranker."""
