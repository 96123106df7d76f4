# BLESS, WBLESS, BiBLESS or HyperLex: a table of word1, word2, and label or score.
name: pairs
path: null
fold: auto
pos: auto
limit: null
train: null
