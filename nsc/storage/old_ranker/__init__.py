"""The ranker of weights and runs in formats 1 and 2, frozen. Such weights cannot be converted.

Nothing here may change what it computes, and nothing outside `nsc.storage` builds on it.
"""
