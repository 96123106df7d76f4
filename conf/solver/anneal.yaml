# Simulated annealing.
name: anneal
