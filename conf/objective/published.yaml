# The objective as the thesis states it.
name: published
