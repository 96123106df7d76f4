# Plain conceptors: ellipsoids.
name: linear
