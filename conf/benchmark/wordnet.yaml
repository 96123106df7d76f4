# Seeded subtrees from a folder of WordNet's database files.
defaults: [_common, _self_]
name: wordnet
path: /usr/share/wordnet
limit: 30
# The gold relation, where frames or examples take the place of `relation`.
relation: null
root: false
