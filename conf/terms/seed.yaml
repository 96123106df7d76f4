# Eleven terms about food, with their relations.
name: seed
