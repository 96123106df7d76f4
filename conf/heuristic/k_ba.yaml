# The sum of the eigenvalues over the sum of their sizes.
name: k_ba
