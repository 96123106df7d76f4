# Baseline: seeded noise.
name: random
