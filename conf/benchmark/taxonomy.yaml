# One TExEval taxonomy: lines of id, child and parent.
defaults: [_common, _self_]
name: taxonomy
root: false
