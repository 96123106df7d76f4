# Conceptors of random Fourier features, for curved clouds.
name: rbf
features: 512
bandwidth: 0.5 # relative to the typical distance between two states
