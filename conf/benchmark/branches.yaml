# Whole branches of a taxonomy in any format, each as a list of its own.
defaults: [_common, _self_]
name: branches
size: 100
tops: null
root: false
