# The mean eigenvalue of parent - child.
name: mean
