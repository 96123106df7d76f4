# A readable hierarchy at any size: no cycles, and no arc that a path implies.
name: hierarchy
abstraction: 1.0
arc_density: 0.0
children_error: 0.02
parent_error: 1.0
target_children: 3.0
target_parents: 1.0
