# Conceptors of random Fourier features, for curved clouds.
name: rbf
