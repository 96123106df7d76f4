# A readable hierarchy at any size: no cycles, and no arc that a path implies.
name: hierarchy
