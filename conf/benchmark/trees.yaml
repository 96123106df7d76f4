# Bansal's subtrees of WordNet: a table of tree, child and parent.
name: trees
path: null
fold: auto
pos: auto
limit: null
train: null
