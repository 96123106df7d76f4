# The weights of the thesis's code, which penalises only degrees above their target.
name: published_code
abstraction: 1000.0
arc_density: 2.0
children_error: 1.0
parent_error: 4.0
target_children: 3.0
target_parents: 1.0
