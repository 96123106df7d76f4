# Everything in this process.
name: local
