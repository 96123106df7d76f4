path: null
fold: auto
pos: auto
limit: null
train: null
