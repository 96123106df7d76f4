# For experiment=thesis: its heuristics, and weights wide enough to balance its objective.
layer: all
aperture: [0.1, 0.3, 1.0, 3.0, 10.0, 20.0]
heuristic: [mean, median, sign_ratio]
correlation: null
relatedness: null
objective:
  abstraction: log:1..10000
  arc_density: log:0.01..100
  children_error: log:0.001..10
  parent_error: log:0.001..10
  target_children: 1..5
  target_parents: 1..2
solver:
  steps: log:1000..1000000
  schedule: [geometric, linear, published]
