# The objective as the thesis states it.
name: published
abstraction: 1.0
arc_density: 0.1
children_error: 0.1
parent_error: 0.01
target_children: 3.0
target_parents: 1.0
