# Each entry is a list, a range (low..high or log:low..high), or null to leave the key as it is.
layer: all
# A list, so that trials can share their scores.
aperture: [0.1, 0.3, 1.0, 3.0, 10.0, 20.0]
heuristic: [containment, mean, median, sign_ratio, k_ba]
correlation: null
relatedness: null
objective:
  abstraction: log:0.3..3
  arc_density: 0..0.5
  children_error: 0..0.3
  parent_error: log:0.2..5
  target_children: log:1..10
  target_parents: 1..2
solver:
  steps: log:1000..1000000
  schedule: [geometric, linear]
