# One TExEval taxonomy: lines of id, child and parent.
name: taxonomy
path: null
fold: auto
pos: auto
limit: null
train: null
