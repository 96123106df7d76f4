# docs/review.md explains every key.
defaults:
  - hydra: default
  - _self_

folder: null # a run's or an extension's; it may be a plain argument too
port: null
follow: true
tracking:
  uri: null # the run's own store
  experiment: null # the run's own
  upload_text: false # as in every command; a review's files quote no corpus
