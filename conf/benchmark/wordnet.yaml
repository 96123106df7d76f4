# Seeded subtrees from a folder of WordNet's database files.
name: wordnet
path: /usr/share/wordnet
fold: auto
pos: auto
limit: 30
train: null
# The gold relation, where frames or examples take the place of `relation`.
relation: null
