# both with a corpus, and else frames.
name: auto
