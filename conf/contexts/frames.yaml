# Short written sentences, which need no corpus.
name: frames
