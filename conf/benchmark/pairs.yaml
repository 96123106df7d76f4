# BLESS, WBLESS, BiBLESS or HyperLex: a table of word1, word2, and label or score.
defaults: [_common, _self_]
name: pairs
