# `both` with a corpus, and else `frames`. Spectral heuristics read the corpus, and else `members`.
# The other options build on this one.
name: auto
min: 8 # a term with fewer corpus contexts counts as missing
max: 64 # null takes them all
window: 6 # on each side of the term
unit: words # or characters
match: inflected # or verbatim, substring
missing: frames # or drop
balance: true # spectral heuristics compare samples of one size
frames: null # a file of your own frames
reference: null # a file of nouns that centre the frames' states
