"""From clouds to scores: which term contains which."""
