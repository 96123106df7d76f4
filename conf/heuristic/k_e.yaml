# One less the share of the child that the parent lacks.
name: k_e
