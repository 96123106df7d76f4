# Bansal's subtrees of WordNet: a table of tree, child and parent.
defaults: [_common, _self_]
name: trees
root: false
definitions: null
