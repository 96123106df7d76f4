# Simulated annealing.
name: anneal
steps: null # chosen from the number of terms
schedule: geometric # or linear, published
