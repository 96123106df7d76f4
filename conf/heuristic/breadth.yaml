# The ratio of two terms' breadths, with no conceptor.
name: breadth
