# The median eigenvalue of parent - child.
name: median
