"""A reviewer's decisions: the log, the concepts that its rows name, and the result of applying it.

The review's page, its downloads and a later run all apply a log through `replay.decide`. Nothing
here ranks parents: the result is concepts and known arcs.
"""
