# Baseline: the cosine of the mean states.
name: cosine
